#include "ginex/sample/top_scores.hpp"

#include <bit>
#include <vector>

namespace ginex {
namespace {

/// Floats of 0 or more are ordered as their bits are. Adding 0 turns -0 into 0.
std::uint32_t bits_of(float score) { return std::bit_cast<std::uint32_t>(score + 0.0F); }

}  // namespace

RowSet top_scores(std::span<const float> scores, std::uint64_t capacity,
                  const std::function<std::uint64_t(Row)>& weight) {
  const auto rows = static_cast<Row>(scores.size());
  constexpr std::uint32_t kDigits = 1U << 16U;

  // Finds the score at which the capacity runs out, half of its bits at a time.
  std::uint32_t threshold = 0;
  for (const unsigned shift : {16U, 0U}) {
    std::vector<std::uint64_t> weights(kDigits);
    for (Row row = 0; row < rows; ++row) {
      const std::uint32_t digit = (bits_of(scores[row]) ^ threshold) >> shift;
      if (scores[row] >= 0 && digit < kDigits) weights[digit] += weight(row);
    }
    std::uint32_t digit = kDigits - 1;
    for (; digit > 0 && weights[digit] <= capacity; --digit) capacity -= weights[digit];
    threshold |= digit << shift;
  }

  RowSet top(rows);
  for (Row row = 0; row < rows; ++row) {
    if (!(scores[row] >= 0) || bits_of(scores[row]) < threshold) continue;
    if (bits_of(scores[row]) == threshold) {
      if (weight(row) > capacity) continue;
      capacity -= weight(row);
    }
    top.insert(row);
  }
  return top;
}

}  // namespace ginex
