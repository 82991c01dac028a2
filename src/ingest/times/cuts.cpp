#include "times/cuts.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <ranges>

#include "ginex/base/error.hpp"
#include "ginex/dataset/times.hpp"

namespace ginex {
namespace {

constexpr Shares kSharesByTime = {0.7, 0.15, 0.15};

Bytes memory_for_cuts(const Import& import) {
  return import.budget.without({{"finding the splits", ExternalSort::kLeastMemory}}).free() +
         ExternalSort::kLeastMemory;
}

Cuts stated_cuts(const std::string& list, const TimeInfo& info) {
  const std::vector<std::string> items = list_items(list);
  Cuts cuts;
  try {
    if (items.size() == 2) cuts = {parse_time(items[0], info), parse_time(items[1], info)};
  } catch (const UsageError& fault) {
    throw UsageError("--split-times: {}", fault.what());
  }
  if (items.size() == 2 && cuts.valid <= cuts.test) return cuts;
  throw UsageError(
      R"(--split-times is "{}". Give the time at which validation begins, a comma, and the later one at which the test does.)",
      list);
}

}  // namespace

CutFinder::CutFinder(const Import& import, bool keeps_repeats)
    : import_(&import),
      sort_(import, memory_for_cuts(import), "the splits", {.keeps_repeats = keeps_repeats}) {}

Cuts CutFinder::finish(const Shares& shares) {
  using Key = ExternalSort::Key;
  const File sorted = File::scratch(import_->disk_scratch());
  std::uint64_t count = 0;
  sort_.finish([&](std::span<const Key> keys) {
    sorted.write(count * sizeof(Key), std::as_bytes(keys));
    count += keys.size();
  });
  const auto value_at = [&](std::uint64_t place) {
    Key key = ordered_key(kAfterAll);
    if (place < count) sorted.read(place * sizeof(Key), std::as_writable_bytes(std::span(&key, 1)));
    return time_of_key(key);
  };
  const auto places = std::views::iota(std::uint64_t{0}, count);
  std::uint64_t start = 0;
  // Equal times stay in one split. The cut moves to the nearer end of their run, unless that would
  // leave the split empty.
  const auto end_split = [&](double share_so_far, bool is_due) {
    const auto wanted =
        static_cast<std::uint64_t>(std::round(share_so_far * static_cast<double>(count)));
    const auto tie =
        std::ranges::equal_range(places, value_at(std::max(wanted, start)), {}, value_at);
    const auto first = static_cast<std::uint64_t>(tie.begin() - places.begin());
    const auto end = static_cast<std::uint64_t>(tie.end() - places.begin());
    if (is_due && wanted >= start)
      start = first <= start || end - wanted < wanted - first ? end : first;
    return value_at(start);
  };
  const Time valid = end_split(shares[0], shares[0] > 0);
  return {valid, shares[2] > 0 ? end_split(shares[0] + shares[1], shares[1] > 0) : kAfterAll};
}

Cuts cuts_by_time(Import& import, const TimeInfo& info, std::string_view what,
                  const std::function<void(CutFinder&)>& add_times) {
  if (import.given.contains("--seed")) import.note("--seed has no effect on a split by time");
  if (!import.options.split_times.empty()) return stated_cuts(import.options.split_times, info);
  CutFinder finder(import, true);
  add_times(finder);
  const Cuts cuts = finder.finish(kSharesByTime);
  if (cuts.valid == kAfterAll) {
    if (import.like) return cuts;
    throw InputError(
        "the {} all have the same time, so they cannot be split by it. Pass --split 0.7,0.15,0.15 "
        "to draw the splits at random.",
        what);
  }
  import.note("the {} are split by time, with validation from {}{}; see --split-times", what,
              format_time(cuts.valid, info),
              cuts.test == kAfterAll ? "" : " and the test from " + format_time(cuts.test, info));
  return cuts;
}

std::string describe_draw(const Import& import, const Shares& shares) {
  return fmt::format("--split {} --seed {}", fmt::join(shares, ","),
                     import.options.seed.value_or(0));
}

void warn_of_passed_times(Import& import) {
  const ImportLedger& ledger = import.ledger;
  for (const auto& [place, flag, is_named_so] : ledger.passed_times) {
    if (!ledger.drawn_split.empty()) {
      return import.warn(
          "{} holds times, but the split is drawn at random. The model will see the future, so its "
          "scores will be too good. Pass {}.",
          place, flag);
    }
    if (import.dataset.schema().time && is_named_so) {
      import.warn(
          "{} holds times, but is passed over. The model will see all its rows at any time, the "
          "later ones too. Pass {}.",
          place, flag);
    }
  }
}

Time SplitOrder::cut(Import& import, const TimeInfo& info) const {
  if (last_training_ <= first_held_out_) return first_held_out_;
  import.warn(
      "training goes on until {}, but validation or the test begins at {}. The model learns from "
      "their future, so their scores may be too good.",
      format_time(last_training_, info), format_time(first_held_out_, info));
  return kAfterAll;
}

}  // namespace ginex
