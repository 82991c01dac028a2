#pragma once

#include <string>
#include <string_view>
#include <vector>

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

/// Reads a text in blocks of whole lines, each ended by a line feed alone.
class LineBlocks {
 public:
  explicit LineBlocks(const Input& input);

  /// Appends about `bytes` to `text`. False if nothing was left. With `squeeze`, each run of blanks
  /// between cells becomes one space, and those around a line go.
  bool append_to(std::string& text, std::size_t bytes, bool squeeze = false);

  void skip_lines(std::uint64_t lines);

 private:
  std::unique_ptr<Stream> stream_;
  std::string pending_;
  bool ended_ = false;
};

/// Does to whole lines what `LineBlocks` does with `squeeze`.
void append_squeezed(std::string_view lines, std::string& text);

/// Takes the first line off a text, without its line feed.
std::string_view take_line(std::string_view& text);

/// A cell without the blanks around it, and without quotes that stood behind a blank.
std::string_view cleaned_cell(std::string_view cell);

}  // namespace ginex
