#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ginex/sample/schedule.hpp"
#include "layer.hpp"
#include "operations.hpp"

namespace ginex::model {

struct ForwardValues {
  Value outputs{};
  std::optional<Value> embeddings;  ///< When scoring. It may have more rows than the seeds'.
};

/// The last step of a model with `jk`.
struct ReadOut {
  Join join = Join::cat;
  Linear linear;
};

/// A model's structure, arranged as PyG's BasicGNN. It holds no weights and never changes.
class Network {
 public:
  explicit Network(const LearnerOptions& options);

  const LearnerOptions& options() const { return options_; }
  const ParameterList& parameters() const { return parameters_; }
  const std::vector<Layer>& layers() const { return layers_; }
  const std::optional<ReadOut>& read_out() const { return read_out_; }
  std::size_t embedding_width() const;

  /// Whether feature rows are projected before they are summed.
  bool has_wide_rows() const;

  /// Whether the features are summed ahead of the step, by a `FeatureFold`.
  bool folds() const;

  std::vector<RunningStatistics> running_statistics() const;

  ForwardValues forward(Operations& operations, Purpose purpose) const;

 private:
  bool embeds_features() const { return layers_.size() == 1 && !read_out_; }

  LearnerOptions options_;
  ParameterList parameters_;
  std::vector<Layer> layers_;
  std::optional<ReadOut> read_out_;
};

}  // namespace ginex::model
