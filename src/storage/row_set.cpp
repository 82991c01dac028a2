#include "ginex/storage/row_set.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace ginex {
namespace {

constexpr std::uint64_t kAllBits = ~std::uint64_t{0};

}  // namespace

void RowSet::insert_shared(Row row) {
  const std::atomic_ref word(words_[row / 64]);
  const std::uint64_t bit = std::uint64_t{1} << (row % 64);
  if ((word.load(std::memory_order_relaxed) & bit) == 0)
    word.fetch_or(bit, std::memory_order_relaxed);
}

void RowSet::insert_range(Row first, Row end) {
  for (; first < end && first % 64 != 0; ++first) insert(first);
  for (; first < end && end - first >= 64; first += 64) words_[first / 64] = kAllBits;
  for (; first < end; ++first) insert(first);
}

void RowSet::clear() { std::ranges::fill(words_, 0); }

Row RowSet::count() const {
  Row members = 0;
  for (const std::uint64_t word : words_) members += std::popcount(word);
  return members;
}

Row RowSet::next(Row row) const {
  if (row >= rows_) return rows_;
  const std::size_t words = words_.size();
  std::size_t index = row / 64;
  std::uint64_t word = words_[index] & (kAllBits << (row % 64));
  while (word == 0) {
    if (++index == words) return rows_;
    word = words_[index];
  }
  return static_cast<Row>(index * 64 + std::countr_zero(word));
}

Row RowSet::last_before(Row end) const {
  std::size_t index = (end - 1) / 64;
  std::uint64_t word = words_[index] & (kAllBits >> (63 - (end - 1) % 64));
  while (word == 0) word = words_[--index];
  return static_cast<Row>(index * 64 + 63 - std::countl_zero(word));
}

}  // namespace ginex
