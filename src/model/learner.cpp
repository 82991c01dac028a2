#include "ginex/model/learner.hpp"

#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend.hpp"
#include "cpu/feature_fold.hpp"
#include "device/device_backend.hpp"
#include "device/failure.hpp"
#include "host_tensor.hpp"
#include "link_loss.hpp"
#include "loss.hpp"
#include "weights.hpp"

namespace ginex {
namespace {

/// The code and tables that LibTorch's operators bring in beyond the idle program's.
constexpr Bytes kLibraryBytes = 16 * kMiB;

/// What the kernels keep on a worker's stack.
constexpr Bytes kStackBytes = 256 * kKiB;

std::unique_ptr<model::Driver> start_driver(const Device& device) {
  // LibTorch's own workers spin when idle, and its sums would follow their number.
  at::set_num_threads(1);
  return device.kind == DeviceKind::cuda ? model::make_cuda_driver(device.index)
                                         : model::make_host_driver();
}

}  // namespace

class Learner::State {
 public:
  State(const LearnerOptions& options, const Graph& graph, WorkerPool& pool)
      : nodes(graph.nodes()),
        threads(pool.threads()),
        driver(start_driver(options.device)),
        network(options),
        fold(network, graph),
        weights(network, driver->device()),
        loss(network.options(), driver->device()) {
    const model::BackendInputs inputs{network, graph, pool, weights.values(), weights.gradients()};
    if (options.device.kind == DeviceKind::cpu) {
      backend = model::make_cpu_backend(inputs);
      return;
    }
    auto on_device = std::make_unique<model::DeviceBackend>(inputs, *driver);
    if (!options.is_relational()) device_features = &on_device->features();
    backend = std::move(on_device);
  }

  /// Starts to copy a step's tensors to the host.
  PendingResult result(const model::ForwardTensors& forward, const at::Tensor& loss_sum,
                       double loss_weight) {
    const auto on_host = [](const at::Tensor& tensor) {
      return tensor.defined() ? tensor.to(at::Device(at::kCPU), /*non_blocking=*/true) : tensor;
    };
    latest_ = {on_host(loss.restored(forward.outputs)), on_host(forward.embeddings)};
    const at::Tensor sum = on_host(loss_sum);
    return [copies = latest_, sum, loss_weight, wait = driver->operators_done(),
            &options = network.options()] {
      model::explaining_failure(options.device, wait);
      StepResult step{.loss_sum = sum.defined() ? sum.item<double>() : 0,
                      .loss_weight = loss_weight,
                      .outputs = model::elements_of(copies.outputs)};
      // Only scoring has no loss, and only its outputs are read.
      if (options.link && !sum.defined())
        options.finish_outputs(model::elements_of(copies.outputs));
      if (copies.embeddings.defined()) step.embeddings = model::elements_of(copies.embeddings);
      return step;
    };
  }

  Row nodes;
  unsigned threads;
  std::unique_ptr<model::Driver> driver;
  model::Network network;
  model::FeatureFold fold;
  model::Weights weights;
  model::Loss loss;
  std::unique_ptr<model::Backend> backend;
  model::DeviceFeatures* device_features = nullptr;  ///< The back end's, unless it is the CPU's.

 private:
  model::ForwardTensors latest_;
};

Learner::Learner(const LearnerOptions& options, const Graph& graph, WorkerPool& pool)
    : state_(model::explaining_failure(
          options.device, [&] { return std::make_unique<State>(options, graph, pool); })) {}

Learner::~Learner() = default;

MemoryNeeds Learner::fixed_needs(const LearnerOptions& options, unsigned threads) {
  MemoryNeeds needs = {
      {"LibTorch's operators", kLibraryBytes + (threads + 1) * kStackBytes},
      {"the weights and the optimiser", model::Weights::memory_needed(model::Network(options))}};
  if (options.link)
    needs.push_back({"the loss of links", model::link_loss_memory(*options.link, options.outputs)});
  if (options.device.kind == DeviceKind::cpu) return needs;
  const MemoryNeeds on_device = model::DeviceBackend::fixed_needs(options);
  needs.insert(needs.begin(), on_device.begin(), on_device.end());
  return needs;
}

Bytes Learner::gradient_bytes(const LearnerOptions& options) {
  return model::Network(options).parameters().size() * sizeof(float);
}

std::uint32_t Learner::embedding_width(const LearnerOptions& options) {
  return static_cast<std::uint32_t>(model::Network(options).embedding_width());
}

StepNeeds Learner::step_needs(const LearnerOptions& options, unsigned threads, Purpose purpose) {
  const auto network = std::make_shared<const model::Network>(options);
  const auto bytes = [network, threads, purpose](const BatchShape& shape) {
    const std::uint64_t seeds = shape.targets.empty() ? 0 : shape.targets.back();
    const Bytes loss = model::Loss::memory_needed(seeds, network->options().outputs);
    if (network->options().device.kind != DeviceKind::cpu) {
      return loss + model::DeviceBackend::step_memory(*network, threads, shape);
    }
    return loss + std::max(model::cpu_step_memory(*network, threads, purpose, shape),
                           model::cpu_step_memory(*network, threads, Purpose::score, shape));
  };
  if (options.device.kind != DeviceKind::cpu) return {.bytes = bytes};
  return {.bytes = bytes, .seconds = [network, threads, purpose](const BatchShape& shape) {
            return model::cpu_step_seconds(*network, threads, purpose, shape);
          }};
}

StepNeeds Learner::step_needs(Purpose purpose) const {
  StepNeeds needs = step_needs(state_->network.options(), state_->threads, purpose);
  needs.release = [this] { state_->backend->release_memory(); };
  return needs;
}

Demand Learner::demand(const LearnerOptions& options) {
  const model::Network network(options);
  return {.sum_bytes = network.folds() ? model::FeatureFold::bytes_per_target(network)
                                       : std::vector<Bytes>(),
          .on_device = options.device.kind != DeviceKind::cpu};
}

Demand Learner::demand() const {
  Demand wanted = demand(state_->network.options());
  if (wanted.wants_sums()) wanted.fold = &state_->fold;
  return wanted;
}

Row Learner::device_capacity(const std::optional<CacheSize>& size) const {
  const model::DeviceFeatures* features = state_->device_features;
  const bool takes_rows = features != nullptr && state_->network.relational() == nullptr;
  return takes_rows ? features->capacity(state_->nodes, size) : 0;
}

void Learner::use_device_tier(const Table& table) {
  if (state_->device_features != nullptr) state_->device_features->use_tier(table);
}

PendingResult Learner::start_training(Batch& batch, std::span<const float> labels,
                                      float learning_rate, const SumOverRanks& sum_over_ranks) {
  return model::explaining_failure(device(), [&] {
    state_->weights.clear_gradients();
    const model::ForwardTensors forward = state_->backend->forward(batch, Purpose::train);
    const LearnerOptions& options = state_->network.options();
    const Seeds& seeds = batch.sample.origin;
    const model::LossTensors losses =
        options.link ? model::link_loss(*options.link, forward.outputs, seeds)
                     : state_->loss(forward.outputs, state_->backend->send(labels));
    const double weight =
        options.link ? static_cast<double>(seeds.sources.size()) : state_->loss.weight_of(labels);
    state_->backend->backward(losses.gradient,
                              {learning_rate * options.learned_rate_factor, weight});
    state_->weights.step(weight, learning_rate, sum_over_ranks);
    return state_->result(forward, losses.sum, weight);
  });
}

PendingResult Learner::start_scoring(Batch& batch) {
  return model::explaining_failure(device(), [&] {
    return state_->result(state_->backend->forward(batch, Purpose::score), {}, 0);
  });
}

const Device& Learner::device() const { return state_->network.options().device; }

std::uint32_t Learner::embedding_width() const {
  return static_cast<std::uint32_t>(state_->network.embedding_width());
}

std::vector<float> Learner::weights() const {
  const at::Tensor on_host = state_->weights.values().cpu();
  const std::span<const float> values = model::elements_of(on_host);
  return {values.begin(), values.end()};
}

void Learner::copy_weights_from(const Learner& whole) {
  const auto part_of = [](const State& state, const model::Parameter& place) {
    return state.weights.values().narrow(0, static_cast<std::int64_t>(place.offset),
                                         static_cast<std::int64_t>(place.size()));
  };
  const auto theirs = whole.state_->network.parameters().declarations();
  for (const model::Declaration& own : state_->network.parameters().declarations()) {
    part_of(*state_, own.place)
        .copy_(part_of(*whole.state_,
                       std::ranges::find(theirs, own.name, &model::Declaration::name)->place));
  }
}

bool Learner::has_finite_weights() const {
  const at::Tensor on_host = state_->weights.values().cpu();
  return std::ranges::all_of(model::elements_of(on_host),
                             [](float weight) { return std::isfinite(weight); });
}

void Learner::save_weights(const std::filesystem::path& path) const {
  state_->weights.save(path, model::Contents::weights);
}

void Learner::load_weights(const std::filesystem::path& path) {
  state_->weights.load(path, model::Contents::weights);
}

void Learner::save_state(const std::filesystem::path& path) const {
  state_->weights.save(path, model::Contents::with_optimizer);
}

void Learner::load_state(const std::filesystem::path& path) {
  state_->weights.load(path, model::Contents::with_optimizer);
}

}  // namespace ginex
