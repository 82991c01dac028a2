#include "refiner.hpp"

#include <algorithm>
#include <cmath>

namespace ginex {
namespace {

/// How far a part may be from its share before that costs anything.
constexpr double kTolerance = 0.025;

double penalty(double deviation) {
  const double excess = std::max(std::abs(deviation) - kTolerance, 0.0);
  return excess * excess;
}

}  // namespace

Refiner::Refiner(const Level& level, std::span<Row> part_of, unsigned parts, double edge_weight)
    : level_(level),
      part_of_(part_of),
      edges_per_part_(std::max(edge_weight, 1.0) / parts),
      tally_(parts),
      loads_(parts) {
  for (Row node = 0; node < level.nodes(); ++node) add_load(part_of[node], level.load(node), 1);
  for (const PerConstraint<double>& load : loads_) {
    for (std::size_t index = 0; index < kConstraints; ++index) fair_[index] += load[index] / parts;
  }
}

void Refiner::add_load(Row part, const Load& load, double sign) {
  for (std::size_t index = 0; index < kConstraints; ++index) {
    loads_[part][index] += sign * load[index];
  }
}

double Refiner::penalty_change(Row part, const Load& load, double sign) const {
  double change = 0;
  for (std::size_t index = 0; index < kConstraints; ++index) {
    const double deviation = loads_[part][index] - fair_[index];
    change += penalty(deviation + sign * load[index]) - penalty(deviation);
  }
  return change;
}

void Refiner::sweep(double strictness, double heat, Random& random) {
  const double price = strictness * edges_per_part_;
  level_.sweep(part_of_, tally_, [&](Row node) {
    const Row own = part_of_[node];
    const Load load = level_.load(node);
    const double leaving = tally_.weight(own) + price * penalty_change(own, load, -1);
    double least_cost = 0;
    if (heat > 0) {
      for (const Row part : tally_.labels()) least_cost += tally_.weight(part);
      least_cost *= -heat * std::log1p(-random.unit());
    }
    Row best = own;
    const auto consider = [&](Row part) {
      if (part == own) return;
      const double cost = leaving - tally_.weight(part) + price * penalty_change(part, load, 1);
      if (cost >= least_cost) return;
      least_cost = cost;
      best = part;
    };
    for (const Row part : tally_.labels()) consider(part);
    // A part that holds no neighbour may be the one that is short.
    consider(static_cast<Row>(random.below(loads_.size())));
    if (best == own) return;
    add_load(own, load, -1);
    add_load(best, load, 1);
    part_of_[node] = best;
  });
}

double Refiner::cost(double strictness) {
  double cost = 0;
  level_.sweep(part_of_, tally_, [&](Row node) {
    for (const Row part : tally_.labels()) {
      if (part != part_of_[node]) cost += tally_.weight(part) / 2;
    }
  });
  for (const PerConstraint<double>& load : loads_) {
    for (std::size_t index = 0; index < kConstraints; ++index) {
      cost += strictness * edges_per_part_ * penalty(load[index] - fair_[index]);
    }
  }
  return cost;
}

}  // namespace ginex
