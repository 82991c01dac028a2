#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ginex/base/types.hpp"

namespace ginex {

enum class Purpose : std::uint32_t { train, score };

/// Names one batch. With the seed it decides the batch's nodes and every draw.
struct BatchDescriptor {
  Purpose purpose = Purpose::train;
  std::uint32_t epoch = 0;  ///< From 1. A validation batch has the epoch that it follows.
  std::uint32_t part = 0;
  std::uint32_t index = 0;  ///< Among its epoch's batches of that purpose.

  bool operator==(const BatchDescriptor&) const = default;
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

  /// For a schedule over that many rows, and a sampler reading it.
  static Bytes memory_needed(std::uint64_t rows) { return 2 * rows * sizeof(Row); }

  const ScheduleOptions& options() const { return options_; }
  std::span<const Row> rows(Purpose purpose) const;

  std::uint64_t size() const { return epoch_start(options_.epochs + 1); }
  BatchDescriptor at(std::uint64_t position) const;

  /// The position of an epoch's first batch. For `epochs + 1` it is `size()`.
  std::uint64_t epoch_start(std::uint32_t epoch) const;

  /// In each epoch that has any of that purpose.
  std::uint32_t batches(Purpose purpose) const;
  bool validates_after(std::uint32_t epoch) const;

  /// The seeds of the batches at positions [first, first + count).
  std::vector<std::vector<Row>> seeds(std::uint64_t first, std::uint64_t count) const;

  /// Everything but the descriptor that a batch's seeds depend on.
  std::string fingerprint(Purpose purpose) const;

 private:
  ScheduleOptions options_;
  std::vector<Row> train_;
  std::vector<Row> valid_;
};

}  // namespace ginex
