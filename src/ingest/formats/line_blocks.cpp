#include "line_blocks.hpp"

#include <algorithm>
#include <utility>

#include "encoding.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/limits.hpp"
#include "ginex/base/size.hpp"
#include "spelling.hpp"

namespace ginex {
namespace {

/// Turns CRLF and CR into LF, all but a CR at the very end, whose LF may be yet to come.
void unify_line_ends(std::string& text) {
  const std::size_t first = text.find('\r');
  if (first == std::string::npos) return;
  std::size_t kept = first;
  for (std::size_t at = first; at < text.size(); ++at) {
    const bool is_return = text[at] == '\r' && at + 1 < text.size();
    if (!is_return || text[at + 1] != '\n') text[kept++] = is_return ? '\n' : text[at];
  }
  text.resize(kept);
}

bool needs_squeezing(std::string_view lines) {
  bool found = lines.starts_with(' ') || lines.find('\t') != std::string_view::npos;
  const char* letters = lines.data();
  for (std::size_t at = 1; at < lines.size(); ++at) {
    found |= static_cast<unsigned char>(letters[at] | letters[at - 1]) <= (' ' | '\n') &&
             (letters[at] == ' ' || letters[at - 1] == ' ');
  }
  return found;
}

}  // namespace

LineBlocks::LineBlocks(const Input& input) : stream_(open_text(input)) {}

bool LineBlocks::append_to(std::string& text, std::size_t bytes, bool squeeze) {
  while (!ended_ && (pending_.size() < bytes || pending_.find('\n') == std::string::npos)) {
    ended_ = !stream_->append_to(pending_, std::max(bytes, pending_.size() / 2));
    if (ended_ && !pending_.empty() && !pending_.ends_with('\n')) pending_ += '\n';
    unify_line_ends(pending_);
    if (pending_.size() > kLongestLine && pending_.find_first_of("\r\n") > kLongestLine) {
      throw InputError(
          "{}: the line {} is longer than {}, which is the limit. Is it delimited text?",
          stream_->name(), shown(pending_), format_size(kLongestLine));
    }
  }
  const std::string_view lines(pending_.data(), pending_.rfind('\n') + 1);
  if (squeeze) {
    append_squeezed(lines, text);
  } else {
    text += lines;
  }
  pending_.erase(0, lines.size());
  return !lines.empty();
}

void LineBlocks::skip_lines(std::uint64_t lines) {
  for (std::string block; lines > 0 && append_to(block, 64 * kKiB); block.clear()) {
    std::string_view rest = block;
    for (; lines > 0 && !rest.empty(); --lines) take_line(rest);
    pending_.insert(0, rest);
  }
}

void append_squeezed(std::string_view lines, std::string& text) {
  if (!needs_squeezing(lines)) {
    text += lines;
    return;
  }
  bool quoted = false;
  bool gap = false;
  char last = '\n';
  for (const char letter : lines) {
    if (!quoted && (letter == ' ' || letter == '\t')) {
      gap = true;
      continue;
    }
    if (std::exchange(gap, false) && last != '\n' && letter != '\n') text += ' ';
    quoted = letter != '\n' && quoted != (letter == '"');
    text += last = letter;
  }
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string_view cleaned_cell(std::string_view cell) {
  const auto is_plain = [](char letter) { return static_cast<signed char>(letter) > ' '; };
  if (cell.empty() || (is_plain(cell.front()) && is_plain(cell.back()))) return cell;
  cell = trimmed(cell);
  const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return quoted ? cell.substr(1, cell.size() - 2) : cell;
}

}  // namespace ginex
