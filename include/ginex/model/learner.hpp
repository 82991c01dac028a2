#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ginex/base/choices.hpp"
#include "ginex/base/memory_budget.hpp"
#include "ginex/base/size.hpp"
#include "ginex/base/worker_pool.hpp"
#include "ginex/dataset/dataset.hpp"
#include "ginex/gather/table.hpp"
#include "ginex/loader/batch.hpp"
#include "ginex/model/device.hpp"
#include "ginex/model/learner_options.hpp"
#include "ginex/model/preparation.hpp"
#include "ginex/sample/graph.hpp"

namespace ginex {

/// What the model made of a batch's seeds. The spans are valid until its next step, or until the
/// loader is called again or goes.
struct StepResult {
  /// The batch's mean loss is `loss_sum / loss_weight`. Both are 0 when scoring.
  double loss_sum = 0;
  double loss_weight = 0;
  std::span<const float> outputs;     ///< (seeds, outputs): logits, or values like the labels.
  std::span<const float> embeddings;  ///< (seeds, embedding width), when scoring.
};

/// Waits for a step that a GPU may still be working on. A GPU's results stay valid as long as this,
/// whatever steps follow.
using PendingResult = std::function<StepResult()>;

/// Replaces each value by its sum over all ranks.
using SumOverRanks = std::function<void(std::span<float>)>;

/// A model with its loss and its optimiser, Adam. For one thread, which it keeps off the heavy
/// work.
///
/// On the CPU, a step's result is bit-identical however the batch's rows were stored and cut.
class Learner {
 public:
  /// Starts from weights that follow from the seed. The graph and the pool must outlive it.
  Learner(const LearnerOptions& options, const Graph& graph, WorkerPool& pool);
  ~Learner();
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  /// The host memory that it takes whatever the batch: libraries, weights, the optimiser's state.
  static MemoryNeeds fixed_needs(const LearnerOptions& options, unsigned threads);

  /// What it takes for a batch. A learner that trains scores batches too.
  static StepNeeds step_needs(const LearnerOptions& options, unsigned threads, Purpose purpose);

  /// What it will ask of the features, without the fold itself.
  static Demand demand(const LearnerOptions& options);

  static std::uint32_t embedding_width(const LearnerOptions& options);

  /// What ranks sum after each step.
  static Bytes gradient_bytes(const LearnerOptions& options);

  /// How many feature rows its device may hold, for a size that is empty for `auto`: none on the
  /// CPU. A size that the device has no room for is a UsageError.
  Row device_capacity(const std::optional<CacheSize>& size) const;

  /// Its batches will lack the rows of this table's device tier, which it copies to its device in
  /// its first step. The table must outlive it.
  void use_device_tier(const Table& table);

  /// For the loader whose batches it will be given.
  StepNeeds step_needs(Purpose purpose) const;
  Demand demand() const;

  /// Starts one step of training. `labels` are the task's. With `sum_over_ranks`, which is called
  /// once, the step follows the gradient of all ranks' seeds. Without it the call does not wait for
  /// a GPU. The batch and the labels are no longer needed afterwards.
  PendingResult start_training(Batch& batch, std::span<const float> labels, float learning_rate,
                               const SumOverRanks& sum_over_ranks = {});

  /// Likewise, a forward pass without dropout.
  PendingResult start_scoring(Batch& batch);

  const Device& device() const;
  std::uint32_t embedding_width() const;

  /// A copy of all the weights, in an order that follows from the options.
  std::vector<float> weights() const;

  bool has_finite_weights() const;
  /// Takes the weights of its own names from a model that has them all.
  void copy_weights_from(const Learner& whole);

  /// The weights as a safetensors file, named as in PyG's `state_dict`. Complete or absent.
  void save_weights(const std::filesystem::path& path) const;
  void load_weights(const std::filesystem::path& path);

  /// The weights and the optimiser's state: all that it takes to go on exactly.
  void save_state(const std::filesystem::path& path) const;
  void load_state(const std::filesystem::path& path);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ginex
