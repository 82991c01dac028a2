#include "ginex/sample/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "ginex/base/random.hpp"
#include "ginex/storage/checksum.hpp"

namespace ginex {
namespace {

/// Where a keyed shuffle of `size` items sends `index`: a Feistel network, repeated until it lands
/// below `size`. Any batch's seeds can so be found without shuffling the rest.
std::uint64_t shuffled(std::uint64_t index, std::uint64_t size, RandomKey key) {
  constexpr std::uint64_t kRounds = 6;
  const unsigned half = std::max(4U, static_cast<unsigned>(std::bit_width(size - 1) + 1) / 2);
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  do {
    for (std::uint64_t round = 0; round < kRounds; ++round) {
      const std::uint64_t low = index & mask;
      index = (low << half) | ((index >> half) ^ (key.with(low * kRounds + round).bits() & mask));
    }
  } while (index >= size);
  return index;
}

/// Drops the rows that belong to other ranks' parts, and returns the most seeds that any rank has.
std::uint64_t keep_share(std::vector<Row>& rows, const RankShare& share) {
  if (!share.follows_parts()) return divide_up(rows.size(), share.ranks);
  const auto part_of = [&](Row row) {
    return std::ranges::upper_bound(share.part_ends, row) - share.part_ends.begin();
  };
  std::vector<std::uint64_t> counts(share.ranks);
  for (const Row row : rows) ++counts[part_of(row)];
  std::erase_if(rows, [&](Row row) { return part_of(row) != share.rank; });
  return std::ranges::max(counts);
}

}  // namespace

Schedule::Schedule(const ScheduleOptions& options, std::vector<Row> train, std::vector<Row> valid)
    : options_(options),
      train_(std::move(train)),
      valid_(std::move(valid)),
      most_train_(keep_share(train_, options.share)),
      most_valid_(keep_share(valid_, options.share)) {}

Schedule Schedule::scoring(std::uint64_t seed, std::uint32_t batch_size, std::vector<Row> rows,
                           RankShare share) {
  return {{.seed = seed, .batch_size = batch_size, .share = std::move(share)}, {}, std::move(rows)};
}

std::span<const Row> Schedule::rows(Purpose purpose) const {
  return purpose == Purpose::train ? train_ : valid_;
}

std::uint32_t Schedule::uncapped_steps(Purpose purpose) const {
  const std::uint64_t most = purpose == Purpose::train ? most_train_ : most_valid_;
  return static_cast<std::uint32_t>(divide_up(most, options_.batch_size));
}

std::uint32_t Schedule::batches(Purpose purpose) const {
  const std::uint32_t all = uncapped_steps(purpose);
  return purpose == Purpose::train ? std::min(all, options_.max_batches.value_or(all)) : all;
}

bool Schedule::validates_after(std::uint32_t epoch) const {
  return options_.eval_every > 0 && batches(Purpose::score) > 0 &&
         (epoch % options_.eval_every == 0 || epoch == options_.epochs);
}

std::uint64_t Schedule::epoch_start(std::uint32_t epoch) const {
  const std::uint64_t before = epoch - 1;
  std::uint64_t validations = 0;
  if (options_.eval_every > 0) {
    validations = before == options_.epochs ? divide_up(before, options_.eval_every)
                                            : before / options_.eval_every;
  }
  return before * batches(Purpose::train) + validations * batches(Purpose::score);
}

BatchDescriptor Schedule::at(std::uint64_t position) const {
  const auto epochs = std::views::iota(1U, options_.epochs + 1);
  const std::uint32_t epoch = *std::ranges::partition_point(
      epochs, [&](std::uint32_t candidate) { return epoch_start(candidate + 1) <= position; });
  const auto index = static_cast<std::uint32_t>(position - epoch_start(epoch));
  const std::uint32_t steps = batches(Purpose::train);
  // Validation does not move the later phases, so it has no effect on training. Scored batches all
  // have one phase, so a node's sums do not depend on the batch that it is in.
  return {.purpose = index < steps ? Purpose::train : Purpose::score,
          .epoch = epoch,
          .part = options_.share.rank,
          .index = index < steps ? index : index - steps,
          .phase = index < steps ? ((epoch - 1) * steps + index) % kPhases : 0};
}

std::pair<std::uint64_t, std::uint64_t> Schedule::stretch_of(const BatchDescriptor& batch) const {
  const RankShare& share = options_.share;
  const std::uint64_t size = rows(batch.purpose).size();
  if (share.ranks == 1) {
    const std::uint64_t first = std::uint64_t{batch.index} * options_.batch_size;
    return {first, std::min(first + options_.batch_size, size)};
  }
  const std::uint64_t takers = share.follows_parts() ? 1 : share.ranks;
  const std::uint64_t taker = share.rank % takers;
  const std::uint64_t steps = uncapped_steps(batch.purpose);
  // Scored rows stay in order from rank to rank.
  const std::uint64_t stretch =
      batch.purpose == Purpose::train ? takers * batch.index + taker : taker * steps + batch.index;
  return {size * stretch / (takers * steps), size * (stretch + 1) / (takers * steps)};
}

std::vector<Row> Schedule::seeds(const BatchDescriptor& batch) const {
  const std::span<const Row> all = rows(batch.purpose);
  const auto [first, end] = stretch_of(batch);
  const RandomKey key = RandomKey(options_.seed).with("shuffle").with(batch.epoch);
  std::vector<Row> seeds(end - first);
  for (std::uint64_t index = first; Row& seed : seeds) {
    seed = all[batch.purpose == Purpose::train ? shuffled(index, all.size(), key) : index];
    ++index;
  }
  return seeds;
}

std::string Schedule::fingerprint(Purpose purpose) const {
  Checksum checksum;
  checksum.add(fmt::format("{} {} ", options_.seed, options_.batch_size));
  if (const RankShare& share = options_.share; share.ranks > 1) {
    checksum.add(fmt::format("{} {} {} ", share.rank, share.ranks, uncapped_steps(purpose)));
  }
  checksum.add(std::as_bytes(rows(purpose)));
  return format_checksum(checksum.value());
}

}  // namespace ginex
