#include "planning.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ginex/base/log.hpp"
#include "ginex/base/stopwatch.hpp"

namespace ginex {
namespace {

PlannerOptions planner_options(const LoadRequest& request, const std::filesystem::path& scratch,
                               CachePolicyKind policy, Slot capacity) {
  return {.policy = policy,
          .rows = request.graph.nodes(),
          .capacity = capacity,
          .skipped = request.table.skipped_rows(),
          .scratch = scratch,
          .scores = [&request](CachePolicyKind kind) {
            return kind == CachePolicyKind::vip
                       ? inclusion_probabilities(request.graph, workload_of(request), request.pool)
                       : out_degrees(request.graph, request.pool);
          }};
}

std::string first_state(CachePolicyKind policy, Slot capacity, const RowSet* skipped) {
  Checksum checksum;
  checksum.add(fmt::format("{} {}", name_of(policy), capacity));
  if (skipped != nullptr) {
    for_each_member(*skipped, [&](Row row) { checksum.add(std::as_bytes(std::span(&row, 1))); });
  }
  return format_checksum(checksum.value());
}

/// Another release may break ties differently, so that its plan for the same batches leaves other
/// rows in the cache. The name of the next plan therefore depends on the contents of this one. A
/// plan that was not saved has no saved successor.
std::string state_after(std::string state, const FileRecords& plan_files) {
  for (const auto& [name, record] : plan_files) state += record.checksum;
  return state;
}

/// A scored batch may have been cut, and its descriptor does not tell which piece this is.
std::string piece_of(const TracedBatch& batch) {
  if (batch.descriptor().purpose == Purpose::train) return {};
  Checksum checksum;
  checksum.add(std::as_bytes(batch.map().view.seeds()));
  return format_checksum(checksum.value());
}

Accesses accesses_of(std::span<const TracedBatch> batches) {
  return {.batches = batches.size(),
          .rows = [batches](std::size_t batch) { return batches[batch].map_rows(); }};
}

}  // namespace

Planning::Planning(const LoadRequest& request, std::filesystem::path scratch,
                   CachePolicyKind policy, Slot capacity)
    : request_(request),
      scratch_(std::move(scratch)),
      policy_(policy),
      capacity_(capacity),
      planner_(planner_options(request, scratch_, policy, capacity), request.pool),
      prints_(request),
      state_(first_state(policy, capacity, request.table.skipped_rows())) {
  if (const Slot slots = request.table.device_slots(); slots > 0) {
    device_planner_.emplace(planner_options(request, scratch_, CachePolicyKind::belady, slots),
                            request.pool);
  }
  for (const std::filesystem::path& folder : saved_folders(request, "plan-")) saved_.insert(folder);
}

std::filesystem::path Planning::folder_of(const std::string& fingerprint) const {
  return request_.options.scratch / ("plan-" + fingerprint);
}

std::vector<PlannedBatches> Planning::plan(const Superbatch& superbatch, Keep keep) {
  std::vector<PlannedBatches> plans;
  for (std::span<const TracedBatch> left = superbatch.batches; !left.empty();) {
    const Stopwatch watch;
    PlannedBatches& planned =
        plans.emplace_back(device_planner_ ? plan_with_device(left) : plan_front(left, keep));
    planned.costs.plan_seconds = watch.seconds();
    left = left.subspan(planned.batches.size());
  }
  plans.front().costs += superbatch.costs;
  return plans;
}

PlannedBatches Planning::plan_with_device(std::span<const TracedBatch> batches) {
  const auto written = [&] { return planner_.bytes_written() + device_planner_->bytes_written(); };
  const Bytes written_before = written();
  ArraySink sink(scratch_);
  Accesses accesses = accesses_of(batches);
  PlannedBatches planned{.batches = {batches.begin(), batches.end()}};
  planned.device_plan = std::make_shared<Plan>(device_planner_->plan(accesses, sink));
  accesses.upper = planned.device_plan.get();
  planned.plan = std::make_shared<Plan>(planner_.plan(accesses, sink));
  planned.costs.bytes_written = sink.bytes_written() + written() - written_before;
  return planned;
}

PlannedBatches Planning::plan_front(std::span<const TracedBatch> batches, Keep keep) {
  // The state after each number of these batches, were they one plan.
  std::vector<std::string> states = {fingerprint_of(state_)};
  for (const TracedBatch& batch : batches) {
    states.push_back(prints_.extended(states.back() + piece_of(batch), batch.descriptor()));
  }
  std::size_t count = batches.size();
  std::unique_ptr<ArtifactWriter> artifact;
  if (keep == Keep::yes) {
    artifact = ArtifactWriter::unless_written(folder_of(states[count]), "plan");
  } else {
    // A saved plan that ends early still saves a run some work.
    while (count > 0 && !saved_.contains(folder_of(states[count]))) --count;
  }
  const bool is_saved = count > 0 && !artifact;
  if (is_saved) batches = batches.first(count);
  state_ = states[batches.size()];

  PlannedBatches planned{.batches = {batches.begin(), batches.end()}};
  if (is_saved || artifact) planned.folder = folder_of(state_);
  if (is_saved) {
    note_once(fmt::format("Taking over the plans saved in {}.", request_.options.scratch.string()));
    const Artifact saved = Artifact::open(planned.folder, "plan");
    saved.verify();
    planned.plan = std::make_shared<Plan>(saved);
    planner_.follow(*planned.plan, accesses_of(batches));
    state_ = state_after(state_, saved.files());
    return planned;
  }

  ArraySink sink = artifact ? ArraySink(*artifact) : ArraySink(scratch_);
  const Bytes written_before = planner_.bytes_written();
  planned.plan = std::make_shared<Plan>(planner_.plan(accesses_of(batches), sink));
  planned.costs.bytes_written = sink.bytes_written() + planner_.bytes_written() - written_before;
  if (artifact) {
    artifact->commit(state_, {{"batches", batches.size()},
                              {"policy", name_of(policy_)},
                              {"cache_rows", capacity_},
                              {"rows_read", planned.plan->rows_read()}});
    state_ = state_after(state_, artifact->files());
  }
  return planned;
}

}  // namespace ginex
