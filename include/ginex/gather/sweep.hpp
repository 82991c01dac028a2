#pragma once

#include <cstdint>
#include <span>

#include "ginex/base/worker_pool.hpp"
#include "ginex/gather/row_stream.hpp"
#include "ginex/storage/row_source.hpp"

namespace ginex {

/// A batch on its one turn around the features.
struct SweptBatch {
  const SampledBatch* batch = nullptr;
  std::span<std::byte> output;
  std::uint32_t phases_done = 0;
  std::uint32_t rows_done = 0;
  std::uint64_t rows_read = 0;

  bool done() const { return phases_done == kPhases; }
};

/// Pushes rows straight from the read buffers into the folds of many batches. No row is cached,
/// copied or written, and the batches share every byte that is read.
class Sweep {
 public:
  /// Rows in `held`, if given, are not read. What it refers to must outlive it.
  Sweep(RowSource& source, const RowFold& fold, const RowSet* held, WorkerPool& pool);

  /// Reads the rows of one phase for `batches`. A batch starts with the phase in its descriptor,
  /// and is then given each following one until it is done. Returns the bytes that the device
  /// delivered.
  Bytes sweep_phase(std::uint32_t phase, std::span<SweptBatch* const> batches);

 private:
  bool is_held(Row row) const { return held_ != nullptr && held_->contains(row); }

  /// Folds in each batch's next rows, as far as they lie in [first, end).
  void fold(std::span<SweptBatch* const> batches, Row first, Row end, const RowPiece& piece);

  RowSource& source_;
  const RowFold& fold_;
  const RowSet* held_;
  WorkerPool& pool_;
  RowSet wanted_;
};

}  // namespace ginex
