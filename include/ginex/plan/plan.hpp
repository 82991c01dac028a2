#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ginex/plan/residency.hpp"
#include "ginex/storage/array_sink.hpp"

namespace ginex {

/// Rows that enter the cache from one batch.
struct Admissions {
  std::span<const std::uint32_t> positions;  ///< In the batch's rows, ascending.
  std::span<const Slot> slots;
};

/// Where a batch finds its rows, and what it changes in the cache.
struct Changeset {
  std::span<const Slot> slots;  ///< For each of the batch's rows.

  /// Their slots are free as they pass: no later row of the batch is read from them.
  Admissions prompt;

  /// Their slots are free only after the batch.
  Admissions late;
};

struct ChangesetSize {
  std::uint64_t rows = 0;
  std::uint64_t misses = 0;
  std::uint64_t prompt = 0;
  std::uint64_t late = 0;
};

/// A superbatch's changesets in a file, mapped one at a time. Thread-safe.
class Plan {
 public:
  /// A stored plan. Its contents are trusted, so verify the artifact first.
  explicit Plan(const Artifact& artifact);
  Plan(const ArrayFile& index, ArrayFile changesets, ArrayFile misses, ArrayFile fill);

  static Bytes mapped_bytes(std::uint64_t batch_rows) {
    return 3 * sizeof(Slot) * batch_rows + 2 * kPageBytes;
  }

  std::size_t size() const { return entries_.size(); }
  const ChangesetSize& size_of(std::size_t batch) const { return entries_[batch].size; }
  Mapped<Changeset> map(std::size_t batch) const;

  /// Reads a batch's missed rows, which are kept ascending, from the `first` of them on.
  void read_misses(std::size_t batch, std::uint64_t first, std::span<Row> into) const;

  /// The rows to put into slots 0, 1, ... before the first batch. Ascending.
  Mapped<std::span<const Row>> map_fill() const { return fill_.map<Row>(0, fill_.size()); }
  std::uint64_t fill_size() const { return fill_.size(); }

  /// The fill and every miss.
  std::uint64_t rows_read() const { return fill_.size() + misses_.size(); }

 private:
  struct Entry {
    ChangesetSize size;
    std::uint64_t changeset_start = 0;
    std::uint64_t miss_start = 0;
  };

  ArrayFile changesets_;
  ArrayFile misses_;
  ArrayFile fill_;
  std::vector<Entry> entries_;
};

class PlanWriter {
 public:
  PlanWriter(ArraySink& sink, const RowSet& fill);

  void add(const Changeset& changeset, std::span<const Row> ascending_misses);

  Plan finish() &&;

 private:
  ArraySink& sink_;
  ArrayFile fill_;
  ArrayWriter index_;
  ArrayWriter changesets_;
  ArrayWriter misses_;
};

}  // namespace ginex
