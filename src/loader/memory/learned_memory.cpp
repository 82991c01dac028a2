#include "learned_memory.hpp"

#include <algorithm>

#include "ginex/loader/learned_needs.hpp"
#include "table_needs.hpp"

namespace ginex {
namespace {

/// A learned row that misses the cache is written as well as read, so it is worth so many feature
/// rows of its size.
constexpr double kLearnedWorth = 4;

/// Divisor: the room left for batches that are larger than those seen so far.
constexpr std::uint64_t kLearnedHeadroom = 16;

/// Empty for `auto`. A log in memory would only take more of it than a cache of all the rows.
std::optional<Row> settled_capacity(const LearnedLayout& layout, const LoaderOptions& options) {
  if (files_take_memory(options.scratch)) return layout.rows();
  if (!options.learned_size) return std::nullopt;
  return static_cast<Row>(options.learned_size->rows_held(layout.rows(), layout.row_bytes()));
}

MemoryNeed learned_cache_need(const LearnedLayout& layout, Row rows) {
  return {"the cache of learned rows (cache.embedding_size)",
          rows * LearnedRows::bytes_per_cached_row(layout)};
}

}  // namespace

MemoryNeeds learned_needs(const LearnedLayout& layout, const LoaderOptions& options) {
  MemoryNeed cache = learned_cache_need(layout, settled_capacity(layout, options).value_or(0));
  if (files_take_memory(options.scratch))
    cache.what = "all learned rows, since io.scratch is in memory";
  return {{"the index of learned rows", LearnedRows::fixed_bytes(layout)}, cache};
}

StepNeeds with_learned_rows(StepNeeds step, const LearnedLayout& layout,
                            const LoaderOptions& options) {
  const Row cached = settled_capacity(layout, options).value_or(0);
  step.bytes = [model = std::move(step.bytes), layout, cached](const BatchShape& shape) {
    return model(shape) + LearnedRows::batch_bytes(layout, shape.rows, cached);
  };
  return step;
}

Row learned_capacity(const LoadRequest& request, const MemoryPlan& memory,
                     std::span<const TracedBatch> batches, Row current) {
  if (request.learned == nullptr) return 0;
  const LearnedLayout& layout = request.learned->layout();
  const BatchShape shape = shape_that_covers(batches);
  const auto least = static_cast<Row>(std::min<std::uint64_t>(shape.rows, layout.rows()));
  if (const std::optional<Row> settled = settled_capacity(layout, request.options))
    return std::max(*settled, least);

  const auto spare_rows = [&](const BatchShape& largest) {
    const Bytes needed =
        std::min(memory.rest.free(), TableNeeds(memory.outline, largest).least_bytes());
    return (memory.rest.free() - needed) / LearnedRows::bytes_per_cached_row(layout);
  };
  if (current >= least && current <= least + spare_rows(shape)) return current;

  BatchShape roomy = shape;
  for (std::uint64_t* size : roomy.sizes()) *size += *size / kLearnedHeadroom;
  const auto spare = static_cast<double>(spare_rows(roomy));
  if (spare == 0) return least;
  const Table& table = request.table;
  const double own = kLearnedWorth * static_cast<double>(layout.rows() * layout.row_bytes());
  const auto features =
      static_cast<double>(table.has_rows_to_load() ? table.rows() * table.row_bytes() : 0);
  const auto share = static_cast<std::uint64_t>(spare * own / (own + features));
  return static_cast<Row>(std::min<std::uint64_t>(layout.rows(), roomy.rows + share));
}

MemoryPlan without_learned_cache(const LoadRequest& request, MemoryPlan memory, Row capacity) {
  if (request.learned == nullptr) return memory;
  const LearnedLayout& layout = request.learned->layout();
  const Row settled = settled_capacity(layout, request.options).value_or(0);
  memory.rest = memory.rest.without({learned_cache_need(layout, capacity - settled)});
  memory.outline.step.bytes = [before = request.step.bytes, layout, settled,
                               capacity](const BatchShape& shape) {
    return before(shape) - LearnedRows::batch_bytes(layout, shape.rows, settled) +
           LearnedRows::batch_bytes(layout, shape.rows, capacity);
  };
  return memory;
}

}  // namespace ginex
