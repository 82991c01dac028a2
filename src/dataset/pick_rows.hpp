#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "ginex/storage/array_file.hpp"

namespace ginex {

/// For each of `rows`, which may be in any order, the `count` elements from `row * stride` on.
/// Rows that lie near each other share a read.
template <class T>
std::vector<T> pick_rows(const ArrayFile& array, std::span<const Row> rows, std::size_t stride,
                         std::size_t count) {
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return rows[index]; });
  const auto element = [&](std::size_t rank) { return std::uint64_t{rows[order[rank]]} * stride; };

  std::vector<T> picked(rows.size() * count);
  std::vector<T> stretch;
  for (std::size_t begin = 0, end = 0; begin < order.size(); begin = end) {
    const std::uint64_t first = element(begin);
    for (end = begin + 1; end < order.size(); ++end) {
      const bool near = (element(end) - element(end - 1)) * sizeof(T) <= kPageBytes;
      if (!near || (element(end) - first) * sizeof(T) > kMiB) break;
    }
    stretch.resize(element(end - 1) - first + count);
    array.read(first, std::span(stretch));
    for (std::size_t rank = begin; rank < end; ++rank) {
      std::copy_n(&stretch[element(rank) - first], count, &picked[order[rank] * count]);
    }
  }
  return picked;
}

}  // namespace ginex
