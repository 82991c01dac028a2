#include "ginex/model/learner.hpp"

#include <ATen/Parallel.h>

#include <utility>

#include "backend.hpp"
#include "host_tensor.hpp"
#include "loss.hpp"
#include "weights.hpp"

namespace ginex {
namespace {

/// The code and tables that LibTorch's operators bring in beyond the idle program's.
constexpr Bytes kLibraryBytes = 16 * kMiB;

/// What the kernels keep on a worker's stack.
constexpr Bytes kStackBytes = 256 * kKiB;

at::Device single_threaded_cpu() {
  // LibTorch's own workers spin when idle, and its sums would follow their number.
  at::set_num_threads(1);
  return at::kCPU;
}

}  // namespace

class Learner::State {
 public:
  State(const LearnerOptions& options, const Graph& graph, WorkerPool& pool)
      : device(single_threaded_cpu()),
        network(options),
        weights(network, device),
        loss(options, device),
        backend(model::make_cpu_backend(
            {network, graph, pool, weights.values(), weights.gradients()})) {}

  StepResult result(const model::ForwardTensors& forward, const model::LossTensors& losses) {
    outputs_ = forward.outputs.cpu();
    StepResult result{.outputs = model::elements_of(outputs_)};
    if (forward.embeddings.defined()) {
      embeddings_ = forward.embeddings.cpu();
      result.embeddings = model::elements_of(embeddings_);
    }
    if (losses.sum.defined()) {
      result.loss_sum = losses.sum.item<double>();
      result.loss_weight = losses.weight.item<double>();
    }
    return result;
  }

  at::Device device;
  model::Network network;
  model::Weights weights;
  model::Loss loss;
  std::unique_ptr<model::Backend> backend;

 private:
  at::Tensor outputs_;
  at::Tensor embeddings_;
};

Learner::Learner(const LearnerOptions& options, const Graph& graph, WorkerPool& pool)
    : state_(std::make_unique<State>(options, graph, pool)) {}

Learner::~Learner() = default;

MemoryNeeds Learner::fixed_needs(const LearnerOptions& options, unsigned threads) {
  return {
      {"LibTorch's operators", kLibraryBytes + (threads + 1) * kStackBytes},
      {"the weights and the optimiser", model::Weights::memory_needed(model::Network(options))}};
}

Consumer Learner::consumer() const {
  Consumer consumer = state_->backend->consumer();
  consumer.step_memory = [layers = std::move(consumer.step_memory),
                          outputs = state_->network.options().outputs](const BatchShape& shape) {
    const std::uint64_t seeds = shape.targets.empty() ? 0 : shape.targets.back();
    return layers(shape) + model::Loss::memory_needed(seeds, outputs);
  };
  return consumer;
}

StepResult Learner::train(Batch& batch, std::span<const float> labels, float learning_rate,
                          const SumOverRanks& sum_over_ranks) {
  state_->weights.clear_gradients();
  const model::ForwardTensors forward = state_->backend->forward(batch, Purpose::train);
  const model::LossTensors losses = state_->loss(forward.outputs, labels);
  state_->backend->backward(losses.gradient);
  const StepResult result = state_->result(forward, losses);
  state_->weights.step(result.loss_weight, learning_rate, sum_over_ranks);
  return result;
}

StepResult Learner::score(Batch& batch, std::span<const float> labels) {
  const model::ForwardTensors forward = state_->backend->forward(batch, Purpose::score);
  if (labels.empty()) return state_->result(forward, {});
  return state_->result(forward, state_->loss(forward.outputs, labels));
}

std::uint32_t Learner::embedding_width() const {
  return static_cast<std::uint32_t>(state_->network.embedding_width());
}

std::vector<float> Learner::weights() const {
  const at::Tensor on_host = state_->weights.values().cpu();
  const std::span<const float> values = model::elements_of(on_host);
  return {values.begin(), values.end()};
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
