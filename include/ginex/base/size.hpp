#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ginex/base/types.hpp"

namespace ginex {

/// Reads "4096", "6GiB", "500 MB" or "1.5g", in any letter case. kB, MB, GB and TB are powers of
/// 1000; KiB and the like, and the bare letters, are powers of 1024. Empty if it is not a size.
std::optional<Bytes> parse_size(std::string_view text);

/// For people to read: "1.5 GiB".
std::string format_size(Bytes bytes);

/// A size of at least `bytes` that can be pasted into a flag or a config: "1600MiB".
std::string size_setting(Bytes bytes);

/// With thousands separators: "1,250,000".
std::string format_count(std::uint64_t count);

/// The size of a cache of rows: a number of bytes, or a share of all the rows.
struct CacheSize {
  enum class Unit { bytes, share };
  Unit unit = Unit::bytes;
  double amount = 0;  ///< A share lies between 0 and 1.

  /// How many of `rows` rows, each of `row_bytes`, such a cache holds.
  std::uint64_t rows_held(std::uint64_t rows, Bytes row_bytes) const;

  bool operator==(const CacheSize&) const = default;
};

/// Reads a size or a percentage such as "10%". Empty if it is neither.
std::optional<CacheSize> parse_cache_size(std::string_view text);

}  // namespace ginex
