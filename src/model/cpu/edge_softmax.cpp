#include "edge_softmax.hpp"

#include <cmath>
#include <functional>
#include <limits>

#include "uses.hpp"

namespace ginex::model {
namespace {

using std::size_t;

constexpr size_t kSourcesPerTask = 8192;

}  // namespace

EdgeSoftmax::EdgeSoftmax(Tape& tape, std::uint32_t layer, const Attention& attention)
    : tape_(tape),
      dropout_(tape.dropout(layer)),
      head_share_(attention.average ? 1 / static_cast<float>(attention.heads()) : 1),
      edges_(edges_by_source(tape, layer)) {
  const BatchShape& shape = tape.shape();
  const size_t heads = attention.heads();
  const size_t targets = shape.targets[layer];
  const size_t uses = shape.edges[layer] + targets;
  source_scores_ = tape.matrix(layer == 0 ? shape.rows : shape.targets[layer - 1], heads);
  target_scores_ = tape.matrix(targets, heads);
  target_products_ = tape.matrix(targets, heads);
  weights_ = tape.matrix(uses, heads);
  shares_ = tape.matrix(uses, heads);
}

// Edges are always taken by source. That reads their arrays in order, and only the targets' far
// smaller ones at random.

template <class Visit>
void EdgeSoftmax::for_each_edge(const Visit& visit) const {
  const auto visit_sources = [&](size_t first, size_t count) {
    for_each_use(edges_, first, count, [&](size_t index, size_t entry) {
      visit(first + index, entry, target_of(edges_.uses[entry]));
    });
  };
  tape_.tiles(source_scores_.rows, visit_sources, kSourcesPerTask);
}

template <class Combine>
void EdgeSoftmax::reduce_shares(const Matrix& by_target, float start,
                                const Combine& combine) const {
  tape_.once([&] {
    std::fill_n(by_target.data, by_target.rows * by_target.columns, start);
    for (size_t entry = 0; entry < shares_.rows; ++entry) {
      float* totals = by_target[target_of(edges_.uses[entry])];
      std::transform(totals, totals + shares_.columns, shares_[entry], totals, combine);
    }
  });
}

void EdgeSoftmax::forward() const {
  constexpr float kNever = -std::numeric_limits<float>::infinity();
  const size_t heads = shares_.columns;
  const Matrix& reduced = target_products_;  // Free until going backward.

  for_each_edge([&](size_t source, size_t entry, size_t target) {
    // The target's own row stands in for a self-loop that was drawn.
    const Row node = edges_.rows[source];
    const bool drawn_loop = tape_.graph().has_self_loop(node) && edges_.uses[entry] < kOwnRow &&
                            tape_.sample().nodes[target] == node;
    for (size_t head = 0; head < heads; ++head) {
      const float score = leaky_relu(source_scores_[source][head] + target_scores_[target][head]);
      shares_[entry][head] = drawn_loop ? kNever : score;
    }
  });
  reduce_shares(reduced, kNever, [](float a, float b) { return std::max(a, b); });

  for_each_edge([&](size_t /*source*/, size_t entry, size_t target) {
    for (size_t head = 0; head < heads; ++head) {
      shares_[entry][head] = std::exp(shares_[entry][head] - reduced[target][head]);
    }
  });
  reduce_shares(reduced, 0, std::plus());

  for_each_edge([&](size_t source, size_t entry, size_t target) {
    const Graph& graph = tape_.graph();
    const std::uint64_t key = dropout_.edge_key(graph.key_of(edges_.rows[source]),
                                                graph.key_of(tape_.sample().nodes[target]));
    for (std::uint32_t head = 0; head < heads; ++head) {
      shares_[entry][head] /= reduced[target][head];
      weights_[entry][head] = shares_[entry][head] * dropout_.factor(key, head) * head_share_;
    }
  });
}

float EdgeSoftmax::edge_backward(size_t source, size_t entry, size_t head, float product) const {
  const size_t target = target_of(edges_.uses[entry]);
  const bool positive = source_scores_[source][head] + target_scores_[target][head] > 0;
  float& share = shares_[entry][head];
  share = (weights_[entry][head] * product - share * target_products_[target][head]) *
          (positive ? 1 : kAttentionSlope);
  return share;
}

void EdgeSoftmax::targets_backward() const { reduce_shares(target_scores_, 0, std::plus()); }

}  // namespace ginex::model
