#include "ginex/partition/assignment.hpp"

#include "balance.hpp"
#include "methods.hpp"

namespace ginex {

PartitionMethod default_method(const DatasetInfo& info) {
  constexpr EdgeOffset kMostEdgesForMetis = 10'000'000;
  return info.edges <= kMostEdgesForMetis ? PartitionMethod::metis : PartitionMethod::stream;
}

MemoryNeed assignment_need(const DatasetInfo& info, PartitionMethod method) {
  const Bytes common =
      NodeWeights::memory_needed(info) + sizeof(Part) * Bytes{info.nodes} + Graph::kScanBytes;
  if (method == PartitionMethod::metis) {
    return {"METIS (--method stream needs less)", common + metis_memory(info)};
  }
  return {"the streaming partitioner", common + streaming_memory(info)};
}

Assignment assign_parts(const Graph& graph, const AssignmentOptions& options) {
  if (options.parts == 1) return Assignment(graph.nodes());
  return options.method == PartitionMethod::metis ? assign_with_metis(graph, options)
                                                  : assign_by_streaming(graph, options);
}

EdgeOffset cut_edges(const Graph& graph, std::span<const Part> assignment) {
  EdgeOffset cut = 0;
  scan_lists(graph, [&](Row target, std::span<const Row> sources) {
    for (const Row source : sources) cut += assignment[source] != assignment[target] ? 1 : 0;
  });
  return cut;
}

}  // namespace ginex
