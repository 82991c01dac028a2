#pragma once

#include <span>

#include "ginex/model/exact_layers.hpp"
#include "row_kernels.hpp"
#include "summation.hpp"

namespace ginex::model {

/// One convolution's aggregation over messages that come in any number of pieces.
///
/// With attention, a message is a projected row followed by each head's score as a source and then
/// as a target, and a target's state is its sums followed by each head's softmax so far.
class ExactSums {
 public:
  /// `format` is how the part of a message that is summed is read.
  ExactSums(const Convolution& convolution, const RowFormat& format, const Graph& graph);

  static std::size_t message_width(const Convolution& convolution, std::size_t summed_width);
  static std::size_t state_width(const Convolution& convolution, std::size_t summed_width);

  void start(std::span<const Row> targets, RowAddresses messages, const Matrix& state) const;
  void add(std::span<const Row> targets, std::span<const ExactEdge> edges, Lane lane,
           const Matrix& state) const;

  /// Leaves the aggregated rows in the state's first columns.
  void finish(std::span<const Row> targets, const Matrix& state) const;

 private:
  struct Softmax {
    float target_score;
    float shift;  ///< Taken from each score before its exponential.
    float total;
  };

  Softmax* softmaxes(float* state) const {
    return reinterpret_cast<Softmax*>(state + format_.width);
  }
  const float* scores(const std::byte* message) const {
    return reinterpret_cast<const float*>(message) + format_.width;
  }
  void attend(const ExactEdge& edge, float* state, RowMover& mover) const;

  const Graph& graph_;
  Summation summation_;
  RowFormat format_;
  Attention attention_;  ///< Of no heads for other aggregations.
};

}  // namespace ginex::model
