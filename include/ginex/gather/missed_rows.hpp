#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "ginex/base/worker_pool.hpp"
#include "ginex/plan/plan.hpp"
#include "ginex/storage/row_reader.hpp"

namespace ginex {

using AddressVisitor = std::function<void(std::span<const std::byte* const>)>;

/// Visits the addresses of a batch's missed rows in the batch's order, a stretch at a time, and
/// returns the bytes that the device delivered. It can be called again. What it was made from must
/// outlive it.
using MissedRows = std::function<Bytes(const AddressVisitor&)>;

/// One batch's misses in a plan.
struct MissList {
  std::shared_ptr<const Plan> plan;
  std::size_t batch = 0;
  Row start = 0;  ///< The batch takes its rows from this one on, and then wraps around.

  std::uint64_t size() const { return plan->size_of(batch).misses; }
};

/// Reads them from the source each time that they are visited.
MissedRows misses_from_source(RowSource& source, MissList misses);

/// Copies them into `memory`, which must hold them all. Adds what it read to `delivered`.
MissedRows misses_preloaded(const MissedRows& misses, Bytes row_bytes, std::span<std::byte> memory,
                            Bytes& delivered);

/// The misses of several batches, after one scan of the source has collected them.
struct MissWindow {
  std::vector<MissedRows> batches;
  Bytes bytes_read = 0;
  Bytes bytes_written = 0;
};

/// What collecting takes for each batch, apart from its rows or its write buffer.
inline constexpr Bytes kCollectingBytes = 16 * kKiB;

/// The room that a batch's misses take in memory or in a pack.
inline Bytes room_for_misses(std::uint64_t misses, Bytes row_bytes) {
  return round_up(misses * row_bytes, kPageBytes);
}

MissWindow collect_in_memory(RowSource& source, std::span<const MissList> batches,
                             std::span<std::byte> memory, WorkerPool& pool);

/// Reads packs back, one at a time, for any thread.
class PackReader {
 public:
  PackReader(Bytes row_bytes, IoEngine engine, Bytes memory)
      : reader_({.row_bytes = row_bytes}, engine, memory) {}

  Bytes visit_all(const RowTable& pack, const AddressVisitor& visit);

 private:
  std::mutex mutex_;
  RowReader reader_;
};

/// A scratch file in which each batch's misses lie together.
struct PackFile {
  std::shared_ptr<const File> file;  ///< Opened for direct I/O.
  PackReader& reader;
  std::span<std::byte> write_buffers;

  static Bytes write_buffer_bytes(Bytes row_bytes) {
    return round_up(row_bytes, kPageBytes) + 512 * kKiB;
  }
};

MissWindow collect_in_packs(RowSource& source, std::span<const MissList> batches,
                            const PackFile& packs, WorkerPool& pool);

}  // namespace ginex
