#include "ginex/sample/node_subset.hpp"

#include <vector>

namespace ginex {

NodeSubset::NodeSubset(RowSet members)
    : members_(std::move(members)), words_(divide_up(members_.universe(), 64)) {
  for_each_member(members_, [&](Row node) {
    Word& word = words_[node / 64];
    if (word.bits == 0) word.before = size_;
    word.bits |= std::uint64_t{1} << (node % 64);
    ++size_;
  });
}

void NodeSubset::for_each_slice(std::size_t most,
                                const std::function<void(std::span<const Row>)>& visit) const {
  std::vector<Row> slice;
  for (Row node = members_.next(0); node < members_.universe(); node = members_.next(node + 1)) {
    slice.push_back(node);
    if (slice.size() < most) continue;
    visit(slice);
    slice.clear();
  }
  if (!slice.empty()) visit(slice);
}

}  // namespace ginex
