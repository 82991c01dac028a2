#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ginex/base/types.hpp"

namespace ginex {

enum class Purpose : std::uint32_t { train, score };

/// A batch takes its rows in ascending order, but starts at one of this many evenly spaced rows and
/// wraps around. Successive batches start at successive ones, so that they can join and leave one
/// endless sweep of the features in turn. Being fixed, the number keeps sums independent of
/// storage.
inline constexpr std::uint32_t kPhases = 16;

/// The row at which a phase starts. For `kPhases` it is `rows`.
constexpr Row phase_start(std::uint32_t phase, Row rows) {
  return static_cast<Row>(std::uint64_t{rows} * phase / kPhases);
}

/// Names one batch. With the seed it decides the batch's nodes and every draw.
struct BatchDescriptor {
  Purpose purpose = Purpose::train;
  std::uint32_t epoch = 0;  ///< From 1. A validation batch has the epoch that it follows.
  std::uint32_t part = 0;
  std::uint32_t index = 0;  ///< Among its epoch's batches of that purpose.
  std::uint32_t phase = 0;

  auto operator<=>(const BatchDescriptor&) const = default;
};

/// Which of a job's seeds one rank takes.
struct RankShare {
  std::uint32_t rank = 0;
  std::uint32_t ranks = 1;

  /// The dataset's. With parts, each of several ranks takes the seeds in its own; without, they
  /// take turns at one shuffle.
  std::vector<Row> part_ends;

  bool follows_parts() const { return ranks > 1 && !part_ends.empty(); }
};

struct ScheduleOptions {
  std::uint64_t seed = 0;
  std::uint32_t batch_size = 1000;
  std::uint32_t epochs = 1;
  std::uint32_t eval_every = 1;              ///< 0 for never. Otherwise the last epoch counts too.
  std::optional<std::uint32_t> max_batches;  ///< Training batches in each epoch.
  RankShare share;
};

/// A run as one sequence of batches, which can be entered at any position: each epoch's training
/// batches over a fresh shuffle, then its validation batches. Thread-safe.
///
/// All ranks' schedules are equally long. Each spreads its seeds evenly over the steps that the
/// busiest rank needs, so a batch may be small or empty.
class Schedule {
 public:
  /// `train` and `valid` are those of all ranks together.
  Schedule(const ScheduleOptions& options, std::vector<Row> train, std::vector<Row> valid);

  /// Scores distinct `rows`, in their order.
  static Schedule scoring(std::uint64_t seed, std::uint32_t batch_size, std::vector<Row> rows,
                          RankShare share = {});

  static Bytes memory_needed(std::uint64_t rows) { return rows * sizeof(Row); }

  const ScheduleOptions& options() const { return options_; }

  /// What this rank draws its seeds from.
  std::span<const Row> rows(Purpose purpose) const;

  std::uint64_t size() const { return epoch_start(options_.epochs + 1); }
  BatchDescriptor at(std::uint64_t position) const;

  /// The position of an epoch's first batch. For `epochs + 1` it is `size()`.
  std::uint64_t epoch_start(std::uint32_t epoch) const;

  /// In each epoch that has any of that purpose.
  std::uint32_t batches(Purpose purpose) const;
  bool validates_after(std::uint32_t epoch) const;

  std::vector<Row> seeds(const BatchDescriptor& batch) const;

  /// Everything but the descriptor that a batch's seeds depend on.
  std::string fingerprint(Purpose purpose) const;

 private:
  /// The stretch of the epoch's order that a batch takes.
  std::pair<std::uint64_t, std::uint64_t> stretch_of(const BatchDescriptor& batch) const;
  std::uint32_t uncapped_steps(Purpose purpose) const;

  ScheduleOptions options_;
  std::vector<Row> train_;
  std::vector<Row> valid_;
  std::uint64_t most_train_;  ///< Seeds that any one rank has.
  std::uint64_t most_valid_;
};

}  // namespace ginex
