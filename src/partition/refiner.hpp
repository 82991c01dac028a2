#pragma once

#include <span>
#include <vector>

#include "level.hpp"

namespace ginex {

/// Moves single nodes between parts wherever that lowers the cut plus a penalty on imbalance.
class Refiner {
 public:
  /// `part_of` has a part for each of the level's nodes, and is what changes. `edge_weight` is that
  /// of the stored graph.
  Refiner(const Level& level, std::span<Row> part_of, unsigned parts, double edge_weight);

  /// One sweep. With `strictness` 1, a part at twice its share of one constraint costs about as
  /// much as cutting all of a part's edges. With `heat`, moves that cost up to about that share of
  /// a node's edges happen by chance.
  void sweep(double strictness, double heat, Random& random);

  /// The cut and the penalty, in edges.
  double cost(double strictness);

 private:
  double penalty_change(Row part, const Load& load, double sign) const;
  void add_load(Row part, const Load& load, double sign);

  const Level& level_;
  std::span<Row> part_of_;
  double edges_per_part_;
  WeightTally tally_;
  std::vector<PerConstraint<double>> loads_;
  PerConstraint<double> fair_{};
};

}  // namespace ginex
