#pragma once

#include <algorithm>

#include "tape.hpp"

namespace ginex::model {

inline float leaky_relu(float score) { return std::max(score, kAttentionSlope * score); }

/// One layer's attention, from its nodes' scores to its edges' weights and back. Every matrix has a
/// column for each head, and an edge is an entry of `edges().uses`.
class EdgeSoftmax {
 public:
  EdgeSoftmax(Tape& tape, std::uint32_t layer, const Attention& attention);

  const InputBlock& edges() const { return edges_; }

  /// For the caller to fill. Going backward, each score is replaced by its gradient.
  const Matrix& source_scores() const { return source_scores_; }
  const Matrix& target_scores() const { return target_scores_; }

  /// What each edge's source is multiplied by, after dropout and any averaging of heads.
  const Matrix& weights() const { return weights_; }

  void forward() const;

  /// For the caller to fill before going backward: each target's sum times its gradient.
  const Matrix& target_products() const { return target_products_; }

  /// `product` is the edge's source row times its target's gradient. Returns the gradient of the
  /// edge's score. Call it for each edge and head before the source's score is replaced.
  float edge_backward(std::size_t source, std::size_t entry, std::size_t head, float product) const;

  /// Once every edge has gone backward.
  void targets_backward() const;

 private:
  /// Calls `visit(source, entry, target)` on the pool.
  template <class Visit>
  void for_each_edge(const Visit& visit) const;

  template <class Combine>
  void reduce_shares(const Matrix& by_target, float start, const Combine& combine) const;

  const Tape& tape_;
  Dropout dropout_;
  float head_share_;
  InputBlock edges_;
  Matrix source_scores_;
  Matrix target_scores_;
  Matrix target_products_;
  Matrix weights_;
  Matrix shares_;  ///< The softmax itself, and later the gradients of the edges' scores.
};

}  // namespace ginex::model
