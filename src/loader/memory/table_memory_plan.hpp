#pragma once

#include <span>

#include "ginex/loader/loader.hpp"
#include "ginex/plan/residency.hpp"
#include "ginex/sample/trace.hpp"
#include "memory_plan.hpp"

namespace ginex {

/// One table's read strategy and the sizes of its cache and buffers, for batches within `shape`.
struct TableMemoryPlan {
  BatchShape shape;
  ReadStrategy strategy = ReadStrategy::direct;
  Slot cache_rows = 0;
  Row held_rows = 0;  ///< By a sweep, which has no cache.

  /// The most batches that share a scan; in a sweep, those whose sums are in memory.
  std::uint32_t window = 1;
  Bytes flight_bytes = 0;  ///< For those batches of a sweep. Fewer are in flight if they are large.

  Bytes read_buffer_bytes = 0;  ///< For each reader.
  Bytes waiting_bytes = 0;      ///< For each of the two buffers in which misses wait.
  Bytes pack_bytes = 0;         ///< For each of the two pack files.
  MemoryNeeds needs;

  // Estimated for each batch. A random read counts as `kRandomReadBytes`.
  double bytes_read = 0;
  double bytes_written = 0;
  double cost = 0;  ///< Of all its transfers, in the unit of TransferCosts.

  bool whole_hop_would_pay = false;

  /// False for a default-constructed plan.
  bool has_room_for(std::span<const TracedBatch> batches) const;
};

LoaderChoices choices_of(const MemoryPlan& memory, const TableMemoryPlan& plan);

/// Buffers for sums under the strategies with a cache: one for the model, and one being filled.
inline constexpr std::uint32_t kSumBuffers = 2;

BatchShape shape_that_covers(std::span<const TracedBatch> batches);

/// Checks the strategy that the config asks for. Replaces `packed` where there is no room for
/// packs.
LoadRequest with_possible_strategy(LoadRequest request);

/// The plan whose transfers take the least time. One that writes packs must make a batch several
/// times as fast, which it cannot where the model's step, in the unit of `cost`, sets the pace.
const TableMemoryPlan& best_plan(std::span<const TableMemoryPlan> plans, double step_cost);

/// The best plan for these batches. If memory allows, it also has
/// room for slightly larger batches, and for all that `previous` had room for. An `auto` cache
/// keeps its previous size if it can, so that it need not be filled again.
TableMemoryPlan plan_table_memory(const LoadRequest& request, const MemoryPlan& memory,
                                  std::span<const TracedBatch> batches,
                                  const TableMemoryPlan& previous);

}  // namespace ginex
