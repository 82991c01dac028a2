#include "text_dialect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "encoding.hpp"
#include "ginex/base/error.hpp"
#include "spelling.hpp"
#include "text_sample.hpp"

namespace ginex {
namespace {

using Records = std::span<const SampleRecord>;

bool has_values(const SampleRecord& record) { return std::ranges::any_of(record.cells, is_value); }

std::string shown_record(const SampleRecord& record) {
  return shown(fmt::format("{}", fmt::join(record.cells, " ")));
}

/// Whether a line of names stands soon after the first record, with values further down.
bool has_header_below(Records records, std::size_t width) {
  constexpr std::uint64_t kMostTitleLines = 10;
  const auto may_be_header = [&](const SampleRecord& record) {
    return record.filled_cells() + 1 >= width &&
           record.line < records.front().line + kMostTitleLines && !has_values(record);
  };
  return std::ranges::any_of(records.subspan(1), may_be_header) && has_values(records.back());
}

/// Whether a line above the table can only be a title or a remark.
bool is_title(Records records, std::size_t width) {
  const SampleRecord& line = records.front();
  const SampleRecord& next = records[1];
  const bool header_follows = has_header_below(records, width);
  const bool is_prose =
      !is_value(line.cells.front()) &&
      (line.cells.front().find_first_of(" :=") != std::string::npos || next.line > line.next_line);
  if (width == 1) return is_prose && has_values(records.back()) && !has_values(next);
  if (line.cells.size() != width) {
    const bool names_all_but_one = line.filled_cells() + 1 == width && !has_values(line);
    return header_follows || (is_prose && !names_all_but_one) || (is_prose && width == 2);
  }
  if (is_value(line.cells.front())) return false;
  return line.filled_cells() < next.filled_cells()
             ? header_follows || (is_prose && line.filled_cells() == 1)
             : header_follows && is_prose && !has_values(next);
}

bool is_empty_below(Records records, std::size_t column) {
  return !records.empty() && std::ranges::all_of(records, [&](const SampleRecord& record) {
    return column >= record.cells.size() || record.cells[column].empty();
  });
}

bool decide_header(const Input& input, Records records, const TableHints& hints) {
  const SampleRecord& first = records.front();
  if (hints.first_shard) {
    const std::vector<Column>& columns = hints.first_shard->columns;
    const std::string& last = *std::find_if(first.cells.rbegin(), first.cells.rend(),
                                            [](const std::string& cell) { return !cell.empty(); });
    return hints.first_shard->has_header && std::ranges::any_of(columns, [&](const Column& column) {
             return last == column.name &&
                    (!is_value(column.name) || first.cells.front() == columns.front().name);
           });
  }
  if (hints.header) return *hints.header;
  const std::optional<bool> found = is_header(first, records.subspan(1), hints);
  if (!found && hints.role == TableRole::edges) {
    throw InputError("{}:{}: {} may be a header or an edge. Pass --header yes or --header no.",
                     input.name, first.line, shown_record(first));
  }
  return found.value_or(false);
}

void name_columns(TableInfo& table, const SampleRecord& header, Records below) {
  const std::string place = fmt::format("{}:{}", table.name, header.line);
  std::vector<std::string> names = header.cells;
  const std::size_t width = table.columns.size();
  // R leaves out the name of its first column, and some programs end each row with a delimiter.
  if (names.size() + 1 == width && width > 2) {
    names.insert(is_empty_below(below, width - 1) ? names.end() : names.begin(), "");
  }
  if (names.size() == width + 1 && names.back().empty()) names.pop_back();
  if (names.size() != width) {
    throw InputError(
        "{}: {} has {} cell(s), but the rows below have {}. Mend the header, or pass --delimiter.",
        place, shown_record(header), header.cells.size(), width);
  }
  table.has_header = true;
  for (std::size_t column = 0; column < width; ++column) {
    table.columns[column].name = to_utf8(names[column], "UTF-8", place);
  }
}

}  // namespace

TextDialect detect_dialect(const Input& input, const TableHints& hints) {
  const TextSample sample = sample_text(input, hints);
  const std::size_t least_width = hints.role == TableRole::edges ? 2 : 1;
  TextDialect dialect{
      .info = {.name = input.name,
               .columns = numbered_columns(sample.records.empty() ? least_width : sample.width),
               .delimiter = sample.delimiter}};
  TableInfo& table = dialect.info;
  Records records = sample.records;
  if (records.empty()) {
    dialect.lines_above = sample.last_comment.line;
    return dialect;
  }
  for (; records.size() > 1 && is_title(records, sample.width); records = records.subspan(1)) {
    table.notes.push_back(fmt::format("{}:{}: skipped the title {}", input.name,
                                      records.front().line, shown_record(records.front())));
  }

  const SampleRecord& first = records.front();
  const SampleRecord& comment = sample.last_comment;
  dialect.lines_above = first.line - 1;
  if (comment.cells.size() == sample.width && names_mentioned_column(comment, hints) &&
      !names_mentioned_column(first, hints)) {
    name_columns(table, comment, records);
  } else if (decide_header(input, records, hints)) {
    records = records.subspan(1);
    name_columns(table, first, records);
    dialect.lines_above = first.next_line - 1;
    if (has_values(first)) {
      table.notes.push_back(
          fmt::format("{}:{}: took {} as the header", input.name, first.line, shown_record(first)));
    }
  } else if (sample.width == 1 && table.notes.empty()) {
    dialect.lines_above = comment.line;  // Empty lines above the first value may be empty cells.
  }
  for (std::size_t column = 1; column < table.columns.size(); ++column) {
    const bool is_named = table.has_header && !table.columns[column].name.empty();
    table.columns[column].seems_empty =
        !is_named && (records.empty() || is_empty_below(records, column));
  }
  return dialect;
}

}  // namespace ginex
