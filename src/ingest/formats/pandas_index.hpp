#pragma once

#include "raw_table.hpp"

namespace ginex {

/// The values of a pandas index that is stored as a range, in place of a column.
struct IndexRange {
  std::uint64_t start = 0;  ///< Unsigned, so that a damaged one cannot overflow.
  std::uint64_t step = 1;
};

/// Marks the columns that pandas' metadata lists as the index. A range becomes a last column,
/// unless it only counts the rows.
std::optional<IndexRange> read_pandas_index(const std::string& metadata, TableInfo& table);

}  // namespace ginex
