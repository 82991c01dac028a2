#include <fcntl.h>
#include <metis.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "balance.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/interrupt.hpp"
#include "ginex/base/random.hpp"
#include "ginex/base/size.hpp"
#include "methods.hpp"

namespace ginex {
namespace {

constexpr std::uint64_t kLargestIndex = std::numeric_limits<idx_t>::max();

/// The graph as METIS wants it: each edge both ways and once, and no self-loops.
struct SymmetricGraph {
  std::vector<idx_t> offsets;
  std::vector<idx_t> neighbors;
};

EdgeOffset symmetric_edges(const DatasetInfo& info) {
  return info.undirected() ? info.edges() : 2 * info.edges();
}

SymmetricGraph symmetric_copy(const Graph& graph) {
  const bool mirror = !graph.dataset().info().undirected();
  const auto for_each_edge = [&](const auto& visit) {
    scan_lists(graph, [&](Row target, std::span<const Row> sources) {
      for (const Row source : sources) {
        if (source == target) continue;
        visit(target, source);
        if (mirror) visit(source, target);
      }
    });
  };
  std::vector<idx_t> next(std::size_t{graph.nodes()} + 1);
  for_each_edge([&](Row from, Row /*to*/) { ++next[from + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  SymmetricGraph copy{.offsets = {0}, .neighbors = std::vector<idx_t>(next.back() + 1)};
  for_each_edge([&](Row from, Row to) { copy.neighbors[next[from]++] = static_cast<idx_t>(to); });

  const auto start = copy.neighbors.begin();
  for (Row node = 0; node < graph.nodes(); ++node) {
    const auto first = start + (node == 0 ? 0 : next[node - 1]);
    std::sort(first, start + next[node]);
    const auto end = std::unique(first, start + next[node]);
    const idx_t kept = copy.offsets.back();
    if (start + kept != first) std::copy(first, end, start + kept);
    copy.offsets.push_back(kept + static_cast<idx_t>(end - first));
  }
  return copy;
}

/// Node after node. METIS empties whole parts when it tries to share out a constraint that has less
/// than one for each, so such a split counts among the other nodes, and such a sum is left out.
std::vector<idx_t> constraint_weights(const Graph& graph, unsigned parts) {
  constexpr std::size_t kOthers = 2;
  const NodeWeights weights(graph);
  const auto merged = [&](auto sums) {
    for (std::size_t split = 0; split < kOthers; ++split) {
      if (weights.totals()[split] < parts) sums[kOthers] += std::exchange(sums[split], 0);
    }
    return sums;
  };
  const PerConstraint<std::uint64_t> totals = merged(weights.totals());
  std::vector<idx_t> all;
  all.reserve(kConstraints * graph.nodes());
  for (Row node = 0; node < graph.nodes(); ++node) {
    for (std::size_t index = 0; const std::uint32_t weight : merged(weights.of(node))) {
      if (totals[index++] >= parts) all.push_back(static_cast<idx_t>(weight));
    }
  }
  return all;
}

/// METIS prints its complaints to standard output, which is for the command's result.
class DiscardedOutput {
 public:
  DiscardedOutput() {
    (void)std::fflush(stdout);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (saved_ >= 0) dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
  }

  ~DiscardedOutput() {
    (void)std::fflush(stdout);
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
  }

  DiscardedOutput(const DiscardedOutput&) = delete;
  DiscardedOutput& operator=(const DiscardedOutput&) = delete;

 private:
  int saved_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
};

}  // namespace

bool has_metis() { return true; }

Bytes metis_memory(const DatasetInfo& info) {
  if (std::max<std::uint64_t>(symmetric_edges(info), kConstraints * info.nodes()) >=
      kLargestIndex) {
    throw UsageError("METIS cannot index a graph of {} nodes and {} edges. Pass --method stream.",
                     format_count(info.nodes()), format_count(info.edges()));
  }
  // METIS keeps every coarser graph, and with skewed degrees their edges hardly become fewer.
  constexpr Bytes kBytesPerEdge = 120;
  constexpr Bytes kBytesPerNode = 300;
  return kBytesPerEdge * symmetric_edges(info) + kBytesPerNode * info.nodes();
}

Assignment assign_with_metis(const Graph& graph, const AssignmentOptions& options) {
  SymmetricGraph edges = symmetric_copy(graph);
  std::vector<idx_t> weights = constraint_weights(graph, options.parts);
  std::array<idx_t, METIS_NOPTIONS> settings{};
  METIS_SetDefaultOptions(settings.data());
  settings[METIS_OPTION_SEED] = static_cast<idx_t>(RandomKey(options.seed).bits() % kLargestIndex);

  auto nodes = static_cast<idx_t>(graph.nodes());
  auto constraints = static_cast<idx_t>(weights.size() / graph.nodes());
  auto parts = static_cast<idx_t>(options.parts);
  idx_t cut = 0;
  std::vector<idx_t> found(graph.nodes());
  const DiscardedOutput quiet;
  const int status = METIS_PartGraphKway(
      &nodes, &constraints, edges.offsets.data(), edges.neighbors.data(), weights.data(), nullptr,
      nullptr, &parts, nullptr, nullptr, settings.data(), &cut, found.data());
  throw_if_interrupted();
  if (status != METIS_OK) {
    throw RunError("METIS failed with status {}. Pass --method stream.", status);
  }
  Assignment assignment(graph.nodes());
  std::ranges::transform(found, assignment.begin(),
                         [](idx_t part) { return static_cast<Part>(part); });
  return assignment;
}

}  // namespace ginex
