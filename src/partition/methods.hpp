#pragma once

#include <algorithm>

#include "ginex/partition/assignment.hpp"

// The partitioners behind `assign_parts`. Each is given two parts or more.

namespace ginex {

bool has_metis();
Bytes metis_memory(const DatasetInfo& info);
Assignment assign_with_metis(const Graph& graph, const AssignmentOptions& options);

Bytes streaming_memory(const DatasetInfo& info);
Assignment assign_by_streaming(const Graph& graph, const AssignmentOptions& options);

/// Moves single nodes until the parts are about even, wherever that cuts least.
void even_out(const Graph& graph, const AssignmentOptions& options, Assignment& assignment);

/// Calls `visit(target, sources)` for the lists in order. A list may come in several pieces, and an
/// empty one is passed over.
template <class Visitor>
void scan_lists(const Graph& graph, const Visitor& visit) {
  graph.scan([&](const EdgeRun& run) {
    const EdgeOffset run_end = run.first + run.sources.size();
    for (Row target = graph.target_of(run.first); graph.first_edge(target) < run_end; ++target) {
      const EdgeOffset first = std::max(graph.first_edge(target), run.first);
      const EdgeOffset end = std::min(graph.first_edge(target + 1), run_end);
      if (first < end) visit(target, run.sources.subspan(first - run.first, end - first));
    }
  });
}

}  // namespace ginex
