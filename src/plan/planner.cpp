#include "ginex/plan/planner.hpp"

#include <algorithm>

namespace ginex {
namespace {

constexpr std::size_t kLookupTile = 1U << 15U;

std::unique_ptr<CachePolicy> make_policy(CachePolicyKind kind, const PolicyContext& context) {
  if (context.residency.capacity() > 0) {
    if (kind == CachePolicyKind::belady) return make_belady_policy(context);
    if (kind == CachePolicyKind::lru) return make_lru_policy(context.residency);
  }
  return make_static_policy(context, kind);
}

}  // namespace

Planner::Planner(const PlannerOptions& options, WorkerPool& pool)
    : residency_(options.rows, options.policy == CachePolicyKind::none ? 0 : options.capacity,
                 options.skipped),
      context_{.residency = residency_,
               .pool = pool,
               .scratch = options.scratch,
               .scores = options.scores},
      policy_(make_policy(options.policy, context_)),
      leaving_(residency_.capacity() + 1) {}

Bytes Planner::memory_needed(CachePolicyKind policy, Row rows, Slot capacity,
                             std::uint64_t batch_rows) {
  // Up to three lists have an entry for each of a batch's rows, and six for each admission.
  Bytes bytes = Residency::memory_needed(rows, capacity) + RowSet::memory_needed(rows) +
                RowSet::memory_needed(capacity) + 3 * ArrayWriter::kBufferBytes +
                sizeof(Row) * (3 * batch_rows + 6 * std::min<std::uint64_t>(batch_rows, capacity));
  if (policy == CachePolicyKind::belady && capacity > 0)
    bytes += belady_memory(rows, capacity, batch_rows);
  if (policy == CachePolicyKind::lru) bytes += lru_memory(capacity);
  return bytes;
}

Plan Planner::plan(const Accesses& accesses, ArraySink& sink) {
  RowSet fill(residency_.rows());
  bytes_written_ += policy_->look_ahead(accesses, fill);
  for_each_member(fill, [&](Row row) { residency_.put(row, residency_.size()); });
  policy_->begin();
  PlanWriter writer(sink, fill);
  for (std::size_t batch = 0; batch < accesses.batches; ++batch) {
    plan_batch(accesses.rows(batch).view, accesses.upper_changes(batch).view.slots, writer);
  }
  return std::move(writer).finish();
}

void Planner::follow(const Plan& plan, const Accesses& accesses) {
  const Mapped<std::span<const Row>> fill = plan.map_fill();
  for (const Row row : fill.view) residency_.put(row, residency_.size());
  for (std::size_t batch = 0; batch < accesses.batches; ++batch) {
    const Mapped<std::span<const Row>> rows = accesses.rows(batch);
    const Mapped<Changeset> changeset = plan.map(batch);
    policy_->follow(rows.view, changeset.view);
    admit(rows.view, changeset.view.prompt);
    admit(rows.view, changeset.view.late);
  }
}

void Planner::plan_batch(std::span<const Row> rows, std::span<const Slot> upper_slots,
                         PlanWriter& writer) {
  const std::span<Slot> slots = slots_.room_for(rows.size());
  context_.pool.run_tiles(rows.size(), kLookupTile, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) {
      const bool is_above = !upper_slots.empty() && is_hit(upper_slots[at]);
      slots[at] = is_above ? kSkipped : residency_.slot_of(rows[at]);
    }
  });

  // From the lowest row on, wrapping around, so that the misses ascend.
  const auto lowest = static_cast<std::size_t>(
      std::ranges::partition_point(rows, [&](Row row) { return row >= rows.front(); }) -
      rows.begin());
  const std::span<Row> misses = misses_.room_for(rows.size() + 1);
  std::size_t miss_count = 0;
  for (const auto& [begin, end] :
       {std::pair(lowest, rows.size()), std::pair(std::size_t{0}, lowest)}) {
    for (std::size_t at = begin; at < end; ++at) {
      misses[miss_count] = rows[at];
      miss_count += slots[at] == kMiss ? 1 : 0;
    }
  }

  decision_.admitted.clear();
  decision_.evicted.clear();
  policy_->decide({.rows = rows, .slots = slots}, decision_);
  assign_slots(slots);
  for (const AdmissionList* list : {&prompt_, &late_}) {
    admit(rows, list->view());
    policy_->placed(list->positions, list->slots);
  }
  writer.add({.slots = slots, .prompt = prompt_.view(), .late = late_.view()},
             misses.first(miss_count));
}

// Most evicted rows are hits of this very batch, so their slots come free only as the batch passes.
// Each admitted row takes a slot that is free by then. The few that find none take the rest, late.
void Planner::assign_slots(std::span<const Slot> slots) {
  freed_at_.clear();
  free_slots_.clear();
  if (!decision_.evicted.empty()) {
    for (const Slot slot : decision_.evicted) leaving_.insert(slot);
    // Hits and misses alternate at random, so this loop has no branch. Slot `capacity` never
    // leaves.
    freed_at_.resize(decision_.evicted.size() + 1);
    std::size_t count = 0;
    for (std::uint32_t at = 0; at < slots.size(); ++at) {
      freed_at_[count] = at;
      count += leaving_.contains(std::min(slots[at], residency_.capacity())) ? 1 : 0;
    }
    freed_at_.resize(count);
    for (const std::uint32_t at : freed_at_) leaving_.erase(slots[at]);
    for (const Slot slot : decision_.evicted) {
      if (leaving_.contains(slot)) free_slots_.push_back(slot);
      leaving_.erase(slot);
    }
  }

  for (AdmissionList* list : {&prompt_, &late_}) {
    list->positions.clear();
    list->slots.clear();
  }
  Slot unused = residency_.size();
  auto freed = freed_at_.begin();
  for (const std::uint32_t at : decision_.admitted) {
    for (; freed != freed_at_.end() && *freed < at; ++freed) free_slots_.push_back(slots[*freed]);
    if (unused < residency_.capacity()) free_slots_.push_back(unused++);
    if (free_slots_.empty()) {
      late_.positions.push_back(at);
      continue;
    }
    prompt_.positions.push_back(at);
    prompt_.slots.push_back(free_slots_.back());
    free_slots_.pop_back();
  }
  for (; freed != freed_at_.end(); ++freed) free_slots_.push_back(slots[*freed]);
  late_.slots = free_slots_;
}

void Planner::admit(std::span<const Row> rows, const Admissions& admissions) {
  for (std::size_t index = 0; index < admissions.slots.size(); ++index) {
    residency_.put(rows[admissions.positions[index]], admissions.slots[index]);
  }
}

}  // namespace ginex
