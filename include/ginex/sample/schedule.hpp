#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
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

struct ScheduleOptions {
  std::uint64_t seed = 0;
  std::uint32_t batch_size = 1000;
  std::uint32_t epochs = 1;
  std::uint32_t eval_every = 1;              ///< 0 for never. Otherwise the last epoch counts too.
  std::optional<std::uint32_t> max_batches;  ///< Training batches in each epoch.
};

/// A run as one sequence of batches, which can be entered at any position: each epoch's training
/// batches over a fresh shuffle, then its validation batches. Thread-safe.
class Schedule {
 public:
  Schedule(const ScheduleOptions& options, std::vector<Row> train, std::vector<Row> valid);

  /// Scores distinct `rows`, in their order.
  static Schedule scoring(std::uint64_t seed, std::uint32_t batch_size, std::vector<Row> rows);

  static Bytes memory_needed(std::uint64_t rows) { return rows * sizeof(Row); }

  const ScheduleOptions& options() const { return options_; }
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
  ScheduleOptions options_;
  std::vector<Row> train_;
  std::vector<Row> valid_;
};

}  // namespace ginex
