#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "ginex/sample/graph.hpp"
#include "layer.hpp"

namespace ginex::model {

/// The weights of an aggregation other than attention, split so that rows can be added as they pass
/// with nothing looked up about their targets:
///
///     result(t) = scale(t) * (own(t) * x(t) + the sum over t's edges from s of edge(s, t) * x(s))
///
/// `drawn` is how many neighbours the target drew.
class Summation {
 public:
  Summation(Aggregation aggregation, const Graph& graph)
      : symmetric_(aggregation == Aggregation::symmetric),
        mean_(aggregation == Aggregation::mean),
        graph_(&graph) {}

  /// If not, `own` is 0.
  bool adds_own() const { return !mean_; }

  /// If not, `scale` is 1.
  bool scales() const { return mean_ || symmetric_; }

  /// `target` is read only if the source has a self-loop, which `own` stands in for.
  float edge(Row source, const Row& target) const {
    if (!symmetric_) return 1;
    return graph_->has_self_loop(source) && source == target ? 0 : inverse_root_degree(source);
  }

  float own(Row target, std::uint32_t drawn) const {
    if (!symmetric_) return mean_ ? 0 : 1;
    return inverse_root_degree(target) / shortfall(target, drawn);
  }

  float scale(Row target, std::uint32_t drawn) const {
    if (symmetric_) return inverse_root_degree(target) * shortfall(target, drawn);
    return mean_ ? 1 / static_cast<float>(std::max(drawn, 1U)) : 1;
  }

  /// For one of `source`'s entries in `edges.uses`. `nodes` are the batch's.
  float use(const InputBlock& edges, std::span<const Row> nodes, Row source,
            std::uint32_t use) const {
    if (!symmetric_) return use >= kOwnRow && mean_ ? 0 : 1;
    return use < kOwnRow ? edge(source, nodes[use]) : own(source, edges.drawn[use - kOwnRow]);
  }

 private:
  float inverse_root_degree(Row node) const {
    const float added_loop = graph_->has_self_loop(node) ? 0 : 1;
    return 1 / std::sqrt(static_cast<float>(graph_->degree(node)) + added_loop);
  }

  float shortfall(Row node, std::uint32_t drawn) const {
    return drawn == 0 ? 1 : static_cast<float>(graph_->degree(node)) / static_cast<float>(drawn);
  }

  bool symmetric_;
  bool mean_;
  const Graph* graph_;
};

}  // namespace ginex::model
