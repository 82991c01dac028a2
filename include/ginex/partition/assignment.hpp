#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "ginex/base/memory_budget.hpp"
#include "ginex/sample/graph.hpp"

// The ways to give each node a part. None depends on the memory budget or the threads.

namespace ginex {

using Part = std::uint16_t;
inline constexpr unsigned kMostParts = 4096;

/// Each node's part, by row.
using Assignment = Buffer<Part>;

enum class PartitionMethod { metis, stream };
constexpr auto names_of(PartitionMethod /*tag*/) {
  return std::to_array<std::string_view>({"metis", "stream"});
}

/// METIS for a graph small enough that it needs a few GiB at most.
PartitionMethod default_method(const DatasetInfo& info);

struct AssignmentOptions {
  PartitionMethod method = PartitionMethod::stream;
  unsigned parts = 1;  ///< At most one for each node.
  std::uint64_t seed = 0;
};

/// What `assign_parts` takes, its result included. A graph too large for the method is a
/// UsageError.
MemoryNeed assignment_need(const DatasetInfo& info, PartitionMethod method);

/// Cuts few edges, and balances training nodes, validation nodes, other nodes and degree sums.
Assignment assign_parts(const Graph& graph, const AssignmentOptions& options);

/// Reads a part for each node, in the order of the user's nodes: a `.npy` array of integers, or
/// text with a number on each line. A fault is an InputError.
Assignment read_assignment(const std::filesystem::path& path, const Graph& graph, unsigned parts);

/// The stored edges whose ends lie in different parts.
EdgeOffset cut_edges(const Graph& graph, std::span<const Part> assignment);

}  // namespace ginex
