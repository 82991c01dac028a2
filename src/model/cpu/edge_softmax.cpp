#include "edge_softmax.hpp"

#include <cmath>
#include <limits>

#include "uses.hpp"

namespace ginex::model {
namespace {

using std::size_t;

constexpr size_t kTargetsPerTask = 8 * kTileRows;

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
  arrival_ends_ = tape.take<std::uint32_t>(targets);
  arrivals_ = tape.take<Arrival>(uses);
}

void EdgeSoftmax::sort_by_target() const {
  std::uint32_t start = 0;
  for (size_t target = 0; target < edges_.drawn.size(); ++target) {
    arrival_ends_[target] = start;
    start += edges_.drawn[target] + 1;
  }
  for_each_use(edges_, 0, edges_.rows.size(), [&](size_t source, size_t entry) {
    arrivals_[arrival_ends_[target_of(edges_.uses[entry])]++] = {static_cast<std::uint32_t>(source),
                                                                 static_cast<std::uint32_t>(entry)};
  });
}

std::span<const EdgeSoftmax::Arrival> EdgeSoftmax::arrivals(size_t target) const {
  return {arrivals_ + (target == 0 ? 0 : arrival_ends_[target - 1]),
          arrivals_ + arrival_ends_[target]};
}

void EdgeSoftmax::normalize(size_t target, size_t head) const {
  constexpr float kNever = -std::numeric_limits<float>::infinity();
  const Row node = tape_.sample().nodes[target];
  float highest = kNever;
  for (const auto [source, entry] : arrivals(target)) {
    // The target's own row stands in for a self-loop that was drawn.
    const bool drawn_loop = edges_.rows[source] == node && edges_.uses[entry] < kOwnRow;
    const float score = leaky_relu(source_scores_[source][head] + target_scores_[target][head]);
    shares_[entry][head] = drawn_loop ? kNever : score;
    highest = std::max(highest, shares_[entry][head]);
  }
  float total = 0;
  for (const Arrival arrival : arrivals(target)) {
    float& share = shares_[arrival.entry][head];
    share = std::exp(share - highest);
    total += share;
  }
  for (const Arrival arrival : arrivals(target)) shares_[arrival.entry][head] /= total;
}

void EdgeSoftmax::drop(size_t target) const {
  const Graph& graph = tape_.graph();
  const Row target_key = graph.key_of(tape_.sample().nodes[target]);
  for (const auto [source, entry] : arrivals(target)) {
    const std::uint64_t key =
        dropout_.drops() ? dropout_.edge_key(graph.key_of(edges_.rows[source]), target_key) : 0;
    for (std::uint32_t head = 0; head < weights_.columns; ++head) {
      weights_[entry][head] = shares_[entry][head] * dropout_.factor(key, head) * head_share_;
    }
  }
}

void EdgeSoftmax::forward() const {
  tape_.once([&] { sort_by_target(); });
  const auto weigh = [&](size_t first, size_t count) {
    for (size_t target = first; target < first + count; ++target) {
      for (size_t head = 0; head < weights_.columns; ++head) normalize(target, head);
      drop(target);
    }
  };
  tape_.tiles(target_scores_.rows, weigh, kTargetsPerTask);
}

float EdgeSoftmax::edge_backward(size_t source, size_t entry, size_t head, float product) const {
  const size_t target = target_of(edges_.uses[entry]);
  const bool positive = source_scores_[source][head] + target_scores_[target][head] > 0;
  float& share = shares_[entry][head];
  share = (weights_[entry][head] * product - share * target_products_[target][head]) *
          (positive ? 1 : kAttentionSlope);
  return share;
}

void EdgeSoftmax::targets_backward() const {
  const auto collect = [&](size_t first, size_t count) {
    clear(target_scores_.slice_rows(first, count));
    for (size_t target = first; target < first + count; ++target) {
      for (const Arrival arrival : arrivals(target)) {
        for (size_t head = 0; head < shares_.columns; ++head) {
          target_scores_[target][head] += shares_[arrival.entry][head];
        }
      }
    }
  };
  tape_.tiles(target_scores_.rows, collect, kTargetsPerTask);
}

}  // namespace ginex::model
