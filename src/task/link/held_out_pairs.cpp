#include "held_out_pairs.hpp"

#include <algorithm>

#include "ginex/base/random.hpp"
#include "ginex/sample/type_index.hpp"
#include "ginex/task/stored_pairs.hpp"
#include "ginex/task/task.hpp"
#include "negative_targets.hpp"

namespace ginex {
namespace {

constexpr std::uint64_t kValidatedPairs = 100'000;
constexpr std::uint64_t kTestedPairs = 1'000'000;
constexpr std::uint64_t kCandidates = 2048;
constexpr int kTriesForAnother = 32;
constexpr std::uint64_t kPairsRead = 1U << 16U;

HeldOutPairs::Negatives negatives_in(const DatasetInfo& info, Split split) {
  using enum HeldOutPairs::Negatives;
  const LinkInfo& links = info.links.value();
  if (links.negatives.at(static_cast<std::size_t>(split)) == 0)
    return info.time ? drawn : candidates;
  return links.negatives_per_pair > 0 ? own : pool;
}

}  // namespace

HeldOutPairs::HeldOutPairs(const Dataset& dataset, Split split, Metric metric,
                           std::optional<std::uint32_t> most)
    : dataset_(&dataset),
      split_(split),
      metric_(metric),
      negatives_(negatives_in(dataset.info(), split)),
      all_(examples_in(dataset.info(), split)) {
  const bool is_benchmark = negatives_ == Negatives::own || negatives_ == Negatives::pool;
  const std::uint64_t tested = is_benchmark ? all_ : kTestedPairs;
  size_ = std::min(all_, most ? *most : split == Split::test ? tested : kValidatedPairs);
}

void HeldOutPairs::append(bool negatives, std::uint64_t first, std::uint64_t count,
                          TimedPairs& into) const {
  const std::vector<Pair> pairs = checked_pairs(
      *dataset_, negatives ? dataset_->negatives(split_) : dataset_->pairs(split_), first, count);
  into.pairs.insert(into.pairs.end(), pairs.begin(), pairs.end());
  if (!dataset_->info().time) return;
  into.times.resize(into.pairs.size());
  (negatives ? dataset_->negative_times(split_) : dataset_->split_times(split_))
      .read(first, std::span(into.times).last(count));
}

TimedPairs HeldOutPairs::positives() const {
  TimedPairs chosen;
  chosen.pairs.reserve(size_);
  chosen.times.reserve(dataset_->info().time ? size_ : 0);
  while (chosen.pairs.size() < size_) {
    const std::uint64_t first = place_of(chosen.pairs.size());
    TimedPairs piece;
    append(false, first, std::min(kPairsRead, all_ - first), piece);
    for (std::uint64_t at = 0; chosen.pairs.size() < size_ && at < piece.pairs.size();
         at = place_of(chosen.pairs.size()) - first) {
      chosen.pairs.push_back(piece.pairs[at]);
      if (!piece.times.empty()) chosen.times.push_back(piece.times[at]);
    }
  }
  return chosen;
}

std::uint64_t HeldOutPairs::negative_count() const {
  const LinkInfo& links = dataset_->info().links.value();
  if (negatives_ == Negatives::own) return size_ * links.negatives_per_pair;
  return negatives_ == Negatives::drawn ? size_
                                        : links.negatives.at(static_cast<std::size_t>(split_));
}

void HeldOutPairs::for_each_negative(std::size_t most,
                                     const std::function<void(const TimedPairs&)>& visit) const {
  const DatasetInfo& info = dataset_->info();
  if (negatives_ == Negatives::drawn) {
    TimedPairs pool = positives();
    const NegativeTargets targets(*dataset_);
    Random random(RandomKey(0).with("fixed negatives"));
    for (std::size_t at = 0; Pair& pair : pool.pairs) {
      const Row linked = pair.target;
      for (int tries = 0; pair.target == linked && tries < kTriesForAnother; ++tries)
        pair.target = targets.draw(random, pool.times[at]);
      ++at;
    }
    return visit(pool);
  }

  const std::uint64_t each =
      negatives_ == Negatives::own ? info.links.value().negatives_per_pair : most;
  TimedPairs piece;
  for (std::uint64_t done = 0; done < negative_count();) {
    const std::uint64_t count = std::min(each, negative_count() - done);
    append(true, negatives_ == Negatives::own ? place_of(done / each) * each : done, count, piece);
    done += count;
    if (piece.pairs.size() >= most || done == negative_count()) visit(std::exchange(piece, {}));
  }
}

std::vector<Row> HeldOutPairs::candidates() const {
  const std::vector<Segment> segments = dataset_->info().segments();
  const Row nodes = dataset_->info().node_types[relation().target_type].nodes;
  std::vector<Row> chosen(std::min<std::uint64_t>(nodes, kCandidates));
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    chosen[at] =
        row_in(segments, relation().target_type, static_cast<Row>(shuffled(at, nodes, 0, 0)));
  }
  return chosen;
}

std::uint64_t HeldOutPairs::most_seeds() const {
  const DatasetInfo& info = dataset_->info();
  if (size_ == 0) return 0;
  const std::uint64_t ends = 2 * (size_ + negative_count());
  if (info.time) return ends;
  const std::uint64_t others =
      ranks_all_targets(metric_) ? info.node_types[relation().target_type].nodes : kCandidates;
  return std::min<std::uint64_t>(ends + others, info.nodes());
}

Seeds HeldOutPairs::seeds() const {
  const DatasetInfo& info = dataset_->info();
  if (size_ == 0) return {};
  Seeds all;
  RowSet nodes(info.nodes());
  const auto add_ends = [&](const TimedPairs& some) {
    for (std::size_t at = 0; at < some.pairs.size(); ++at) {
      for (const Row end : {some.pairs[at].source, some.pairs[at].target}) {
        nodes.insert(end);
        if (!info.time) continue;
        all.nodes.push_back(end);
        all.times.push_back(some.times[at]);
      }
    }
  };
  add_ends(positives());
  for_each_negative(kPairsRead, add_ends);
  if (info.time) return distinct_seeds(all.nodes, all.times);

  if (negatives_ == Negatives::candidates) {
    for (const Row node : candidates()) nodes.insert(node);
  }
  for (const Segment& segment : info.segments()) {
    if (ranks_all_targets(metric_) && segment.type == relation().target_type)
      nodes.insert_range(segment.first, segment.end);
  }
  all.nodes.reserve(nodes.count());
  for_each_member(nodes, [&](Row node) { all.nodes.push_back(node); });
  return all;
}

}  // namespace ginex
