#include "layout_sizes.hpp"

#include <algorithm>

#include "ginex/gather/feature_cache.hpp"
#include "ginex/gather/missed_rows.hpp"
#include "ginex/plan/planner.hpp"
#include "ginex/sample/vip.hpp"

namespace ginex {

LayoutSizes::LayoutSizes(const LoadRequest& request, const BatchShape& shape)
    : request_(request),
      shape_(shape),
      nodes_(request.graph.nodes()),
      row_bytes_(request.graph.dataset().info().features.row_bytes()),
      step_bytes_(request.consumer.step_memory ? request.consumer.step_memory(shape) : 0) {}

std::optional<Slot> LayoutSizes::given_rows() const {
  if (request_.options.policy == CachePolicyKind::none) return 0;
  const std::optional<CacheSize>& size = request_.options.feature_size;
  if (!size) return std::nullopt;
  return static_cast<Slot>(size->rows_held(nodes_, row_bytes_));
}

Layout LayoutSizes::smallest(ReadStrategy strategy) const {
  return {.shape = shape_,
          .strategy = strategy,
          .cache_rows = strategy == ReadStrategy::sweep ? 0 : given_rows().value_or(0),
          .read_buffer_bytes = RowReader::least_memory(row_bytes_)};
}

MemoryNeeds LayoutSizes::needs(const Layout& layout) const {
  const RowFold* fold = request_.consumer.fold;
  const Bytes batch_bytes =
      Trace::mapped_bytes(shape_) +
      (fold != nullptr ? round_up(fold->output_bytes(shape_), kPageBytes) : 0);
  const Bytes reading = layout.read_buffer_bytes + 3 * RowSet::memory_needed(nodes_) + kMiB;
  if (layout.strategy == ReadStrategy::sweep) {
    return {{"the model's step", step_bytes_},
            {"reading", reading},
            {"batches in flight", layout.window * batch_bytes}};
  }
  const CachePolicyKind policy = request_.options.policy;
  Bytes cache = FeatureCache::memory_needed(layout.cache_rows, row_bytes_);
  // VIP is worked out while the cache is still empty.
  if (layout.cache_rows > 0 &&
      (policy == CachePolicyKind::vip || policy == CachePolicyKind::degree)) {
    cache = std::max(cache, scoring_memory(nodes_));
  }
  const Bytes packing =
      layout.read_buffer_bytes + layout.window * PackFile::write_buffer_bytes(row_bytes_);
  return {{"the model's step", step_bytes_},
          {"reading", reading + layout.window * kCollectingBytes +
                          (layout.strategy == ReadStrategy::packed ? packing : 0)},
          {"batches in flight",
           (fold != nullptr ? kFoldOutputs : 1) * batch_bytes + Plan::mapped_bytes(shape_.rows)},
          {"planning", Planner::memory_needed(policy, nodes_, layout.cache_rows, shape_.rows)},
          {"rows that wait for their batch", 2 * layout.waiting_bytes},
          {"the feature cache (cache.feature_size)", cache}};
}

MemoryNeeds least_feed_needs(const LoadRequest& request, const BatchShape& shape) {
  const LayoutSizes sizes(request, shape);
  const ReadStrategy asked = request.options.strategy;
  return sizes.needs(
      sizes.smallest(asked == ReadStrategy::automatic ? ReadStrategy::direct : asked));
}

}  // namespace ginex
