#include "text_sample.hpp"

#include <algorithm>
#include <map>

#include "csv.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/limits.hpp"
#include "ginex/base/size.hpp"
#include "line_blocks.hpp"
#include "spelling.hpp"

namespace ginex {
namespace {

constexpr std::size_t kSampleBytes = 64 * kKiB;
constexpr std::size_t kMostRecords = 200;
constexpr std::ptrdiff_t kLeastLines = 8;

/// In the order of preference: a comma may also be a decimal mark, and a space part of a name.
constexpr std::string_view kDelimiters = "\t;,| ";

struct FirstLines {
  std::string text;  ///< Below the comments.
  std::uint64_t first_line = 1;
  std::string last_comment;
  std::uint64_t last_comment_line = 0;
};

bool is_comment(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  const bool is_spreadsheet_error =
      is_one_of(line.substr(0, line.find_first_of(",;|\t \"")),
                {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"});
  return (line.starts_with('#') && !is_spreadsheet_error) || line.starts_with('%');
}

FirstLines read_first_lines(const Input& input) {
  LineBlocks blocks(input);
  FirstLines lines;
  while (std::ranges::count(lines.text, '\n') < kLeastLines && lines.text.size() < kMiB &&
         blocks.append_to(lines.text, kSampleBytes)) {
    std::string_view rest = lines.text;
    while (!rest.empty()) {
      std::string_view after = rest;
      const std::string_view line = trimmed(take_line(after));
      if (is_comment(line)) {
        lines.last_comment = line.substr(std::min(line.find_first_not_of("#% "), line.size()));
        lines.last_comment_line = lines.first_line;
      } else if (line.find_first_not_of(",;\t") != std::string_view::npos) {
        break;
      }
      rest = after;
      ++lines.first_line;
    }
    lines.text = std::string(rest);
  }
  return lines;
}

std::vector<SampleRecord> cut(std::string_view text, std::uint64_t line, char delimiter,
                              const std::string& file) {
  std::string squeezed;
  if (delimiter == ' ') {
    append_squeezed(text, squeezed);
    text = squeezed;
  }
  std::vector<SampleRecord> records;
  while (records.size() < kMostRecords && !text.empty()) {
    const CsvRecords parsed(text, {.file = file, .delimiter = delimiter});
    if (parsed.records() == 0) break;
    if (parsed.columns() > kMostColumns) {
      throw InputError("{}:{}: it has {} cells, but the limit is {} columns. Check its line ends.",
                       file, line, format_count(parsed.columns()), format_count(kMostColumns));
    }
    std::vector<std::string_view> cells;
    for (std::size_t column = 0; column < parsed.columns(); ++column) parsed.column(column, cells);
    SampleRecord record{.line = line};
    for (const std::string_view cell : cells) record.cells.emplace_back(cleaned_cell(cell));
    record.next_line = line += std::ranges::count(text.substr(0, parsed.consumed()), '\n');
    if (record.filled_cells() > 0) records.push_back(std::move(record));
    text.remove_prefix(parsed.consumed());
  }
  return records;
}

/// Counts the comments below the first record, which may be a header, among its lines. A row whose
/// id begins with the mark has as many cells as the others, and no blank after the mark.
void pass_comments_below_first(std::vector<SampleRecord>& records) {
  if (records.empty()) return;
  const auto is_row = [&](const SampleRecord& record) {
    const std::string& cell = record.cells.front();
    return !is_comment(cell) || (record.cells.size() == records.back().cells.size() &&
                                 cell.size() > 1 && cell[1] != ' ');
  };
  const auto first_row = std::find_if(records.begin() + 1, records.end(), is_row);
  records.front().next_line = std::prev(first_row)->next_line;
  records.erase(records.begin() + 1, first_row);
}

/// Sets the sample's width, and gives the share of the records that have it. Of two widths that are
/// as common, the earlier one wins, unless it is a title's.
double settle_width(TextSample& sample) {
  std::map<std::size_t, std::size_t> counts;
  for (const SampleRecord& record : sample.records) ++counts[record.cells.size()];
  std::size_t most = 0;
  for (const SampleRecord& record : sample.records) {
    const std::size_t count = counts[record.cells.size()];
    if (count > most || (count == most && sample.width == 1)) sample.width = record.cells.size();
    most = std::max(most, count);
  }
  return static_cast<double>(most) /
         static_cast<double>(std::max<std::size_t>(sample.records.size(), 1));
}

/// Class names of several words are one column, unless something else stands beside them.
bool is_one_column_of_words(const TextSample& sample, TableRole role) {
  return sample.delimiter == ' ' && role != TableRole::edges &&
         std::ranges::none_of(sample.records, [&](const SampleRecord& record) {
           return std::ranges::any_of(record.cells, has_digit);
         });
}

}  // namespace

std::size_t SampleRecord::filled_cells() const {
  return cells.size() - std::ranges::count(cells, std::string());
}

TextSample sample_text(const Input& input, const TableHints& hints) {
  const FirstLines lines = read_first_lines(input);
  const auto cut_by = [&](char delimiter) {
    TextSample sample{.delimiter = delimiter,
                      .records = cut(lines.text, lines.first_line, delimiter, input.name)};
    pass_comments_below_first(sample.records);
    return sample;
  };
  TextSample best = cut_by(hints.delimiter.value_or('\t'));
  double best_share = settle_width(best);
  for (const char delimiter : hints.delimiter ? "" : kDelimiters.substr(1)) {
    if (delimiter != ' ' && lines.text.find(delimiter) == std::string::npos) continue;
    TextSample sample = cut_by(delimiter);
    const double share = settle_width(sample);
    if (sample.width < 2 || is_one_column_of_words(sample, hints.role)) continue;
    // Spaces are everywhere, so they take over only from a delimiter that plainly does not suit.
    const double needed =
        delimiter == ' ' && best_share >= 0.5 && best.delimiter != '\t' ? 1 : best_share;
    if (best.width < 2 || share > needed) {
      best = std::move(sample);
      best_share = share;
    }
  }
  const auto comment =
      cut(lines.last_comment + '\n', lines.last_comment_line, best.delimiter, input.name);
  if (!comment.empty()) best.last_comment = comment.front();
  return best;
}

}  // namespace ginex
