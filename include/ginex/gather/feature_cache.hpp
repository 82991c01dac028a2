#pragma once

#include <cstddef>
#include <span>

#include "ginex/base/worker_pool.hpp"
#include "ginex/plan/residency.hpp"
#include "ginex/storage/row_source.hpp"

namespace ginex {

/// The cached rows' bytes. Which row is in which slot, only the plans know.
class FeatureCache {
 public:
  FeatureCache(Slot capacity, Bytes row_bytes);

  static Bytes memory_needed(Slot capacity, Bytes row_bytes);

  Bytes row_bytes() const { return row_bytes_; }
  std::byte* slot(Slot slot) { return rows_.data() + slot * row_bytes_; }

  /// Where rows wait whose slots are still being read.
  std::span<std::byte> spares() { return spares_; }

  /// Reads ascending `rows` into slots 0, 1, ... Returns the bytes that the device delivered.
  Bytes fill(RowSource& source, std::span<const Row> rows, WorkerPool& pool);

 private:
  Bytes row_bytes_;
  Buffer<std::byte> rows_;
  Buffer<std::byte> spares_;
};

}  // namespace ginex
