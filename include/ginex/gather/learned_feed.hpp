#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "ginex/gather/learned_rows.hpp"
#include "ginex/storage/mapping.hpp"

namespace ginex {

/// Maps the distinct nodes whose rows a batch will need.
using ComingBatch = std::function<Mapped<std::span<const Row>>()>;

struct LearnedCosts {
  double seconds = 0;
  std::uint64_t rows_needed = 0;
  std::uint64_t rows_read = 0;
  Bytes bytes_read = 0;
  Bytes bytes_written = 0;
};

struct LearnedBatch {
  std::span<float* const> rows;  ///< For each of the batch's nodes; null where it has none.
  LearnedCosts costs;
};

/// Brings learned rows to a sequence of batches. While the model works on one, it makes room for
/// the next and reads that one's missing rows. Rows that both need stay where they are, so none is
/// ever stale.
class LearnedFeed {
 public:
  /// The rows must outlive it, and have no other feed.
  explicit LearnedFeed(LearnedRows& rows);

  /// Frees the cache, unless that would take writing.
  ~LearnedFeed();
  LearnedFeed(const LearnedFeed&) = delete;
  LearnedFeed& operator=(const LearnedFeed&) = delete;

  /// Adds a superbatch of up to 65,535 batches, from any thread. From the middle of one superbatch
  /// on, the feed waits for the one after it, or for `close`.
  void prefetch(std::vector<ComingBatch> batches);

  /// `prefetch` will be given no more batches.
  void close();

  /// Gives the cache room for so many rows. The last batch's rows are no longer valid.
  void resize(Row capacity);

  enum class Use { read, update };

  /// The rows of the next batch, valid until the next call. The cache grows if it cannot hold them.
  LearnedBatch next(Use use);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ginex
