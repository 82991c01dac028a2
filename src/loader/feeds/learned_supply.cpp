#include "learned_supply.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ginex/base/log.hpp"
#include "memory/learned_memory.hpp"
#include "memory/table_memory_plan.hpp"

namespace ginex {
namespace {

/// The estimate takes all rows to be equally likely, which is the worst case for a cache.
void note_learned_writes(const LoadRequest& request, const LearnedLayout& layout, Row capacity,
                         const BatchShape& shape) {
  const std::string table = format_size(layout.rows() * layout.row_bytes());
  if (capacity >= layout.rows()) {
    note_once(
        fmt::format("The learned rows fit in memory. Each checkpoint writes up to {}.", table));
    return;
  }
  const double missed = 1 - static_cast<double>(capacity) / layout.rows();
  const Bytes for_batch = std::min<std::uint64_t>(shape.rows, layout.rows()) * layout.row_bytes();
  const Schedule& schedule = request.schedule;
  const double for_epoch = missed * static_cast<double>(for_batch) *
                           (schedule.batches(Purpose::train) + schedule.batches(Purpose::score));
  note_once(fmt::format(
      "{:.0f}% of the learned rows fit in memory. Each checkpoint writes up to {},\nand each epoch "
      "up to {} more to {}.",
      std::floor(100 * (1 - missed)), table, format_size(static_cast<Bytes>(for_epoch)),
      request.options.scratch.string()));
}

}  // namespace

void LearnedSupply::prefetch(std::span<const TracedBatch> batches) {
  std::vector<ComingBatch> coming;
  for (const TracedBatch& batch : batches)
    coming.emplace_back([batch] { return batch.map_rows(); });
  feed_.prefetch(std::move(coming));
}

MemoryPlan LearnedSupply::take_memory(const MemoryPlan& memory,
                                      std::span<const TracedBatch> batches) {
  const Row current = request_.learned->capacity();
  const Row capacity = learned_capacity(request_, memory, batches, current);
  if (current == 0 && request_.schedule.batches(Purpose::train) > 0) {
    note_learned_writes(request_, request_.learned->layout(), capacity, shape_that_covers(batches));
  }
  feed_.resize(capacity);
  return without_learned_cache(request_, memory, capacity);
}

void LearnedSupply::supply(Batch& batch) {
  const bool trains = batch.sample.descriptor.purpose == Purpose::train;
  const LearnedBatch learned =
      feed_.next(trains ? LearnedFeed::Use::update : LearnedFeed::Use::read);
  batch.learned = learned.rows;
  if (request_.table.row_bytes() == 0) batch.costs.rows_needed = 0;
  batch.costs += {.read_seconds = learned.costs.seconds,
                  .rows_needed = learned.costs.rows_needed,
                  .rows_read = learned.costs.rows_read,
                  .bytes_read = learned.costs.bytes_read,
                  .bytes_written = learned.costs.bytes_written};
}

}  // namespace ginex
