#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ginex/model/learner.hpp"
#include "ginex/task/metrics.hpp"
#include "ginex/task/test_details.hpp"

namespace ginex {

/// What the model made of some nodes. Valid during the call that it is given to.
struct Scored {
  std::span<const Row> rows;
  std::span<const float> outputs;     ///< (rows, outputs), raw.
  std::span<const float> embeddings;  ///< (rows, embedding width).
};

using ScoredVisitor = std::function<void(const Scored&)>;

/// How a model did on a split.
struct Judged {
  Scores scores;
  Scores baseline;                    ///< Of the best constant prediction.
  std::vector<std::string> warnings;  ///< Each a finding and its remedy.
  TestDetails details;
};

/// Turns the model's outputs for a split's `Task::scored_seeds` into metrics.
class Judge {
 public:
  virtual ~Judge() = default;

  /// Takes each of the seeds once, in ascending order.
  virtual void add(const Scored& scored) = 0;

  /// It may use `spare` bytes beyond the task's `needs`. The result does not depend on them.
  virtual Judged finish(Bytes spare) = 0;
};

/// What a task asks of a run, so that a memory budget can be checked before anything is read.
struct TaskNeeds {
  std::uint64_t trained = 0;  ///< Seeds in the largest training batch.
  std::uint64_t scored = 0;   ///< The most nodes that are scored in one pass.
  MemoryNeeds memory;
  Bytes scratch = 0;  ///< The most that it keeps in scratch files.
};

/// What is learned: where batches start, what the loss compares the outputs with, and how a model
/// is judged. The training loop and the loader know no more of it than this. For one thread.
class Task {
 public:
  virtual ~Task() = default;

  /// The metric that picks the best epoch. One that does not suit the task is a UsageError.
  virtual Metric metric() const = 0;

  virtual TaskNeeds needs() const = 0;

  virtual std::shared_ptr<const Examples> training_examples(const RankShare& share) const = 0;

  /// Distinct and ascending: the nodes that training starts from, or some of them, over which
  /// features are surveyed and scaled.
  virtual std::vector<Row> training_nodes(const Graph& graph) const = 0;

  /// Sets what the loss takes from the training split. A `resumed` run has its targets' scaling.
  virtual void fit(LearnerOptions& model, bool resumed) const = 0;

  /// For the loss of a training batch. Valid until the next call.
  virtual std::span<const float> labels_of(const SampledBatch& batch) = 0;

  /// A step's sums, which add up over steps and ranks, and the training metrics that they give.
  virtual std::vector<double> tally(std::span<const float> outputs,
                                    std::span<const float> labels) const = 0;
  virtual Scores scores_of(std::span<const double> tally) const = 0;

  /// Distinct and ascending: the seeds whose outputs it takes to judge a split.
  virtual Seeds scored_seeds(Split split, const Graph& graph) const = 0;

  /// The task, the graph and the pool must outlive the judge.
  virtual std::unique_ptr<Judge> judge(Split split, const Graph& graph, WorkerPool& pool) = 0;
};

/// The dataset's task, which reads nothing until it is asked. Both must outlive it.
std::unique_ptr<Task> make_task(const Config& config, const Dataset& dataset);

/// As `Task::metric`, for a dataset that has targets.
Metric deciding_metric(std::optional<Metric> asked, const DatasetInfo& info);

/// Whether the dataset gives a model anything to learn.
bool has_targets(const DatasetInfo& info);

/// How many examples a split has.
std::uint64_t examples_in(const DatasetInfo& info, Split split);

/// Gives a model the outputs and the loss for learning this dataset's targets.
void set_objective(LearnerOptions& model, const Config& config, const DatasetInfo& info);

}  // namespace ginex
