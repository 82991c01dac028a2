#include "synthetic_graph.hpp"

#include <algorithm>
#include <cmath>

namespace ginex {
namespace {

/// A node's expected degree falls as its rank to the power of minus this.
constexpr double kSkew = 0.55;
constexpr double kWithinCommunity = 0.8;
constexpr double kWithinRegion = 0.99;
constexpr std::uint64_t kCommunityNodes = 8000;

/// The distance of a class's centre from the origin, under noise of variance 1 in each feature. One
/// node's features say little of its class, and its neighbourhood's say much.
constexpr double kSignal = 1.5;

constexpr double kEdgesPerTile = 250'000;
constexpr std::size_t kPopularitySteps = 4096;

std::uint64_t pairs_among(std::uint64_t nodes) { return nodes * (nodes - 1) / 2; }

Row community_count(const SyntheticGraph::Size& size) {
  const std::uint64_t least = std::uint64_t{size.classes} * size.regions;
  return static_cast<Row>(least * std::max<std::uint64_t>(1, size.nodes / least / kCommunityNodes));
}

/// Sorts values below `bound` and moves repeats to the nearest free ones.
void make_distinct(std::span<Row> values, Row bound) {
  std::ranges::sort(values);
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (at > 0) values[at] = std::max(values[at], values[at - 1] + 1);
    values[at] = std::min(values[at], static_cast<Row>(bound - (values.size() - at)));
  }
}

}  // namespace

SyntheticGraph::SyntheticGraph(Size size, RandomKey key)
    : size_(size),
      key_(key),
      communities_(community_count(size)),
      tile_ranks_(static_cast<Row>(std::clamp(
          kEdgesPerTile * size.nodes / static_cast<double>(size.edges + 1), 16.0, 65536.0))),
      ids_(size.nodes, key.with("ids")),
      seeds_(static_cast<Row>(divide_up(size.nodes, size.regions)), key.with("splits")) {
  for (std::size_t step = 0; step <= kPopularitySteps; ++step) {
    popularity_.push_back(std::pow(static_cast<double>(step) / kPopularitySteps, 1 / (1 - kSkew)));
  }
}

std::uint64_t SyntheticGraph::edges_before(std::uint64_t rank) const {
  if (rank == size_.nodes) return size_.edges;
  const double share = std::pow(static_cast<double>(rank) / size_.nodes, 2 - 2 * kSkew);
  const auto edges = static_cast<std::uint64_t>(share * static_cast<double>(size_.edges));
  return std::min(edges, pairs_among(rank));
}

Row SyntheticGraph::popular_among(Row count, Random& random) const {
  const double place = random.unit() * kPopularitySteps;
  const auto step = static_cast<std::size_t>(place);
  const double rise = popularity_[step + 1] - popularity_[step];
  const double share = popularity_[step] + (place - static_cast<double>(step)) * rise;
  return std::min(count - 1, static_cast<Row>(share * count));
}

// Shares a tile's edges out by uneven weights. A node links only to earlier ones, so
// edges beyond their number go to the next node.
std::vector<Row> SyntheticGraph::link_counts(Row first, Row end, Random& random) const {
  const std::uint64_t total = edges_before(end) - edges_before(first);
  std::vector<double> weight_so_far(end - first);
  double weight = 0;
  for (double& sum : weight_so_far) sum = weight += 0.1 - std::log1p(-random.unit());

  std::vector<Row> counts;
  std::uint64_t given = 0;
  for (Row rank = first; rank < end; ++rank) {
    const double share = weight_so_far[rank - first] / weight;
    const std::uint64_t room_after = pairs_among(end) - pairs_among(rank + std::uint64_t{1});
    const std::uint64_t due =
        std::max(static_cast<std::uint64_t>(share * static_cast<double>(total)),
                 total - std::min(total, room_after));
    counts.push_back(static_cast<Row>(std::min<std::uint64_t>(due - std::min(due, given), rank)));
    given += counts.back();
  }
  return counts;
}

void SyntheticGraph::draw_links(Row rank, std::span<Row> links, Random& random) const {
  for (Row& link : links) {
    const double reach = random.unit();
    Row groups = reach < kWithinCommunity ? communities_ : 1;
    if (groups == 1 && reach < kWithinRegion) groups = size_.regions;
    if (rank < groups) groups = 1;
    link = popular_among(rank / groups, random) * groups + rank % groups;
  }
  make_distinct(links, rank);
}

SyntheticGraph::EdgeTile SyntheticGraph::edge_tile(std::size_t tile) const {
  const auto first = static_cast<Row>(tile * tile_ranks_);
  const Row end = first + std::min(tile_ranks_, size_.nodes - first);
  Random random(key_.with("edges").with(tile));
  const std::vector<Row> counts = link_counts(first, end, random);

  EdgeTile edges{.first = edges_before(first)};
  std::vector<Row> links;
  for (Row rank = first; rank < end; ++rank) {
    links.resize(counts[rank - first]);
    draw_links(rank, links, random);
    const Row node = ids_.forward(rank);
    for (const Row link : links) {
      const std::array ends = {node, ids_.forward(link)};
      const std::uint64_t flip = random.next() & 1U;
      edges.sources.push_back(ends[flip]);
      edges.targets.push_back(ends[1 - flip]);
    }
  }
  return edges;
}

std::uint32_t SyntheticGraph::class_of(Row node) const {
  return ids_.backward(node) / size_.regions % size_.classes;
}

// A centre is a corner of a cube, given by one bit for each feature. The noise is the sum of two
// random bytes, which is near enough to normal and far cheaper.
void SyntheticGraph::features_of(Row node, std::span<float> values) const {
  constexpr float kByteSumDeviation = 104.5F;
  const auto signal = static_cast<float>(kSignal / std::sqrt(size_.width));
  const std::array offsets = {-signal - 255 / kByteSumDeviation, signal - 255 / kByteSumDeviation};
  Random centre(key_.with(1).with(class_of(node)));
  Random noise(key_.with(2).with(node));
  std::uint64_t corner = 0;
  std::uint64_t bytes = 0;
  for (std::size_t column = 0; column < values.size(); ++column, corner >>= 1U, bytes >>= 16U) {
    if (column % 64 == 0) corner = centre.next();
    if (column % 4 == 0) bytes = noise.next();
    const auto sum = static_cast<int>((bytes & 0xffU) + ((bytes >> 8U) & 0xffU));
    values[column] = static_cast<float>(sum) * (1 / kByteSumDeviation) + offsets[corner & 1U];
  }
}

}  // namespace ginex
