#include "ginex/sample/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace ginex {

Schedule::Schedule(const ScheduleOptions& options, std::shared_ptr<const Examples> train,
                   Seeds valid)
    : options_(options),
      examples_{std::move(train), std::make_shared<NodeExamples>(std::move(valid), options.share)} {
}

Schedule::Schedule(const ScheduleOptions& options, std::vector<Row> train, std::vector<Row> valid)
    : Schedule(options, std::make_shared<NodeExamples>(Seeds{std::move(train)}, options.share),
               Seeds{std::move(valid)}) {}

Schedule Schedule::scoring(std::uint64_t seed, std::uint32_t batch_size, Seeds seeds,
                           RankShare share) {
  auto none = std::make_shared<NodeExamples>(Seeds{}, share);
  return {{.seed = seed, .batch_size = batch_size, .share = std::move(share)},
          std::move(none),
          std::move(seeds)};
}

std::uint64_t Schedule::most_seeds(Purpose purpose) const {
  const Examples& all = examples(purpose);
  return all.most_seeds(std::min<std::uint64_t>(all.size(), options_.batch_size));
}

std::uint32_t Schedule::uncapped_steps(Purpose purpose) const {
  const Examples& all = examples(purpose);
  const std::uint64_t most =
      all.most_of_any_rank().value_or(divide_up(all.size(), options_.share.ranks));
  return static_cast<std::uint32_t>(divide_up(most, options_.batch_size));
}

std::uint32_t Schedule::batches(Purpose purpose) const {
  const std::uint32_t all = uncapped_steps(purpose);
  return purpose == Purpose::train ? std::min(all, options_.max_batches.value_or(all)) : all;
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
  // Each rank starts in the next rank's part. So ranks that are in step ask different owners, and
  // each has remote rows behind it before many batches have joined its sweep.
  const std::uint32_t first_phase = (options_.share.rank + 1) * kPhases / options_.share.ranks;
  const std::uint32_t phase = (first_phase + (epoch - 1) * steps + index) % kPhases;
  // Validation does not move the later phases, so it has no effect on training. Scored batches all
  // have one phase, so a node's sums do not depend on the batch that it is in.
  return {.purpose = index < steps ? Purpose::train : Purpose::score,
          .epoch = epoch,
          .part = options_.share.rank,
          .index = index < steps ? index : index - steps,
          .phase = index < steps && options_.rotates ? phase : 0};
}

std::pair<std::uint64_t, std::uint64_t> Schedule::stretch_of(const BatchDescriptor& batch) const {
  const RankShare& share = options_.share;
  const std::uint64_t size = examples(batch.purpose).size();
  if (share.ranks == 1) {
    const std::uint64_t first = std::uint64_t{batch.index} * options_.batch_size;
    return {first, std::min(first + options_.batch_size, size)};
  }
  const std::uint64_t takers = examples(batch.purpose).most_of_any_rank() ? 1 : share.ranks;
  const std::uint64_t taker = share.rank % takers;
  const std::uint64_t steps = uncapped_steps(batch.purpose);
  // Scored rows stay in order from rank to rank.
  const std::uint64_t stretch =
      batch.purpose == Purpose::train ? takers * batch.index + taker : taker * steps + batch.index;
  return {size * stretch / (takers * steps), size * (stretch + 1) / (takers * steps)};
}

Seeds Schedule::seeds(const BatchDescriptor& batch) const {
  const auto [first, end] = stretch_of(batch);
  return examples(batch.purpose).seeds(batch, first, end, options_.seed);
}

std::string Schedule::fingerprint(Purpose purpose) const {
  Checksum checksum;
  checksum.add(fmt::format("{} {} ", options_.seed, options_.batch_size));
  if (const RankShare& share = options_.share; share.ranks > 1) {
    checksum.add(fmt::format("{} {} {} ", share.rank, share.ranks, uncapped_steps(purpose)));
  }
  examples(purpose).add_to(checksum);
  return format_checksum(checksum.value());
}

}  // namespace ginex
