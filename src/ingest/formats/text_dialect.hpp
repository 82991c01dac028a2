#pragma once

#include <cstdint>

#include "input.hpp"
#include "table.hpp"

namespace ginex {

/// How a delimited text is laid out. A space as `info.delimiter` stands for any run of blanks.
struct TextDialect {
  TableInfo info;
  std::uint64_t lines_above = 0;  ///< The comments, titles and header above the first row.
};

/// Tells the dialect from a text's first lines. Where they are ambiguous, throws an InputError that
/// names the flag that settles it.
TextDialect detect_dialect(const Input& input, const TableHints& hints);

TablePtr text_table(const Input& input, TextDialect dialect);

}  // namespace ginex
