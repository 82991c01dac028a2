#include "raw_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "ginex/base/error.hpp"
#include "spelling.hpp"

namespace ginex {
namespace {

/// A vector for another form of cells is empty, and stays so.
template <class T>
void remove_at(std::vector<T>& items, const std::vector<std::size_t>& positions) {
  std::size_t removed = 0;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (removed < positions.size() && positions[removed] == at) {
      ++removed;
    } else if (removed > 0) {
      items[at - removed] = std::move(items[at]);
    }
  }
  items.resize(items.size() - removed);
}

}  // namespace

void TableBatch::remove_rows(const std::vector<std::size_t>& unwanted) {
  if (unwanted.empty()) return;
  for (Cells& cells : columns) {
    remove_at(cells.texts, unwanted);
    remove_at(cells.integers, unwanted);
    remove_at(cells.reals, unwanted);
    remove_at(cells.vectors, unwanted);
  }
  remove_at(lines, unwanted);
  for (std::size_t& row : blank_rows)
    row -= std::ranges::lower_bound(unwanted, row) - unwanted.begin();
  rows -= unwanted.size();
}

std::string TableBatch::place(std::size_t row) const {
  return lines.empty() ? fmt::format("{}: row {}", file, first_row + row)
                       : fmt::format("{}:{}", file, lines[row]);
}

void RawTable::scan_floats(const FloatVisitor& /*visit*/) const {
  throw std::logic_error(info_.name + " is not a table of floats");
}

std::vector<PassedOver> RawTable::passed_over() const {
  const std::scoped_lock lock(mutex_);
  std::vector<PassedOver> all = info_.passed_over;
  all.insert(all.end(), passed_by_scan_.begin(), passed_by_scan_.end());
  return all;
}

void RawTable::record_passed_over(std::vector<PassedOver> counts) const {
  std::erase_if(counts, [](const PassedOver& passed) { return passed.count == 0; });
  const std::scoped_lock lock(mutex_);
  passed_by_scan_ = std::move(counts);
}

std::optional<std::size_t> RawTable::find_declared(Declared role) const {
  const auto found = std::ranges::find(info_.columns, role, &Column::declared);
  if (found == info_.columns.end()) return std::nullopt;
  return found - info_.columns.begin();
}

std::optional<std::size_t> RawTable::find(std::string_view column) const {
  const std::vector<Column>& columns = info_.columns;
  auto found = std::ranges::find(columns, column, &Column::name);
  if (found == columns.end()) {
    found = std::ranges::find(columns, lower_case(column),
                              [](const Column& other) { return lower_case(other.name); });
  }
  if (found != columns.end()) return found - columns.begin();
  if (column == "last") return last_data_column();
  const std::int64_t number = parse_integer(column).value_or(-1);
  return number >= 0 && number < std::ssize(columns) ? std::optional<std::size_t>(number)
                                                     : std::nullopt;
}

std::size_t RawTable::require(std::string_view column, std::string_view flag) const {
  if (const std::optional<std::size_t> found = find(column)) return *found;
  if (info_.rows == 0U && !info_.has_header)
    throw InputError("{}: it is empty. Check that it was written whole.", info_.name);
  throw InputError("{}: it has no column {}, which {} names. Its columns are {}.", info_.name,
                   shown(column), flag, column_names());
}

std::optional<std::size_t> RawTable::find_named(bool (*test)(std::string_view)) const {
  const auto found = std::ranges::find_if(info_.columns, test, &Column::name);
  if (!info_.has_header || found == info_.columns.end()) return std::nullopt;
  return found - info_.columns.begin();
}

std::size_t RawTable::last_data_column() const {
  const auto holds_no_data = [](const Column& column) {
    return column.seems_empty || column.declared == Declared::index ||
           (column.declared == Declared::id && !column.type.empty());
  };
  std::size_t end = info_.columns.size();
  while (end > 1 && holds_no_data(info_.columns[end - 1])) --end;
  return end - 1;
}

std::string RawTable::column_names() const {
  constexpr std::size_t kNamesShown = 12;
  const std::size_t count = info_.columns.size();
  if (!info_.has_header) return fmt::format("numbered 0 to {}, with no header", count - 1);
  std::string names;
  for (std::size_t column = 0; column < std::min(count, kNamesShown); ++column) {
    names += (column > 0 ? ", " : "") + shown(info_.columns[column].name);
  }
  return count > kNamesShown ? fmt::format("{} and {} more", names, count - kNamesShown) : names;
}

Declared declared_by_name(std::string_view name) {
  const std::size_t colon = name.find(':');
  const std::string_view field = colon == std::string_view::npos ? name : name.substr(colon);
  const std::string_view role = field.substr(0, field.find_first_of("({"));
  if (role == ":START_ID" || role == "~from") return Declared::source;
  if (role == ":END_ID" || role == "~to") return Declared::target;
  if (role == ":ID" || role == "~id") return Declared::id;
  if (role == ":TYPE" || role == ":LABEL" || role == "~label") return Declared::kind;
  return role == ":IGNORE" ? Declared::ignored : Declared::nothing;
}

std::vector<Column> numbered_columns(std::size_t count) {
  std::vector<Column> columns(count);
  for (std::size_t column = 0; column < count; ++column) {
    columns[column].name = std::to_string(column);
  }
  return columns;
}

}  // namespace ginex
