#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ginex/sample/graph.hpp"

namespace ginex {

/// Training nodes, validation nodes, other nodes and the sum of degrees.
inline constexpr std::size_t kConstraints = 4;

template <class T>
using PerConstraint = std::array<T, kConstraints>;

/// What each node adds to the four sums that parts should have equal shares of.
class NodeWeights {
 public:
  /// The graph must outlive it.
  explicit NodeWeights(const Graph& graph);

  /// While it is being made.
  static Bytes memory_needed(const DatasetInfo& info);

  PerConstraint<std::uint32_t> of(Row node) const {
    const std::uint32_t train = train_.contains(node) ? 1 : 0;
    const std::uint32_t valid = train == 0 && valid_.contains(node) ? 1 : 0;
    return {train, valid, 1 - train - valid, graph_.degree(node)};
  }

  const PerConstraint<std::uint64_t>& totals() const { return totals_; }

 private:
  const Graph& graph_;
  RowSet train_;
  RowSet valid_;
  PerConstraint<std::uint64_t> totals_{};
};

}  // namespace ginex
