#include "ginex/run/pipeline.hpp"

#include "device_tier.hpp"
#include "ginex/base/machine.hpp"
#include "ginex/loader/ample_limit.hpp"
#include "ginex/run/exact_inference.hpp"
#include "ranks.hpp"

namespace ginex {
namespace {

MemoryNeeds fixed_needs(const DatasetInfo& info, const std::optional<LearnerOptions>& model,
                        unsigned threads, const MemoryNeeds& more) {
  MemoryNeeds needs = model ? Learner::fixed_needs(*model, threads) : MemoryNeeds{};
  const Bytes gradient_bytes = model ? Learner::gradient_bytes(*model) : 0;
  for (const MemoryNeeds& shared :
       {world().needs(gradient_bytes), FeatureStore::needs(info, world()),
        device_tier_needs(info, model ? model->device : Device{})}) {
    needs.insert(needs.end(), shared.begin(), shared.end());
  }
  needs.push_back({"the graph's offsets", Graph::memory_needed(info)});
  needs.insert(needs.end(), more.begin(), more.end());
  return needs;
}

Device device_for(const Config& config) {
  // Looking for GPUs starts their driver.
  const GpuSurvey survey = config.device == "cpu" ? GpuSurvey{} : survey_gpus();
  return choose_device(config.device, survey, world().rank_on_host(), world().ranks_on_host());
}

/// Where the fixed needs alone are over the limit, the refusal should name one that the batches fit
/// in too, which only the graph and the model can tell. So if the machine has room for them, this
/// gives a budget of just those needs, and the pipeline refuses once it has been made.
MemoryBudget budget_after(const Config& config, const MemoryNeeds& needs) {
  const MemoryBudget given(config.memory.value(), "memory");
  const Bytes fixed = total_bytes(given.needs()) + total_bytes(needs);
  const bool refuse_later = fixed > given.limit() && 2 * fixed <= automatic_memory();
  return (refuse_later ? MemoryBudget(fixed, "memory") : given).without(needs);
}

LoaderOptions loader_options(const Config& config) {
  return {.fanouts = config.sampling.fanouts,
          .eval_fanouts = config.sampling.eval_fanouts,
          .superbatch_size = config.sampling.superbatch_size,
          .policy = config.cache.policy,
          .neighbor_policy = config.cache.neighbor_policy,
          .feature_size = config.cache.feature_size,
          .neighbor_size = config.cache.neighbor_size,
          .engine = config.io.engine,
          .strategy = config.io.strategy,
          .scratch = config.io.scratch,
          .scratch_size = config.io.scratch_size};
}

}  // namespace

LearnerOptions learner_options(const Config& config, const FeatureInfo& features,
                               const LabelInfo& labels) {
  return {.type = config.model.type,
          .layers = static_cast<std::uint32_t>(config.sampling.fanouts.size()),
          .hidden = config.model.hidden,
          .heads = config.model.heads,
          .dropout = config.model.dropout,
          .norm = config.model.norm,
          .jk = config.model.jk,
          .residual = config.model.residual,
          .bfloat16 = config.train.precision == "bfloat16",
          .device = device_for(config),
          .features = features,
          .task = labels.task,
          .outputs = static_cast<std::uint32_t>(labels.names.size()),
          .seed = config.seed,
          .weight_decay = config.train.weight_decay};
}

Config fitted_to_machine(Config config) {
  if (!config.memory) config.memory = automatic_memory() / world().ranks_on_host();
  unsigned cpus = std::max(automatic_threads() / world().ranks_on_cpus(), 1U);
  // The threads that feed a GPU are busy, and workers that shared their cores would hold all up.
  if (device_for(config).kind == DeviceKind::cuda) cpus -= std::min(cpus / 4, 2U);
  const auto threads = static_cast<unsigned>(broadcast(cpus));
  if (!config.threads) config.threads = threads;
  return config;
}

Pipeline::Pipeline(const Config& config, const Dataset& dataset,
                   const std::optional<LearnerOptions>& model, const MemoryNeeds& more)
    : config_(config),
      pool_(config.threads.value()),
      budget_(budget_after(config, fixed_needs(dataset.info(), model, pool_.threads(), more))),
      graph_(dataset),
      features_(dataset, world(), config.io.engine) {
  if (budget_.limit() == config.memory) return;
  if (model) make_learner(*model);
  const std::vector<Row> seeds(std::min(config.sampling.batch_size, graph_.nodes()));
  const Schedule largest({.batch_size = config.sampling.batch_size}, seeds,
                         evaluates_exactly(config) ? std::vector<Row>{} : seeds);
  MemoryBudget(config.memory.value(), "memory")
      .refuse(fixed_needs(dataset.info(), model, pool_.threads(), more),
              ample_limit(request(largest)));
}

LoadRequest Pipeline::request(const Schedule& schedule) {
  const Consumer none{.step_memory = [](const BatchShape&) { return Bytes{0}; }};
  return {.graph = graph_,
          .schedule = schedule,
          .pool = pool_,
          .options = loader_options(config_),
          .consumer = learner_ ? learner_->consumer() : none,
          .budget = budget_,
          .features = &features_};
}

}  // namespace ginex
