#pragma once

#include <cstddef>

#include "ginex/base/types.hpp"

// The limits on input. Those on a graph's counts stand beside `Dataset`, and docs/limits.md lists
// them all.

namespace ginex {

/// A line of a text, a row of an array, or one value in JSON.
inline constexpr Bytes kLongestLine = 16 * kMiB;

inline constexpr Bytes kLongestId = 4 * kKiB;

/// Of a text: the most features, with room for ids and labels beside them.
inline constexpr std::size_t kMostColumns = 1'100'000;

/// Brackets within brackets, in JSON.
inline constexpr int kMostNesting = 32;

/// Archives within archives.
inline constexpr int kMostArchiveNesting = 8;

}  // namespace ginex
