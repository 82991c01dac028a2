#include "exact_sums.hpp"

#include <algorithm>
#include <cmath>

#include "edge_softmax.hpp"

namespace ginex::model {
namespace {

using std::size_t;

/// Lanes take turns at this many targets, which shares out edges evenly in any order.
constexpr size_t kLaneRows = 8;
constexpr size_t kEdgesAhead = 16;

/// A softmax is shifted afresh only for a score this far above its shift, which is rare.
constexpr float kHighestExponent = 20;

}  // namespace

ExactSums::ExactSums(const Convolution& convolution, const RowFormat& format, const Graph& graph)
    : graph_(graph),
      summation_(convolution.aggregation, graph),
      format_(format),
      attention_(convolution.attention) {}

size_t ExactSums::message_width(const Convolution& convolution, size_t summed_width) {
  return summed_width + 2 * convolution.attention.heads();
}

size_t ExactSums::state_width(const Convolution& convolution, size_t summed_width) {
  return summed_width + convolution.attention.heads() * (sizeof(Softmax) / sizeof(float));
}

void ExactSums::start(std::span<const Row> targets, RowAddresses messages,
                      const Matrix& state) const {
  const size_t heads = attention_.heads();
  if (!summation_.adds_own()) return clear(state);
  RowMover mover(format_, Write::replace);
  for (size_t row = 0; row < targets.size(); ++row) {
    mover.push(messages[row], state[row],
               summation_.own(targets[row], graph_.degree(targets[row])));
    for (size_t head = 0; head < heads; ++head) {
      const float* own = scores(messages[row]);
      softmaxes(state[row])[head] = {own[heads + head], leaky_relu(own[head] + own[heads + head]),
                                     1};
    }
  }
}

void ExactSums::attend(const ExactEdge& edge, float* state, RowMover& mover) const {
  const size_t width = attention_.head_width();
  for (size_t head = 0; head < attention_.heads(); ++head) {
    Softmax& softmax = softmaxes(state)[head];
    float* sum = state + head * width;
    const float score = leaky_relu(scores(edge.message)[head] + softmax.target_score);
    if (score > softmax.shift + kHighestExponent) {
      const float shrink = std::exp(softmax.shift - score);
      mover.flush();
      set_scaled(sum, sum, shrink, 0, width);
      softmax.total *= shrink;
      softmax.shift = score;
    }
    const float weight = std::exp(score - softmax.shift);
    softmax.total += weight;
    mover.push(edge.message + head * width * sizeof(float), sum, weight);
  }
}

void ExactSums::add(std::span<const Row> targets, std::span<const ExactEdge> edges, Lane lane,
                    const Matrix& state) const {
  const auto mine = [&](const ExactEdge& edge) {
    return edge.target / kLaneRows % lane.count == lane.index;
  };
  if (attention_.heads() == 0) {
    RowMover mover(format_, Write::add);
    for (const ExactEdge& edge : edges) {
      mover.push(edge.message, state[edge.target],
                 summation_.edge(edge.source, targets[edge.target]), mine(edge));
    }
    return;
  }
  RowMover mover({.width = attention_.head_width()}, Write::add);
  for (size_t index = 0; index < edges.size(); ++index) {
    const ExactEdge& ahead = edges[std::min(index + kEdgesAhead, edges.size() - 1)];
    __builtin_prefetch(scores(ahead.message));
    __builtin_prefetch(softmaxes(state[mine(ahead) ? ahead.target : 0]));
    const ExactEdge& edge = edges[index];
    const bool loop = graph_.has_self_loop(edge.source) && edge.source == targets[edge.target];
    if (mine(edge) && !loop) attend(edge, state[edge.target], mover);
  }
}

void ExactSums::finish(std::span<const Row> targets, const Matrix& state) const {
  const size_t width = attention_.head_width();
  const auto averaged = static_cast<float>(attention_.average ? attention_.heads() : 1);
  for (size_t row = 0; row < targets.size(); ++row) {
    if (summation_.scales()) {
      const float scale = summation_.scale(targets[row], graph_.degree(targets[row]));
      set_scaled(state[row], state[row], scale, 0, format_.width);
    }
    for (size_t head = 0; head < attention_.heads(); ++head) {
      float* sum = state[row] + head * width;
      set_scaled(sum, sum, 1 / (softmaxes(state[row])[head].total * averaged), 0, width);
    }
  }
}

}  // namespace ginex::model
