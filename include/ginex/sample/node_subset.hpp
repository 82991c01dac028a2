#pragma once

#include <bit>
#include <functional>
#include <span>

#include "ginex/storage/row_set.hpp"

namespace ginex {

/// A fixed set of nodes that also knows each member's position among the members.
class NodeSubset {
 public:
  explicit NodeSubset(RowSet members);

  static Bytes memory_needed(Row nodes) { return 3 * RowSet::memory_needed(nodes); }

  const RowSet& members() const { return members_; }
  Row size() const { return size_; }

  Row position_of(Row member) const {
    if (size_ == members_.universe()) return member;
    const Word& word = words_[member / 64];
    return word.before + std::popcount(word.bits & ((std::uint64_t{1} << (member % 64)) - 1));
  }

  /// Calls `visit` with the members, ascending, `most` at a time.
  void for_each_slice(std::size_t most,
                      const std::function<void(std::span<const Row>)>& visit) const;

 private:
  struct Word {
    std::uint64_t bits;
    Row before;
  };

  RowSet members_;
  Buffer<Word> words_;
  Row size_ = 0;
};

}  // namespace ginex
