#pragma once

#include <span>
#include <string>
#include <vector>

#include "input.hpp"
#include "table.hpp"

namespace ginex {

struct SampleRecord {
  std::vector<std::string> cells;
  std::uint64_t line = 0;  ///< Where it starts, from 1.
  std::uint64_t next_line = 0;

  std::size_t filled_cells() const;
};

/// The first records of a delimited text, cut by the delimiter that suits them best.
struct TextSample {
  char delimiter = ',';
  std::size_t width = 0;              ///< The commonest number of cells.
  std::vector<SampleRecord> records;  ///< Without comments and blank ones.
  SampleRecord last_comment;          ///< Without its mark.
};

TextSample sample_text(const Input& input, const TableHints& hints);

/// Whether a first row is a header, from the rows below it and the hints. Empty if nothing tells.
std::optional<bool> is_header(const SampleRecord& first, std::span<const SampleRecord> below,
                              const TableHints& hints);

/// Whether a cell holds a number, a boolean or a list of numbers, however it is spelled.
bool is_value(std::string_view cell);

/// Whether one of the cells is a column's name that the user has mentioned.
bool names_mentioned_column(const SampleRecord& record, const TableHints& hints);

}  // namespace ginex
