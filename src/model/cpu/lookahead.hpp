#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "matrix.hpp"

namespace ginex::model {

/// Rows that are needed next. A product leaves the memory idle, so it fetches them a few cache
/// lines at a time as it works.
class Lookahead {
 public:
  /// It is only a hint, so rows beyond the matrix, or beyond its own capacity, are left out.
  void add(const Matrix& matrix, std::size_t first, std::size_t count) {
    if (count == 0 || first >= matrix.rows || count_ == ranges_.size()) return;
    const std::size_t last = std::min(first + count, matrix.rows) - 1;
    ranges_[count_++] = {matrix[first], matrix[last] + matrix.columns};
  }

  void fetch(std::size_t lines) {
    constexpr std::size_t kLineFloats = 16;
    if (current_ == count_) return;
    Range& range = ranges_[current_];
    const auto floats = std::min<std::size_t>(lines * kLineFloats, range.end - range.next);
    for (std::size_t at = 0; at < floats; at += kLineFloats) {
      __builtin_prefetch(range.next + at, 0, 2);
    }
    range.next += floats;
    if (range.next == range.end) ++current_;
  }

 private:
  struct Range {
    const float* next;
    const float* end;
  };

  std::size_t count_ = 0;
  std::size_t current_ = 0;
  std::array<Range, 512> ranges_;
};

}  // namespace ginex::model
