#pragma once

#include <ATen/core/TensorBody.h>

#include "ginex/model/learner.hpp"

namespace ginex::model {

/// On the outputs' device.
struct LossTensors {
  at::Tensor sum;       ///< A float64 scalar.
  at::Tensor weight;    ///< A float64 scalar: what the sum is divided by for the mean.
  at::Tensor gradient;  ///< Of the sum, by the outputs.
};

/// Cross entropy, binary cross entropy or squared error, by the task, with the weights and means of
/// PyTorch's losses. A label that is NaN counts for nothing.
class Loss {
 public:
  Loss(const LearnerOptions& options, at::Device device);

  /// The most that a call holds at once.
  static Bytes memory_needed(std::uint64_t seeds, std::uint64_t outputs);

  LossTensors operator()(const at::Tensor& outputs, std::span<const float> labels) const;

 private:
  Task task_;
  at::Tensor class_weights_;
};

}  // namespace ginex::model
