#pragma once

#include <functional>
#include <memory>
#include <span>

#include "balance.hpp"
#include "ginex/base/random.hpp"

namespace ginex {

/// A node's weights, in units of a part's fair share of each.
using Load = PerConstraint<float>;

/// The weight of one node's edges to each label that its neighbours carry.
class WeightTally {
 public:
  explicit WeightTally(Row labels) : weights_(labels), seen_(std::size_t{labels} + 1) {}

  /// `weight` is above 0.
  void add(Row label, float weight) {
    seen_[count_] = label;
    count_ += weights_[label] == 0 ? 1 : 0;
    weights_[label] += weight;
  }

  std::span<const Row> labels() const { return {seen_.data(), count_}; }
  float weight(Row label) const { return weights_[label]; }

  void clear() {
    for (const Row label : labels()) weights_[label] = 0;
    count_ = 0;
  }

 private:
  Buffer<float> weights_;
  Buffer<Row> seen_;
  std::size_t count_ = 0;
};

/// The stored graph, or a smaller one whose nodes stand for clusters of its nodes.
class Level {
 public:
  virtual ~Level() = default;

  virtual Row nodes() const = 0;
  virtual EdgeOffset edges() const = 0;
  virtual double edge_weight() const = 0;  ///< Of all its edges.
  virtual bool is_symmetric() const = 0;
  virtual Load load(Row node) const = 0;

  /// Calls `visit` for each node in turn, with `tally` holding its neighbours' labels. `visit` may
  /// change labels, and later nodes see that.
  virtual void sweep(std::span<const Row> labels, WeightTally& tally,
                     const std::function<void(Row)>& visit) const = 0;
};

/// Reads its lists from the SSD in each sweep. The graph must outlive it.
std::unique_ptr<Level> stored_level(const Graph& graph, unsigned parts);

struct Clusters {
  Buffer<Row> of_node;
  Row count = 0;
};

/// What `contract` keeps for each cluster and each edge, and what it takes besides while it runs.
inline constexpr Bytes kLevelBytesPerNode = sizeof(Load) + sizeof(EdgeOffset);
inline constexpr Bytes kLevelBytesPerEdge = sizeof(Row) + sizeof(float);
inline constexpr Bytes kContractionBytesPerEdge = 2 * sizeof(Row) + sizeof(float);

/// The graph of the clusters, in memory. Where it could have more than `most_edges`, it holds a
/// sample of them, weighted to stand for all.
std::unique_ptr<Level> contract(const Level& level, const Clusters& clusters, EdgeOffset most_edges,
                                RandomKey key);

}  // namespace ginex
