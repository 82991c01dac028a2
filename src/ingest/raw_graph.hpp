#pragma once

#include <array>
#include <functional>
#include <optional>

#include "formats/input.hpp"
#include "formats/table.hpp"
#include "import.hpp"

namespace ginex {

/// Some tables are opened only once the nodes are known, which helps to tell a header from a row.
using TableOpener = std::function<TablePtr(const TableHints&)>;

using SplitOpeners = std::array<TableOpener, 3>;

inline bool has_any(const SplitOpeners& splits) { return splits[0] || splits[1] || splits[2]; }

/// The tables that make up a graph. Each may be absent.
struct RawGraph {
  TableOpener edges;
  TableOpener features;
  TableOpener labels;
  SplitOpeners splits;  ///< Indexed by Split.
  std::optional<std::uint64_t> node_count;
  bool both_ways = false;  ///< The edges are listed in one direction, and stand for both.
  std::optional<Task> task;
  Row labelled_rows = kMostNodes;
  bool splits_by_id = false;  ///< The first 60% of the labelled nodes train, and so on.
};

/// Recognises the layout of SOURCE, and lets the flags that name files replace its parts.
RawGraph locate_graph(Import& import);

/// Empty if the files follow no known layout.
std::optional<RawGraph> recognise_layout(Import& import, const std::string& name,
                                         const Bundle& files);

/// The splits among the files of a folder, a `.npz` or a torch-saved dict, found by their names.
SplitOpeners find_splits(const std::string& name, const Bundle& files);

TableOpener opener_of(Input input);

}  // namespace ginex
