#pragma once

#include <cstdint>
#include <span>

#include "ginex/base/buffer.hpp"
#include "ginex/base/types.hpp"

namespace ginex {

/// A set of the rows below some count, at one bit each.
class RowSet {
 public:
  RowSet() = default;
  explicit RowSet(Row rows) : rows_(rows), words_(divide_up(rows, 64)) {}

  static Bytes memory_needed(Row rows) { return round_up(divide_up(rows, 8), kPageBytes); }

  Row universe() const { return rows_; }

  bool contains(Row row) const { return ((words_[row / 64] >> (row % 64)) & 1U) != 0; }
  void insert(Row row) { words_[row / 64] |= std::uint64_t{1} << (row % 64); }
  void erase(Row row) { words_[row / 64] &= ~(std::uint64_t{1} << (row % 64)); }

  /// Several threads may call this at once.
  void insert_shared(Row row);

  void insert_range(Row first, Row end);
  void clear();
  Row count() const;

  /// The first member at or after `row`, or `universe()` if there is none.
  Row next(Row row) const;

  /// The last member below `end`. There must be one.
  Row last_before(Row end) const;

 private:
  Row rows_ = 0;
  Buffer<std::uint64_t> words_;
};

/// In ascending order.
template <class Visit>
void for_each_member(const RowSet& set, const Visit& visit) {
  for (Row row = set.next(0); row < set.universe(); row = set.next(row + 1)) visit(row);
}

}  // namespace ginex
