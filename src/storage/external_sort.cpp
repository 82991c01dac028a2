#include "ginex/storage/external_sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include "ginex/base/interrupt.hpp"

namespace ginex {
namespace {

using Key = ExternalSort::Key;

constexpr Bytes kMostMergeBytes = 8 * kMiB;
constexpr Bytes kMostHeldBytes = 16 * kGiB;
constexpr std::size_t kLeastSlice = 64 * kKiB;
constexpr std::size_t kLeastWindow = 64;

std::span<Key> sort_distinct(std::span<Key> keys) {
  hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
  return {keys.begin(), std::unique(keys.begin(), keys.end())};
}

}  // namespace

ExternalSort::ExternalSort(Bytes memory, std::filesystem::path scratch_folder, WorkerPool& pool)
    : scratch_folder_(std::move(scratch_folder)),
      pool_(&pool),
      merge_keys_(std::min(memory / 8, kMostMergeBytes) / sizeof(Key)),
      keys_(std::min(memory, kMostHeldBytes) / sizeof(Key) - 2 * merge_keys_) {}

std::vector<std::span<Key>> ExternalSort::sort_held() {
  const std::size_t slice = std::max(kLeastSlice, divide_up(held_, pool_->threads()));
  std::vector<std::span<Key>> slices(divide_up(held_, slice));
  pool_->run_tiles(std::exchange(held_, 0), slice, [&](std::size_t begin, std::size_t end) {
    slices[begin / slice] = sort_distinct({&keys_[begin], end - begin});
  });
  return slices;
}

void ExternalSort::spill() {
  if (!scratch_) scratch_ = File::scratch(scratch_folder_);
  for (const std::span<Key> slice : sort_held()) {
    const std::uint64_t first = runs_.empty() ? 0 : runs_.back().end;
    scratch_->write(first * sizeof(Key), std::as_bytes(slice));
    runs_.push_back({.next = first, .end = first + slice.size()});
  }
}

void ExternalSort::top_up(Run& run, std::span<Key> window) const {
  const std::size_t kept = run.loaded.size();
  if (!scratch_ || run.next == run.end || kept > window.size() / 2) return;
  std::ranges::copy(run.loaded, window.begin());
  const auto fresh = window.subspan(kept, std::min(window.size() - kept, run.end - run.next));
  scratch_->read(run.next * sizeof(Key), std::as_writable_bytes(fresh));
  run.next += fresh.size();
  run.loaded = window.first(kept + fresh.size());
}

// Each round takes from every run its keys up to a bound that no unseen key is below, and sorts
// them together: a vectorised sort of a cache-sized piece beats a heap of the runs.
void ExternalSort::finish(const Visitor& visit) {
  for (const std::span<Key> slice : sort_held()) runs_.push_back({.loaded = slice});
  if (runs_.empty()) return;
  const std::size_t window = std::max(kLeastWindow, merge_keys_ / runs_.size());
  Buffer<Key> windows(window * runs_.size());
  Buffer<Key> piece(windows.size());
  while (true) {
    throw_if_interrupted();
    Key bound = ~Key{0};
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      Run& run = runs_[index];
      top_up(run, {&windows[index * window], window});
      if (run.loaded.empty()) continue;
      bound = std::min(bound, run.loaded[std::min(window, run.loaded.size()) - 1]);
    }
    Key* end = piece.data();
    for (Run& run : runs_) {
      const auto taken = std::ranges::upper_bound(run.loaded, bound);
      end = std::copy(run.loaded.begin(), taken, end);
      run.loaded = {taken, run.loaded.end()};
    }
    if (end == piece.data()) return;
    visit(sort_distinct({piece.data(), end}));
  }
}

}  // namespace ginex
