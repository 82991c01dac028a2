#pragma once

#include <span>
#include <vector>

#include "rig.hpp"

namespace ginex::test {

struct ReferenceStep {
  std::vector<double> outputs;
  std::vector<double> embeddings;
  double mean_loss = 0;
  SavedTensors gradients;  ///< In training, of the mean loss.
  SavedTensors state;      ///< The values afterwards, among which running statistics have moved.
};

/// What the rig's learner should make of a batch now: PyG's models written out with dense matrices
/// in float64, PyTorch's own norms and losses, and autograd.
ReferenceStep reference_step(const Rig& rig, const DrawnBatch& drawn, Purpose purpose);

/// The largest difference, as a share of `floor` plus the largest expected value. Infinite if the
/// sizes differ or a value is NaN.
double relative_error(std::span<const double> found, std::span<const double> expected,
                      double floor = 1e-3);
double relative_error(std::span<const float> found, std::span<const double> expected);

}  // namespace ginex::test
