#include "ginex/gather/feature_cache.hpp"

#include <algorithm>
#include <cstring>

namespace ginex {
namespace {

/// A batch needs about the square root of its admissions in spares. One that needs more than there
/// are costs another pass over its misses.
Bytes spare_bytes(Slot capacity, Bytes row_bytes) {
  return std::min<Bytes>(capacity, std::clamp<Bytes>(capacity / 128, 256, 16'384)) * row_bytes;
}

}  // namespace

FeatureCache::FeatureCache(Slot capacity, Bytes row_bytes)
    : row_bytes_(row_bytes),
      rows_(capacity * row_bytes),
      spares_(spare_bytes(capacity, row_bytes)) {}

Bytes FeatureCache::memory_needed(Slot capacity, Bytes row_bytes) {
  // The list of the first fill is mapped whole.
  return capacity * (row_bytes + sizeof(Row)) + spare_bytes(capacity, row_bytes);
}

Bytes FeatureCache::fill(RowSource& source, std::span<const Row> rows, WorkerPool& pool) {
  RowSet wanted(source.rows());
  for (const Row row : rows) wanted.insert(row);
  std::size_t filled = 0;
  return source.scan(wanted, [&](const RowPiece& piece) {
    const std::size_t end = std::ranges::lower_bound(rows, piece.end()) - rows.begin();
    const auto copy = [&](std::size_t from, std::size_t to) {
      PieceCursor cursor(piece);
      for (std::size_t at = filled + from; at < filled + to; ++at) {
        std::memcpy(slot(static_cast<Slot>(at)), cursor.find(rows[at]), row_bytes_);
      }
    };
    pool.run_tiles(end - filled, divide_up(kMiB, row_bytes_), copy, Priority::gather);
    filled = end;
  });
}

}  // namespace ginex
