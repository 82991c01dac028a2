#include "ginex/sample/block.hpp"

#include <algorithm>
#include <functional>

namespace ginex {

void BatchShape::widen(const BatchShape& other) {
  targets.resize(std::max(targets.size(), other.targets.size()));
  edges.resize(targets.size());
  for (std::size_t layer = 0; layer < other.targets.size(); ++layer) {
    targets[layer] = std::max(targets[layer], other.targets[layer]);
    edges[layer] = std::max(edges[layer], other.edges[layer]);
  }
  rows = std::max(rows, other.rows);
}

bool BatchShape::covers(const BatchShape& other) const {
  return rows >= other.rows && std::ranges::equal(targets, other.targets, std::greater_equal()) &&
         std::ranges::equal(edges, other.edges, std::greater_equal());
}

BatchShape SampledBatch::shape() const {
  BatchShape shape{.targets = {nodes.size()},
                   .edges = {input.uses.size() - nodes.size()},
                   .rows = input.rows.size()};
  for (const Block& block : blocks) {
    shape.targets.push_back(block.target_count());
    shape.edges.push_back(block.sources.size());
  }
  return shape;
}

}  // namespace ginex
