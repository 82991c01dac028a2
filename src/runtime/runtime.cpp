#include "ginex/runtime/runtime.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "ginex/base/machine.hpp"
#include "ginex/loader/learned_needs.hpp"
#include "ginex/loader/load_outline.hpp"
#include "ginex/model/neighbor_sums.hpp"
#include "ginex/runtime/device_tier.hpp"
#include "ginex/runtime/hop_sums.hpp"
#include "ginex/runtime/ranks.hpp"
#include "ginex/sample/vip.hpp"

namespace ginex {
namespace {

bool shares_features(const DatasetInfo& info) { return share_of_rank(info).follows_parts(); }

/// The most that is in scratch files at once, apart from the loader's.
Bytes scratch_bytes(const Config& config, const DatasetInfo& info,
                    const std::optional<LearnerOptions>& model, const Work& work) {
  Bytes bytes = work.scratch;
  if (!model) return bytes;
  if (world().size() > 1) {
    const Bytes floats = Bytes{model->outputs} + Learner::embedding_width(*model);
    bytes += work.scored * (sizeof(Row) + floats * sizeof(float));
  }
  if (work.trained > 0 && shares_features(info)) {
    const double share = std::min(double{config.cluster.replication} / world().size(), 1.0);
    bytes += static_cast<Bytes>(std::ceil(share * info.nodes())) * info.features().row_bytes();
  }
  return bytes;
}

/// The names of classes and categories are held as parsed JSON, and copied into a run's record.
Bytes description_bytes(const Dataset& dataset) {
  constexpr Bytes kParsedOverText = 32;
  Bytes text = dataset.recipe().dump().size();
  if (const std::optional<LabelInfo>& labels = dataset.info().labels) {
    for (const std::string& name : labels->names) text += name.size() + std::strlen(R"("",)");
  }
  return kParsedOverText * text;
}

/// Empty for a model without learned rows.
std::optional<LearnedLayout> learned_layout(const std::optional<LearnerOptions>& model,
                                            const DatasetInfo& info) {
  if (!model || !model->has_learned_rows()) return std::nullopt;
  if (world().size() > 1) {
    throw UsageError(
        "The model has learned rows, which {} ranks cannot share. Run it in one process, without "
        "mpiexec, or train with model.embedding set to 0.",
        world().size());
  }
  LearnedLayout layout{.segments = info.segments()};
  for (const NodeInput& input : model->inputs) layout.widths.push_back(input.learned);
  return layout;
}

MemoryNeeds fixed_needs(const Config& config, const Dataset& dataset,
                        const std::optional<LearnerOptions>& model, const Work& work) {
  const DatasetInfo& info = dataset.info();
  MemoryNeeds needs = model ? Learner::fixed_needs(*model, config.threads.value()) : MemoryNeeds{};
  const Bytes gradient_bytes = model ? Learner::gradient_bytes(*model) : 0;
  const Bytes sum_bytes = model ? hop_sums_format(config, *model).row_bytes() : 0;
  for (const MemoryNeeds& shared :
       {world().needs(gradient_bytes), Table::needs(info, world()),
        sum_bytes > 0 ? Table::needs(info, world(), sum_bytes) : MemoryNeeds{},
        device_tier_needs(info, model ? model->device : Device{}), work.needs}) {
    needs.insert(needs.end(), shared.begin(), shared.end());
  }
  if (const std::optional<LearnedLayout> layout = learned_layout(model, info)) {
    std::ranges::copy(learned_needs(*layout, loader_options(config, info)),
                      std::back_inserter(needs));
  }
  needs.push_back({"the graph's offsets", Graph::memory_needed(info)});
  needs.push_back({"the names of classes and columns", description_bytes(dataset)});
  if (files_take_memory(config.io.scratch)) {
    needs.push_back(
        {"files in io.scratch, which is in memory", scratch_bytes(config, info, model, work)});
  }
  return needs;
}

/// The budget with the fixed needs set aside. It takes no more memory to refuse.
MemoryBudget budget_for(const Config& config, const Dataset& dataset,
                        const std::optional<LearnerOptions>& model, const Work& work) {
  const DatasetInfo& info = dataset.info();
  const MemoryBudget given(config.memory.value(), "memory");
  const MemoryNeeds needs = fixed_needs(config, dataset, model, work);
  const Bytes fixed = total_bytes(given.needs()) + total_bytes(needs);

  // Replicas and the rows for a GPU are chosen by a score for each node.
  const bool chooses_rows =
      shares_features(info) || (model && model->device.kind != DeviceKind::cpu);
  const Bytes passing = std::max(work.passing, chooses_rows ? scoring_memory(info.nodes()) : 0);

  const std::uint64_t batch_size = config.sampling.batch_size.value();
  const unsigned threads = config.threads.value();
  const Purpose purpose = work.trained > 0 ? Purpose::train : Purpose::score;
  LoadOutline outline{.dataset = dataset,
                      .trained = work.trained,
                      .scored = work.exact ? 0 : std::min(work.scored, batch_size),
                      .threads = threads,
                      .options = loader_options(config, info),
                      .format = info.features(),
                      .demand = model ? Learner::demand(*model) : Demand{},
                      .step = model ? Learner::step_needs(*model, threads, purpose) : StepNeeds{},
                      .budget = MemoryBudget(fixed, "memory").without(needs)};
  if (const std::optional<LearnedLayout> layout = learned_layout(model, info)) {
    outline.step = with_learned_rows(outline.step, *layout, outline.options);
  }
  const auto whole_limit = [outline, least = fixed + passing] {
    return outline.trained + outline.scored == 0 ? least : std::max(least, ample_limit(outline));
  };
  return given.naming(whole_limit).without(needs);
}

}  // namespace

Config fitted_to_machine(Config config) {
  if (!config.memory) config.memory = automatic_memory() / world().ranks_on_host();
  unsigned cpus = std::max(automatic_threads() / world().ranks_on_cpus(), 1U);
  // The threads that feed a GPU are busy, and workers that shared their cores would hold all up.
  if (device_for(config).kind == DeviceKind::cuda) cpus -= std::min(cpus / 4, 2U);
  const auto threads = static_cast<unsigned>(broadcast(cpus));
  if (!config.threads) config.threads = threads;
  return config;
}

Runtime::Runtime(const Config& config, const Dataset& dataset,
                 const std::optional<LearnerOptions>& model, const Work& work)
    : config_(config),
      budget_(budget_for(config, dataset, model, work)),
      pool_(config.threads.value()),
      graph_(dataset),
      features_(dataset, world(), config.io.engine) {}

void Runtime::make_learner(const LearnerOptions& options) {
  if (const std::optional<LearnedLayout> layout = learned_layout(options, graph_.info())) {
    learned_ = std::make_unique<LearnedRows>(
        LearnedOptions{*layout, config_.io.scratch, config_.io.engine}, first_values());
  }
  learner_.emplace(options, graph_, pool_);
  hop_sum_bytes_ = NeighborSums::format_for(options).row_bytes();
}

FirstValues Runtime::first_values() const {
  return {.seed = config_.seed, .key_of = [this](Row node) { return graph_.key_of(node); }};
}

Workload Runtime::sampled_part(Workload workload) const {
  if (hop_sums_) workload.fanouts.pop_back();
  return workload;
}

Demand Runtime::demand() const {
  Demand demand = learner_ ? learner_->demand() : Demand{};
  // These rows are no larger than their sums, and a device can keep only rows that it is sent.
  if (hop_sums_ && demand.on_device && config_.io.strategy != ReadStrategy::sweep)
    demand = {.on_device = true};
  demand.hop_sum_bytes = hop_sum_bytes_;
  return demand;
}

LoadRequest Runtime::request(const Schedule& schedule) {
  return request(schedule, learner_ ? &*learner_ : nullptr, demand(), loaded_table(),
                 learned_.get());
}

LoadRequest Runtime::request(const Schedule& schedule, const Learner& layer, Table* inputs) {
  return inputs ? request(schedule, &layer, layer.demand(), *inputs, nullptr)
                : request(schedule, &layer, layer.demand(), loaded_table(), learned_.get());
}

LoadRequest Runtime::request(const Schedule& schedule, const Learner* learner, const Demand& demand,
                             Table& table, LearnedRows* learned) {
  LoaderOptions options = loader_options(config_, graph_.info());
  options.draws.sums_last_hop = hop_sums_.has_value();
  const Purpose purpose = schedule.batches(Purpose::train) > 0 ? Purpose::train : Purpose::score;
  LoadRequest request{.graph = graph_,
                      .schedule = schedule,
                      .pool = pool_,
                      .options = std::move(options),
                      .table = table,
                      .demand = demand,
                      .step = learner ? learner->step_needs(purpose) : StepNeeds{},
                      .budget = budget_,
                      .learned = learned};
  if (learned) request.step = with_learned_rows(request.step, learned->layout(), request.options);
  return request;
}

}  // namespace ginex
