#include "ginex/partition/assignment.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "balance.hpp"
#include "methods.hpp"

namespace ginex {
namespace {

/// Whether no part has under half or over one and a half times its share of the training nodes, or
/// of the others, give or take a node. METIS reports success even when one part has them all.
bool is_even(const Graph& graph, unsigned parts, const Assignment& assignment) {
  const NodeWeights weights(graph);
  std::vector<std::array<double, 2>> counts(parts);
  std::array<double, 2> shares{};
  for (Row node = 0; node < graph.nodes(); ++node) {
    const std::uint32_t train = weights.of(node)[0];
    const std::size_t kind = train > 0 ? 1 : 0;
    counts[assignment[node]].at(kind) += std::max(train, 1U);
    shares.at(kind) += std::max(train, 1U);
  }
  for (double& share : shares) share /= parts;
  return std::ranges::all_of(counts, [&](const std::array<double, 2>& count) {
    return std::abs(count[0] - shares[0]) < shares[0] / 2 + 1 &&
           std::abs(count[1] - shares[1]) < shares[1] / 2 + 1;
  });
}

/// With only a few nodes for each part, a part can be about even and yet empty.
void fill_empty_parts(unsigned parts, Assignment& assignment) {
  std::vector<Row> sizes(parts);
  for (const Part part : assignment) ++sizes[part];
  for (auto empty = sizes.begin(); (empty = std::find(empty, sizes.end(), 0)) != sizes.end();
       ++empty) {
    const auto largest = std::ranges::max_element(sizes);
    *std::ranges::find(assignment, largest - sizes.begin()) =
        static_cast<Part>(empty - sizes.begin());
    --*largest;
    ++*empty;
  }
}

}  // namespace

PartitionMethod default_method(const DatasetInfo& info) {
  constexpr EdgeOffset kMostEdgesForMetis = 10'000'000;
  return has_metis() && info.edges() <= kMostEdgesForMetis ? PartitionMethod::metis
                                                           : PartitionMethod::stream;
}

MemoryNeed assignment_need(const DatasetInfo& info, PartitionMethod method) {
  const Bytes common =
      NodeWeights::memory_needed(info) + sizeof(Part) * Bytes{info.nodes()} + Graph::kScanBytes;
  if (method == PartitionMethod::metis) {
    return {"METIS (--method stream needs less)", common + metis_memory(info)};
  }
  return {"the streaming partitioner", common + streaming_memory(info)};
}

Assignment assign_parts(const Graph& graph, const AssignmentOptions& options) {
  if (options.parts == 1) return Assignment(graph.nodes());
  Assignment assignment = options.method == PartitionMethod::metis
                              ? assign_with_metis(graph, options)
                              : assign_by_streaming(graph, options);
  if (!is_even(graph, options.parts, assignment)) even_out(graph, options, assignment);
  fill_empty_parts(options.parts, assignment);
  return assignment;
}

EdgeOffset cut_edges(const Graph& graph, std::span<const Part> assignment) {
  EdgeOffset cut = 0;
  scan_lists(graph, [&](Row target, std::span<const Row> sources) {
    for (const Row source : sources) cut += assignment[source] != assignment[target] ? 1 : 0;
  });
  return cut;
}

}  // namespace ginex
