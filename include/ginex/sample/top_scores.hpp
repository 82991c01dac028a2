#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "ginex/storage/row_set.hpp"

namespace ginex {

/// The rows of highest score whose weights add up to at most `capacity`. Among equals the lower row
/// wins. Rows with a negative score are never taken. Linear in the rows, with no copy of them.
RowSet top_scores(
    std::span<const float> scores, std::uint64_t capacity,
    const std::function<std::uint64_t(Row)>& weight = [](Row) { return 1; });

}  // namespace ginex
