#pragma once

#include <map>
#include <vector>

#include "backend.hpp"
#include "cpu/relational_batch.hpp"
#include "features.hpp"
#include "hop.hpp"

namespace ginex::model {

/// The parameters as leaves for autograd, which adds to their places among the flat gradients.
class Leaves {
 public:
  Leaves(at::Tensor values, at::Tensor gradients)
      : values_(std::move(values)), gradients_(std::move(gradients)) {}

  const at::Tensor& matrix(const Parameter& parameter);
  at::Tensor vector(const Parameter& parameter) { return matrix(parameter).view(-1); }

  /// Flat, and unknown to autograd.
  at::Tensor value(const Parameter& parameter) const;
  at::Tensor gradient(const Parameter& parameter) const;

 private:
  at::Tensor values_;
  at::Tensor gradients_;
  std::map<std::size_t, at::Tensor> leaves_;  ///< By offset.
};

/// A batch on the device. What it refers to must outlive the operations.
struct DeviceStep {
  const Network& network;
  const Graph& graph;
  Uploader& uploader;
  Leaves& leaves;
  const SampledBatch& sample;
  Purpose purpose;
  InputRows input;

  // A relational network has these two in place of `input`.
  const Tape* host = nullptr;
  const RelationalBatch* relational = nullptr;
};

/// One batch's operations in LibTorch's own operators, on any device. Autograd takes them backward.
/// The batch has seeds.
class DeviceOperations final : public Operations {
 public:
  explicit DeviceOperations(DeviceStep step);

  Value convolve_features(const Convolution& convolution) override;
  Value convolve(std::uint32_t layer, const Convolution& convolution, Value sources) override;
  Value linear(std::uint32_t layer, const Linear& linear, Value input) override;
  Value join(Join join, std::span<const Value> values, std::size_t type) override;
  Value seed_features() override;

  Value folded_neighbors(std::size_t relation, Aggregation aggregation) override;
  Value folded_own(std::size_t type) override;
  Value input_rows(std::size_t type) override;
  Value aggregate(std::uint32_t layer, std::size_t relation, Aggregation aggregation,
                  Value sources) override;
  Value attend(std::uint32_t layer, std::size_t relation, const Attention& attention, Value sources,
               Value targets) override;
  Value context(std::uint32_t layer, std::size_t relation) override;
  Value combine(std::uint32_t layer, const Combination& combination) override;
  Value stack(std::span<const Value> values) override;

  at::Tensor seed_rows(Value value) const;

  /// By type: the inputs whose gradient moves learned rows. Undefined for the other types.
  const std::vector<at::Tensor>& learned_inputs() const { return learned_inputs_; }

 private:
  /// What a convolution makes of its input rows, for each target.
  struct Gathered {
    at::Tensor neighbors;
    at::Tensor own;
  };

  static Gathered sum(const Hop& hop, const Convolution& convolution, const Summation& summation,
                      const at::Tensor& rows);
  Gathered sum_features(const Convolution& convolution, const Summation& summation) const;

  /// Scales and projects the sums.
  Value complete_sums(std::uint32_t layer, const Convolution& convolution, Gathered sums);
  Value attend(std::uint32_t layer, const Convolution& convolution, const at::Tensor& rows);
  at::Tensor attention_weights(std::uint32_t layer, const Convolution& convolution,
                               const at::Tensor& rows, const at::Tensor& own) const;
  Value complete(std::uint32_t layer, const Convolution& convolution, const Gathered& projected);

  at::Tensor product(const at::Tensor& rows, const at::Tensor& weight) const;
  at::Tensor normalize(const Norm& norm, const at::Tensor& rows) const;
  Value finish(std::uint32_t layer, const Finish& finish, at::Tensor rows);
  at::Tensor node_keys(const Dropout& dropout, std::size_t type, std::int64_t count) const;
  at::Tensor seeds_of(Value value, std::size_t type) const;
  at::Tensor send(const Matrix& matrix) const;
  Summation summation(Aggregation aggregation, std::size_t relation = 0) const;

  /// `Dropout::factor` for each key and column.
  static at::Tensor dropout_factors(const Dropout& dropout, const at::Tensor& keys,
                                    std::int64_t columns);
  /// Over each target's entries, for each column.
  static at::Tensor softmax_by(const at::Tensor& targets, std::int64_t count,
                               const at::Tensor& scores);
  Dropout dropout(std::uint32_t layer) const;

  Value name(at::Tensor tensor);
  const at::Tensor& tensor_of(Value value) const {
    return tensors_[static_cast<std::size_t>(value)];
  }

  DeviceStep step_;
  BatchShape shape_;
  std::vector<Hop> hops_;
  std::vector<at::Tensor> learned_inputs_;
  std::vector<at::Tensor> tensors_;
};

}  // namespace ginex::model
