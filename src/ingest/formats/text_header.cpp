#include <algorithm>

#include "spelling.hpp"
#include "text_sample.hpp"

namespace ginex {
namespace {

using Records = std::span<const SampleRecord>;
using CellTest = bool (*)(std::string_view);

bool is_fraction(std::string_view cell) { return is_value(cell) && !parse_integer(cell); }

/// Whether a column's first cell fails a test that at least `share` of those below it pass.
bool stands_out(const SampleRecord& first, Records below, std::size_t column, CellTest test,
                double share) {
  double filled = 0;
  double passed = 0;
  for (const SampleRecord& record : below) {
    if (column >= record.cells.size() || spells_missing(record.cells[column])) continue;
    filled += 1;
    passed += test(record.cells[column]) ? 1 : 0;
  }
  const std::string& cell = first.cells[column];
  return !spells_missing_number(cell) && !test(cell) && filled > 0 && passed >= share * filled;
}

bool any_stands_out(const SampleRecord& first, Records below, CellTest test, double share) {
  for (std::size_t column = 0; column < first.cells.size(); ++column) {
    if (stands_out(first, below, column, test, share)) return true;
  }
  return false;
}

/// The header that pandas writes for columns without names: 0, 1, 2, perhaps after an empty cell.
bool counts_columns(const SampleRecord& first) {
  const std::size_t start = first.cells.front().empty() ? 1 : 0;
  for (std::size_t column = start; column < first.cells.size(); ++column) {
    if (first.cells[column] != std::to_string(column - start)) return false;
  }
  return first.cells.size() > 1;
}

bool is_usual_name(std::string_view cell) {
  return names_id(cell) || names_label(cell) || names_source(cell) || names_target(cell) ||
         is_one_of(cell, {"split", "id1", "id_1", "node1", "node_1"});
}

bool recurs(const SampleRecord& first, Records below) {
  return std::ranges::any_of(below, [&](const SampleRecord& record) {
    const auto shared = std::ranges::find_first_of(record.cells, first.cells);
    return record.cells != first.cells && shared != record.cells.end() && !shared->empty();
  });
}

bool starts_with_name(const SampleRecord& first, Records below) {
  const std::string& cell = first.cells.front();
  return !is_value(cell) && (names_id(cell) || stands_out(first, below, 0, has_digit, 1));
}

}  // namespace

bool is_value(std::string_view cell) {
  std::vector<double> list;
  return !spells_missing(cell) &&
         (parse_number(cell, '.') || parse_number(cell, ',') || parse_boolean(cell) ||
          parse_list(cell, list) || is_decorated_number(cell));
}

bool names_mentioned_column(const SampleRecord& record, const TableHints& hints) {
  return std::ranges::any_of(hints.column_names, [&](const std::string& name) {
    const auto is_same = [&](const std::string& cell) {
      return is_one_of(cell, {lower_case(name)});
    };
    return name != "last" && !is_value(name) && std::ranges::any_of(record.cells, is_same);
  });
}

std::optional<bool> is_header(const SampleRecord& first, Records below, const TableHints& hints) {
  const auto any_cell = [&](const auto& test) { return std::ranges::any_of(first.cells, test); };
  if (names_mentioned_column(first, hints)) return true;
  if (hints.is_node &&
      any_cell([&](const auto& cell) { return !is_value(cell) && hints.is_node(cell); })) {
    return any_cell(is_usual_name) && !recurs(first, below);
  }
  if (counts_columns(first) &&
      (first.cells.front().empty() ||
       (first.cells.size() > 2 &&
        stands_out(first, below, first.cells.size() - 1, is_fraction, 1)))) {
    return true;
  }
  // Names and numbers mix in a header such as "id,2023,2024", but also in a row with a mistake.
  if (any_cell(is_value)) return hints.role == TableRole::nodes && starts_with_name(first, below);
  if (any_stands_out(first, below, is_value, 0.6)) return true;
  if (recurs(first, below)) return false;
  if (any_cell(is_usual_name) || any_stands_out(first, below, has_digit, 1)) return true;
  if (std::ranges::all_of(first.cells, has_digit)) return false;
  return hints.is_node ? std::optional(true) : std::nullopt;
}

}  // namespace ginex
