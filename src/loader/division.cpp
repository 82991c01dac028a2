#include "division.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ginex/base/log.hpp"
#include "ginex/loader/ample_limit.hpp"
#include "ginex/plan/cache_policy.hpp"
#include "ginex/sample/sampler.hpp"
#include "layout_sizes.hpp"

namespace ginex {
namespace {

// Each is one over a share of the free memory.
constexpr Bytes kSamplerShare = 16;
constexpr Bytes kLargestSamplerShare = 3;
constexpr Bytes kAllListsShare = 5;
constexpr Bytes kSomeListsShare = 10;

/// Reading this much of the lists for each batch is cheap beside reading its features.
constexpr Bytes kCheapListBytes = 32 * kMiB;

BatchShape largest_shape(const LoadRequest& request) {
  BatchShape shape;
  for (const Purpose purpose : {Purpose::train, Purpose::score}) {
    const std::uint64_t seeds = std::min<std::uint64_t>(request.schedule.rows(purpose).size(),
                                                        request.schedule.options().batch_size);
    const Fanouts& fanouts =
        purpose == Purpose::train ? request.options.fanouts : request.options.eval_fanouts;
    shape.widen(largest_possible_shape(seeds, fanouts, request.graph.nodes(),
                                       seeds == 0 ? 0 : request.graph.edges()));
  }
  return shape;
}

/// The later hops each read nearly all the lists.
Bytes list_bytes_per_superbatch(const Graph& graph) {
  return 2 * NeighborCache::bytes_for_all(graph);
}

/// Long enough for Belady to see many times the cache's rows go by, and for the batches to share
/// the reading of the lists. A power of two, so that it seldom moves with `memory: auto`.
std::uint32_t automatic_superbatch_size(const LoadRequest& request) {
  constexpr std::uint64_t kLeastAccesses = 80'000'000;
  const Bytes row_bytes = std::max<Bytes>(request.graph.dataset().info().features.row_bytes(), 1);
  const std::uint64_t cached =
      std::min<std::uint64_t>(request.graph.nodes(), request.budget.free() / row_bytes);
  const std::uint64_t batches =
      std::max(std::max(kLeastAccesses, 12 * cached) /
                   std::max<std::uint64_t>(largest_shape(request).rows, 1),
               list_bytes_per_superbatch(request.graph) / kCheapListBytes);
  return 1U << std::lround(std::log2(std::clamp<std::uint64_t>(batches, 16, 512)));
}

std::uint32_t superbatch_size_for(const LoadRequest& request) {
  const std::optional<std::uint32_t>& given = request.options.superbatch_size;
  if (!given) return automatic_superbatch_size(request);
  if (*given > kLongestSuperbatch) {
    note_once(
        fmt::format("sampling.superbatch_size is {}, but a superbatch holds at most {} batches.",
                    format_count(*given), format_count(kLongestSuperbatch)));
  }
  return std::min(*given, kLongestSuperbatch);
}

Bytes sampler_bytes(const LoadRequest& request, Bytes free) {
  const Bytes for_one_batch = Sampler::memory_needed(request.graph, largest_shape(request));
  return std::max(std::min(free / kSamplerShare, 2 * kGiB),
                  std::min(for_one_batch, free / kLargestSamplerShare));
}

Bytes given_list_bytes(const Graph& graph, const CacheSize& size) {
  return size.rows_held(graph.edges(), sizeof(Row)) * sizeof(Row);
}

/// Some of the lists help only where reading all of them for each superbatch would be dear.
Bytes automatic_list_bytes(const Graph& graph, Bytes free, std::uint32_t superbatch_size) {
  const Bytes all = NeighborCache::bytes_for_all(graph);
  if (all <= free / kAllListsShare) return all;
  const bool cheap = list_bytes_per_superbatch(graph) / superbatch_size <= kCheapListBytes;
  const Bytes some = free / kSomeListsShare;
  return cheap || NeighborCache::peak_memory(graph, some) > free ? 0 : some;
}

MemoryNeeds sampling_needs(const LoadRequest& request, Bytes sampler, Bytes lists) {
  const Bytes writing =
      std::max<std::size_t>(4, 2 * most_trace_files(request)) * ArrayWriter::kBufferBytes;
  return {{"sampling", sampler + writing + RowSet::memory_needed(request.graph.nodes())},
          {"the neighbour cache (cache.neighbor_size)", lists}};
}

/// The least that sampling leaves of `free`. It never falls as `free` grows.
Bytes least_rest(const LoadRequest& request, Bytes free) {
  const std::optional<CacheSize>& size = request.options.neighbor_size;
  const Bytes lists =
      size ? given_list_bytes(request.graph, *size)
           : std::min(NeighborCache::bytes_for_all(request.graph), free / kAllListsShare);
  if (size && NeighborCache::peak_memory(request.graph, lists) > free) return 0;
  return free -
         std::min(free, total_bytes(sampling_needs(request, sampler_bytes(request, free), lists)));
}

Bytes limit_that_leaves(const LoadRequest& request, Bytes rest, Bytes least_free) {
  Bytes free = least_free;
  while (least_rest(request, free) < rest) free += free / 64 + kMiB;
  return total_bytes(request.budget.needs()) + free;
}

}  // namespace

std::size_t most_trace_files(const LoadRequest& request) {
  return std::min(request.pool.threads(), 16U);
}

Division divide_memory(const LoadRequest& request) {
  const LoaderOptions& options = request.options;
  const Bytes free = request.budget.free();
  const std::uint32_t superbatch_size = superbatch_size_for(request);
  const Bytes lists = options.neighbor_size
                          ? given_list_bytes(request.graph, *options.neighbor_size)
                          : automatic_list_bytes(request.graph, free, superbatch_size);
  const Bytes sampler = sampler_bytes(request, free);
  const MemoryNeeds needs = sampling_needs(request, sampler, lists);
  if (total_bytes(needs) > free ||
      (options.neighbor_size && NeighborCache::peak_memory(request.graph, lists) > free)) {
    refuse_sampler(request, 0);
  }
  return {.superbatch_size = superbatch_size,
          .sampler_bytes = sampler,
          .neighbor_cache_bytes = lists,
          .rest = request.budget.without(needs)};
}

void refuse_rest(const LoadRequest& request, const MemoryNeeds& needs) {
  MemoryNeeds named = needs;
  if (const std::optional<CacheSize>& size = request.options.neighbor_size) {
    named.push_back(sampling_needs(request, 0, given_list_bytes(request.graph, *size)).back());
  }
  request.budget.refuse(named,
                        limit_that_leaves(request, total_bytes(needs), request.budget.free()));
}

Bytes ample_limit(const LoadRequest& request) {
  const BatchShape shape = largest_shape(request);
  const Bytes for_sampler = kLargestSamplerShare * Sampler::memory_needed(request.graph, shape);
  return limit_that_leaves(request, total_bytes(least_feed_needs(request, shape)),
                           std::max(request.budget.free(), for_sampler));
}

void refuse_sampler(const LoadRequest& request, Bytes bytes) {
  // No batch has been seen whole, so the limit named allows for the largest that there can be.
  MemoryNeeds named = least_feed_needs(request, largest_shape(request));
  named.push_back({"sampling", bytes});
  request.budget.refuse(named, ample_limit(request));
}

}  // namespace ginex
