#pragma once

#include <array>

#include "import.hpp"
#include "layouts/raw_graph.hpp"
#include "nodes/nodes.hpp"

namespace ginex {

struct EdgeTable {
  TablePtr table;
  Selection ends;  ///< The source's column and the target's.
  bool undirected = false;
  std::optional<std::size_t> time;
  std::optional<std::size_t> weight;
  std::optional<std::size_t> split;
  std::vector<std::size_t> features;
  std::optional<char> decimal_mark;  ///< Empty if neither a flag nor the first rows show it.

  /// A weight or a feature. One whose value hangs on a mark that is not known is an InputError.
  std::optional<double> number(const TableBatch& batch, const Cells& cells, std::size_t row) const;
};

/// The nodes of the source's type and of the target's. Null where only the edges tell them.
using EndNodes = std::array<const Nodes*, 2>;

/// By its name, or since its first cells are dates.
bool may_hold_times(const RawTable& table, std::size_t column);

EdgeTable open_edges(Import& import, const RawGraph& graph, EndNodes nodes);

/// The names of the source's column and the target's.
using EndColumns = std::array<std::string, 2>;

/// Opens a further file of pairs. Its ends are in `known`, if it has those columns, and otherwise
/// are found in the usual way. It needs the import's time column, and with `is_stored` its weights
/// and features too.
EdgeTable open_pairs(Import& import, const TableOpener& opener, const EndColumns& known,
                     EndNodes nodes, bool is_stored);

}  // namespace ginex
