#pragma once

#include <optional>

#include "import.hpp"
#include "labels.hpp"
#include "layouts/raw_graph.hpp"
#include "nodes/node_table.hpp"
#include "nodes/row_positions.hpp"

namespace ginex {

using SplitSets = std::array<RowSet, 3>;

/// The splits that the columns of `table` give, or else the graph's files or its layout. `table` is
/// null if no column has that role. Empty if none are given.
std::optional<SplitSets> given_splits(Import& import, const RawGraph& graph, const NodeTable* table,
                                      const Nodes& nodes, RowPositions& positions);

/// `labels` is null for a graph without any, all of whose nodes may then be seeds.
SplitSets drawn_splits(Import& import, const Nodes& nodes, const StoredLabels* labels);

/// Leaves out what is unlabelled, and warns of what else looks wrong.
void check_splits(Import& import, const StoredLabels* labels, SplitSets& splits);

inline SplitSets empty_splits(Row count) { return {RowSet(count), RowSet(count), RowSet(count)}; }

/// Whether the column is a mask rather than ids. One of another length is an InputError.
bool is_mask(const RawTable& table, std::size_t column, std::uint64_t nodes);

/// Adds to `members` the nodes of a table of ids or of a mask. Returns how many it named again.
std::uint64_t read_split(Import& import, const RawTable& table, const Nodes& nodes,
                         RowPositions& positions, RowSet& members);

/// Each column with the role `split` says train, valid or test, or is the mask that its name says.
void read_split_columns(const NodeTable& table, SplitSets& splits);

}  // namespace ginex
