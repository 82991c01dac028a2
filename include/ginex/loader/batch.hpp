#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "ginex/gather/row_stream.hpp"
#include "ginex/sample/block.hpp"
#include "ginex/storage/row_set.hpp"

namespace ginex {

/// What it took to bring batches in. Work shared by several batches is spread evenly over them.
struct LoadCosts {
  double sample_seconds = 0;
  double inspect_seconds = 0;
  double read_seconds = 0;
  std::uint64_t rows_needed = 0;
  std::uint64_t rows_read = 0;
  std::uint64_t rows_remote = 0;
  Bytes bytes_read = 0;
  Bytes bytes_written = 0;

  LoadCosts& operator+=(const LoadCosts& other);
};

/// One batch, ready for the model. Its features come as `folded` if the consumer has a fold, and
/// otherwise as `rows`.
struct Batch {
  SampledBatch sample;
  std::span<std::byte> folded;  ///< The consumer may overwrite it.
  RowStream* rows = nullptr;

  /// Complete once the consumer has made its last pass over `rows`.
  LoadCosts costs;
};

/// What a loader needs to know of the model that it feeds. What it points to outlives the loader.
struct Consumer {
  const RowFold* fold = nullptr;

  /// The most host memory that a step takes for a batch within this shape, apart from the Batch.
  std::function<Bytes(const BatchShape&)> step_memory;

  /// Rows that the consumer keeps itself, on a GPU. They are neither cached nor read.
  const RowSet* held_rows = nullptr;

  /// If set, called for each buffer that `folded` will lie in: after it is made, and before it
  /// goes.
  std::function<void(std::span<std::byte>)> pin;
  std::function<void(std::span<std::byte>)> unpin;
};

}  // namespace ginex
