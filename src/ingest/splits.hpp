#pragma once

#include <optional>

#include "import.hpp"
#include "labels.hpp"
#include "node_table.hpp"
#include "raw_graph.hpp"

namespace ginex {

/// Knows "train", "training", "val", "valid", "validation" and "test", in any letter case.
std::optional<Split> split_named(std::string_view name);

struct SplitColumn {
  const NodeTable* table = nullptr;  ///< Null if there is no such column.
  std::size_t column = 0;
};

/// Writes the splits that the graph's files or the column give, or else draws them. `labels` is
/// null for a graph without any, all of whose nodes may then be seeds.
void write_splits(Import& import, const RawGraph& graph, SplitColumn column, const Nodes& nodes,
                  const StoredLabels* labels);

using SplitSets = std::array<RowSet, 3>;

/// Whether the column is a mask rather than ids. One of another length is an InputError.
bool is_mask(const Table& table, std::size_t column, std::uint64_t nodes);

/// Adds to `members` the nodes of a table of ids or of a mask. Returns how many it named again.
std::uint64_t read_split(const Table& table, std::optional<std::uint64_t> index, const Nodes& nodes,
                         RowSet& members);

void read_split_column(SplitColumn column, SplitSets& splits);

}  // namespace ginex
