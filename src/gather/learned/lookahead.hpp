#pragma once

#include <deque>
#include <limits>
#include <optional>

#include "ginex/base/bounded_queue.hpp"
#include "ginex/gather/learned_feed.hpp"
#include "moment.hpp"

namespace ginex {

/// The batches to come, and when each of their nodes is next used. It sees to the end of the
/// current superbatch and, from the middle of that one on, to the end of the next.
///
/// `prefetch` and `close` are for any thread. The other calls come one at a time, in order of time.
class Lookahead {
 public:
  Lookahead(Row nodes, std::filesystem::path scratch)
      : nodes_(nodes), scratch_(std::move(scratch)) {}

  static Bytes memory_needed(Row nodes) { return Bytes{nodes} * sizeof(Index); }

  void prefetch(std::vector<ComingBatch> batches);
  void close() { upcoming_.finish(); }

  /// Waits until `prefetch` has been given the batch. Null if it never will be.
  const ComingBatch* batch_at(Moment moment);

  /// Forgets the superbatches that end before `now`.
  void move_to(Moment now);

  /// Looks as far as it should from the batch `now`. True if that is further than before, and
  /// `first_use` then tells of the batches that have come into view.
  bool look_from(Moment now, LearnedCosts& costs);

  /// In the last superbatch in view; 0 for none.
  Moment first_use(Row node) const {
    return first_uses_[node] == 0 ? 0 : last_in_view_ + first_uses_[node] - 1;
  }

  /// For the nodes of the batch `now`, after `look_from`.
  std::vector<Moment> next_uses(Moment now, std::span<const Row> nodes) const;

 private:
  /// A batch within its superbatch, counted from 1; 0 for none.
  using Index = std::uint16_t;

  struct Stretch {
    Moment first = 0;
    std::vector<ComingBatch> batches;
    std::optional<File> uses;    ///< For each node of each batch, the Index of its next use.
    std::vector<Bytes> offsets;  ///< Where each batch's lie in that file.

    Moment end() const { return first + static_cast<Moment>(batches.size()); }
  };

  bool take_upcoming();
  void trace_uses(Stretch& stretch, LearnedCosts& costs);

  Row nodes_;
  std::filesystem::path scratch_;
  BoundedQueue<std::vector<ComingBatch>> upcoming_{std::numeric_limits<std::size_t>::max()};
  std::deque<Stretch> stretches_;
  Moment end_ = 1;
  Moment last_in_view_ = 0;  ///< The first batch of the superbatch that `first_uses_` describes.
  Buffer<Index> first_uses_;
};

}  // namespace ginex
