#pragma once

#include <map>
#include <vector>

#include "backend.hpp"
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
  at::Tensor folded;  ///< (1 or 2, targets, width): the host's `FoldedRows`, if it made any.
};

/// One batch's operations in LibTorch's own operators, on any device. Autograd takes them backward.
/// The batch has seeds.
class DeviceOperations final : public Operations {
 public:
  explicit DeviceOperations(DeviceStep step);

  Value convolve_features(const Convolution& convolution) override;
  Value convolve(std::uint32_t layer, const Convolution& convolution, Value sources) override;
  Value linear(std::uint32_t layer, const Linear& linear, Value input) override;
  Value join(Join join, std::span<const Value> values) override;
  Value seed_features() override;

  at::Tensor seed_rows(Value value) const;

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
  at::Tensor node_keys(const Dropout& dropout, std::int64_t count) const;
  Dropout dropout(std::uint32_t layer) const;

  Value name(at::Tensor tensor);
  const at::Tensor& tensor_of(Value value) const {
    return tensors_[static_cast<std::size_t>(value)];
  }

  DeviceStep step_;
  std::vector<Hop> hops_;
  std::vector<at::Tensor> tensors_;
};

}  // namespace ginex::model
