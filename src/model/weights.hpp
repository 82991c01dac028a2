#pragma once

#include <ATen/core/TensorBody.h>

#include <filesystem>
#include <vector>

#include "network.hpp"

namespace ginex::model {

enum class Contents { weights, with_optimizer };

/// A network's values on one device, with their gradients and Adam's state.
class Weights {
 public:
  /// The network must outlive it.
  Weights(const Network& network, at::Device device);

  static Bytes memory_needed(const Network& network);

  const at::Tensor& values() const { return values_; }
  const at::Tensor& gradients() const { return gradients_; }

  void clear_gradients();

  /// Takes a step along the gradients of a summed loss, divided by `loss_weight`, and moves batch
  /// norm's running statistics. Without any weight nothing changes.
  void step(double loss_weight, float learning_rate, const SumOverRanks& sum_over_ranks);

  void save(const std::filesystem::path& path, Contents contents) const;
  void load(const std::filesystem::path& path, Contents contents);

 private:
  void update_running(const RunningStatistics& running);
  void adam(float learning_rate);

  /// Calls `use` with the file's tensors over host copies, and returns those copies.
  template <class Use>
  std::vector<at::Tensor> on_host(Contents contents, const Use& use) const;

  const Network* network_;
  at::Tensor values_;
  at::Tensor message_;  ///< What ranks sum: the gradients and then the loss's weight.
  at::Tensor gradients_;
  at::Tensor first_moments_;
  at::Tensor second_moments_;
  at::Tensor steps_;
};

}  // namespace ginex::model
