#pragma once

#include <vector>

#include "ginex/gather/feature_cache.hpp"
#include "ginex/gather/missed_rows.hpp"
#include "ginex/gather/row_stream.hpp"

namespace ginex {

/// Carries out one batch's changeset: merges its hits with its misses, and on the last pass copies
/// the admitted rows into the cache as they go by. Batches must make their last passes in order.
class PlannedRows final : public RowStream {
 public:
  /// Adds what its passes read to `bytes_read`, which must outlive it.
  PlannedRows(Mapped<Changeset> changeset, MissedRows misses, FeatureCache& cache, WorkerPool& pool,
              Bytes& bytes_read);

  static constexpr std::size_t kChunkRows = 1U << 15U;

  void pass(Pass pass, const ChunkVisitor& visit) override;

  /// Brings the cache up to date, if no last pass has.
  void finish();

 private:
  void visit_chunks(const ChunkVisitor& visit);

  /// Copies the chunk's share of `admissions` to where `place` says, given an admission's index.
  template <class Place>
  void copy_admitted(const RowChunk& chunk, const Admissions& admissions, const Place& place);

  Mapped<Changeset> changeset_;
  MissedRows misses_;
  FeatureCache& cache_;
  WorkerPool& pool_;
  Bytes& bytes_read_;
  std::vector<const std::byte*> addresses_;
  bool finished_ = false;
};

/// Runs a fold over a whole batch, on all the workers.
void fold_rows(const RowFold& fold, const SampledBatch& batch, RowStream& rows,
               std::span<std::byte> output, WorkerPool& pool);

}  // namespace ginex
