#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "input.hpp"

namespace ginex {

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
