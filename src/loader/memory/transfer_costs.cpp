#include "transfer_costs.hpp"

#include <algorithm>
#include <cmath>

#include "ginex/base/random.hpp"
#include "ginex/base/stopwatch.hpp"
#include "ginex/storage/scratch.hpp"

namespace ginex {
namespace {

/// A smaller table may lie in the device's own cache, and has no room for the random reads.
constexpr Bytes kLeastTimedTable = 256 * kMiB;

constexpr Bytes kTimedReadBytes = 64 * kMiB;
constexpr Bytes kTimedWriteBytes = 16 * kMiB;
constexpr Bytes kTimedRemoteBytes = 4 * kMiB;
constexpr std::uint32_t kTimedRandomReads = 4096;

double nearest_power_of_two(double value) { return std::exp2(std::round(std::log2(value))); }

/// Seconds for each byte of the first rows in a tier. 0 if it has none.
double seconds_per_byte(const Table& table, RowSource& source, Tier tier, Bytes bytes) {
  RowSet wanted(table.rows());
  Bytes taken = 0;
  for (Row row = 0; row < table.rows() && taken < bytes; ++row) {
    if (table.tier_of(row) != tier) continue;
    wanted.insert(row);
    taken += table.row_bytes();
  }
  if (taken == 0) return 0;
  // The first scan also pays for touching the buffers, and for waking the device or the link.
  double best = HUGE_VAL;
  for (int tries = 0; tries < 2; ++tries) {
    const Stopwatch watch;
    const Bytes delivered = source.scan(wanted, [](const RowPiece& /*piece*/) {});
    best = std::min(best, watch.seconds() / static_cast<double>(delivered > 0 ? delivered : taken));
  }
  return best;
}

/// Seconds for each of some scattered rows on the SSD. 0 if none was found.
double seconds_per_row(const Table& table, RowSource& source) {
  RowSet wanted(table.rows());
  Random random{RandomKey(0)};
  for (std::uint32_t tries = 0; tries < kTimedRandomReads; ++tries) {
    const auto row = static_cast<Row>(random.below(table.rows()));
    if (table.tier_of(row) == Tier::ssd) wanted.insert(row);
  }
  const Row count = wanted.count();
  const Stopwatch watch;
  source.scan(wanted, [](const RowPiece& /*piece*/) {});
  return count == 0 ? 0 : watch.seconds() / count;
}

/// 0 if the disk has no room to try.
double seconds_per_written_byte(const std::filesystem::path& scratch) {
  const File file = File::scratch(scratch, Access::direct);
  if (!file.reserve(kTimedWriteBytes)) return 0;
  // In pieces as large as a pack's, and of bytes that a disk cannot compress.
  Buffer<std::uint64_t> piece(512 * kKiB / sizeof(std::uint64_t));
  for (std::size_t at = 0; at < piece.size(); ++at) piece[at] = mix_bits(at);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(piece));
  const Stopwatch watch;
  for (Bytes done = 0; done < kTimedWriteBytes; done += bytes.size()) file.write(done, bytes);
  return watch.seconds() / kTimedWriteBytes;
}

}  // namespace

TransferCosts measure_transfer_costs(const LoadOutline& outline, const Table& table) {
  TransferCosts costs;
  const Bytes free = outline.budget.free();
  const Bytes table_bytes = (table.rows() - table.skipped_row_count()) * table.row_bytes();
  if (table_bytes < std::max(kLeastTimedTable, free / 2) ||
      free < 4 * RowReader::least_memory(table.row_bytes()))
    return costs;
  const OpenTable source = table.open(free / 4);
  const double sequential = seconds_per_byte(table, *source.rows, Tier::ssd, kTimedReadBytes);
  if (sequential == 0) return costs;
  const auto take = [&](double& cost, double seconds) {
    if (seconds > 0) cost = nearest_power_of_two(seconds / sequential);
  };
  take(costs.second, 1);
  const double own_bytes = sequential * static_cast<double>(table.row_bytes());
  take(costs.random_read,
       std::max(seconds_per_row(table, *source.rows) - own_bytes, sequential * kPageBytes));
  if (table.local_rows() != nullptr) {
    take(costs.remote_byte,
         seconds_per_byte(table, *source.rows, Tier::other_rank, kTimedRemoteBytes));
  }
  if (outline.options.strategy == ReadStrategy::automatic &&
      pack_allowance(outline) >= kTimedWriteBytes) {
    take(costs.written_byte, seconds_per_written_byte(outline.options.scratch));
  }
  return costs;
}

Bytes pack_allowance(const LoadOutline& outline) {
  if (outline.scratch_takes_memory) return 0;
  const LoaderOptions& options = outline.options;
  if (options.scratch_size) return *options.scratch_size;
  return space_available_at(options.scratch) / 2;
}

}  // namespace ginex
