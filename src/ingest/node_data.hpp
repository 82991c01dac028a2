#pragma once

#include <memory>

#include "labels.hpp"
#include "node_table.hpp"
#include "raw_graph.hpp"
#include "splits.hpp"

namespace ginex {

/// A graph's tables of nodes, and which columns hold the labels and the splits. The labels may be
/// in the features' table.
struct NodeData {
  std::unique_ptr<NodeTable> features;
  std::unique_ptr<NodeTable> labels;
  LabelSource label_source;
  SplitColumn split_column;

  /// Matches each table's rows to the nodes.
  void match(Import& import, const Nodes& nodes) const;
};

/// Opens and profiles the tables.
NodeData open_node_data(Import& import, const RawGraph& graph);

}  // namespace ginex
