#pragma once

#include <cstdint>

namespace ginex {

/// A node's position in a dataset, or a row's position in any other file of rows.
using Row = std::uint32_t;

/// A position in a graph's list of all edges.
using EdgeOffset = std::uint64_t;

using Bytes = std::uint64_t;

inline constexpr Bytes kKiB = 1024;
inline constexpr Bytes kMiB = 1024 * kKiB;
inline constexpr Bytes kGiB = 1024 * kMiB;

/// The alignment of stored arrays, buffers and direct reads. It suits 512 B and 4 KiB sectors.
inline constexpr Bytes kPageBytes = 4 * kKiB;

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

constexpr std::uint64_t round_down(std::uint64_t value, std::uint64_t multiple) {
  return value / multiple * multiple;
}

}  // namespace ginex
