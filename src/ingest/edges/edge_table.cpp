#include "edges/edge_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/column_names.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "roles/roles.hpp"
#include "times/time_columns.hpp"

namespace ginex {
namespace {

std::string kind_of_first_cells(const RawTable& table, std::size_t column) {
  constexpr std::size_t kRowsRead = 64;
  std::vector<std::string> cells = first_rows(table, {column}, kRowsRead).cells.front();
  std::erase_if(cells, spells_missing);
  const auto is_number = [](const auto& cell) {
    return parse_number(cell, '.') || parse_number(cell, ',');
  };
  if (cells.empty()) return "";
  if (std::ranges::all_of(cells,
                          [](const auto& cell) { return days_since_1970(cell).has_value(); }))
    return "dates";
  return std::ranges::all_of(cells, is_number) ? "numbers" : "text";
}

TableHints hints_for_edges(const Import& import, EndNodes nodes) {
  TableHints hints = import.hints;
  hints.role = TableRole::edges;
  if (nodes[0] == nullptr || nodes[1] == nullptr) return hints;
  if (nodes[0] == nodes[1]) return nodes[0]->inform(hints, TableRole::edges);
  hints.is_node = [nodes](std::string_view id) {
    return nodes[0]->contains(id) || nodes[1]->contains(id);
  };
  return hints;
}

std::optional<std::size_t> only_column(const ColumnRoles& roles, Role role) {
  const std::optional<ColumnRoles::Claim> claim = roles.first(role);
  return claim ? std::optional(claim->column) : std::nullopt;
}

void note_passed_times(const Import& import, const RawTable& table, const ColumnRoles& roles) {
  if (roles.first(Role::time)) return;
  for (const auto& [column, reason] : roles.skipped()) {
    if (!may_hold_times(table, column)) continue;
    const std::string& name = table.info().columns[column].name;
    import.ledger.passed_times.emplace_back(
        fmt::format("{}: column {}", table.info().name, shown(name)),
        "--time-column " + flag_value(table, column), names_time(name));
  }
}

/// Such as "1,250". A point groups thousands only among semicolons.
bool hangs_on_mark(std::string_view cell, char delimiter) {
  if (cell.find_first_of(delimiter == ';' ? ",." : ",") == std::string_view::npos) return false;
  const std::optional<double> point = parse_number(cell, '.');
  const std::optional<double> comma = parse_number(cell, ',');
  return point && comma && point != comma;
}

/// As the first rows show it. A later number with the other mark is then refused as no number.
std::optional<char> decimal_mark_of_edges(const EdgeTable& edges) {
  constexpr std::size_t kRowsRead = 4096;
  std::vector<std::size_t> columns = edges.features;
  if (edges.weight) columns.push_back(*edges.weight);
  if (columns.empty() || edges.table->info().delimiter == 0) return '.';
  for (const std::vector<std::string>& cells : first_rows(*edges.table, columns, kRowsRead).cells) {
    for (const std::string& cell : cells) {
      const bool takes_point = parse_number(cell, '.').has_value();
      if (takes_point != parse_number(cell, ',').has_value()) return takes_point ? '.' : ',';
    }
  }
  return std::nullopt;
}

/// The table's own names for the ends, in any letter case. In a table of two columns, one name
/// tells both. Empty if it has no such columns.
EndColumns ends_called(const RawTable& table, const EndColumns& known) {
  const std::vector<Column>& columns = table.info().columns;
  EndColumns ends;
  for (std::size_t end = 0; end < ends.size(); ++end) {
    const std::optional<std::size_t> found = table.find(known[end]);
    if (found && !known[end].empty() && is_one_of(columns[*found].name, {lower_case(known[end])}))
      ends[end] = columns[*found].name;
  }
  if (columns.size() == 2 && ends[0].empty() != ends[1].empty())
    ends[ends[0].empty() ? 0 : 1] = columns[columns[0].name == ends[0] + ends[1] ? 1 : 0].name;
  return ends[0].empty() || ends[1].empty() ? EndColumns{} : ends;
}

/// Many tools list links and negatives in one file, with a label of 1 or 0. All would become links.
void refuse_marked_negatives(const EdgeTable& pairs) {
  const TableInfo& info = pairs.table->info();
  for (std::size_t column = 0; info.has_header && column < info.columns.size(); ++column) {
    if (!names_label(info.columns[column].name) ||
        std::ranges::count(pairs.ends.columns, column) > 0 ||
        std::ranges::count(pairs.features, column) > 0 || column == pairs.weight)
      continue;
    std::set<double> values;
    pairs.table->scan({.columns = {column}}, [&](const TableBatch& batch) {
      for (std::size_t row = 0; row < batch.rows && values.size() <= 2; ++row) {
        const double value = batch.columns.front().number(row, '.').value_or(NAN);
        if (!std::isnan(value)) values.insert(value);
      }
    });
    if (values != std::set<double>{0, 1}) continue;
    throw InputError(
        "{}: column {} holds 0 and 1, but all the pairs of one file are links, or all negatives. "
        "Move "
        "those with 0 to a file for --valid-negatives or --test-negatives, or remove the column.",
        info.name, shown(info.columns[column].name));
  }
}

}  // namespace

std::optional<double> EdgeTable::number(const TableBatch& batch, const Cells& cells,
                                        std::size_t row) const {
  if (!decimal_mark && cells.form == Cells::Form::text &&
      hangs_on_mark(cells.texts[row], table->info().delimiter)) {
    throw InputError(
        "{}: {} may be a fraction, or have its thousands grouped. Pass --decimal point or "
        "--decimal comma.",
        batch.place(row), shown(cells.texts[row]));
  }
  return cells.number(row, decimal_mark.value_or('.'));
}

bool may_hold_times(const RawTable& table, std::size_t column) {
  return names_time(table.info().columns[column].name) ||
         kind_of_first_cells(table, column) == "dates";
}

EdgeTable open_edges(Import& import, const RawGraph& graph, EndNodes nodes) {
  const PreprocessOptions& options = import.options;
  const TableHints hints = hints_for_edges(import, nodes);
  TablePtr table = import.adopt(graph.edges(hints));
  const TableInfo& info = table->info();
  const ColumnRoles roles =
      decide_edge_roles(import, *table, nodes[0] == nodes[1] ? nodes[0] : nullptr);
  const std::size_t from = roles.with(Role::source).front();
  const std::size_t to = roles.with(Role::target).front();
  import.account(*table, roles,
                 [&](std::size_t column) { return kind_of_first_cells(*table, column); });
  import.recipe.source_came_last = from > to;
  if (import.like && info.has_header &&
      roles.first(Role::source).value().evidence == Evidence::position &&
      !import.like->undirected) {
    import.warn(
        "{}: messages flow from {} to {}, since --like knows neither name. If the first graph's "
        "went the other way, pass --source-column and --target-column.",
        info.name, shown(info.columns[from].name), shown(info.columns[to].name));
  }
  const bool stands_for_both = (graph.both_ways || info.symmetric) && !hints.has_two_types;
  if (stands_for_both && import.like && !import.like->undirected) {
    throw InputError(
        "{}: it is undirected, but the graph of --like is directed. Import that one with "
        "--undirected.",
        info.name);
  }
  if (stands_for_both)
    import.note("{}: it lists each edge one way, so the other is added", info.name);
  note_passed_times(import, *table, roles);
  EdgeTable edges{.table = std::move(table),
                  .ends = {.columns = {from, to}},
                  .undirected = options.undirected || stands_for_both,
                  .time = only_column(roles, Role::time),
                  .weight = only_column(roles, Role::weight),
                  .split = only_column(roles, Role::split),
                  .features = roles.with(Role::feature)};
  if (edges.features.size() > kMostEdgeFeatures) {
    throw UsageError("--edge-features names {} columns, but the limit is {}. Name fewer.",
                     edges.features.size(), kMostEdgeFeatures);
  }
  edges.decimal_mark = options.decimal_mark ? options.decimal_mark : decimal_mark_of_edges(edges);
  return edges;
}

EdgeTable open_pairs(Import& import, const TableOpener& opener, const EndColumns& known,
                     EndNodes nodes, bool is_stored) {
  const PreprocessOptions& stated = import.options;
  TableHints hints = hints_for_edges(import, nodes);
  if (!known[0].empty())
    hints.column_names.insert(hints.column_names.end(), known.begin(), known.end());
  const TablePtr table = opener(hints);
  const TableInfo& info = table->info();
  if (first_rows(*table, {0}, 1).cells.front().empty()) {
    throw InputError(
        "{}: it names no pair. List a source and a target on each line, or leave it out.",
        info.name);
  }
  const EndColumns ends = ends_called(*table, known);
  const bool is_alike = !ends[0].empty();
  Import reading(import.ledger,
                 {.source_type = stated.source_type,
                  .target_type = stated.target_type,
                  .time_column = stated.time_column,
                  .weight_column = is_stored ? stated.weight_column : "",
                  .edge_features = is_stored ? stated.edge_features : "",
                  .source_column = ends[0],
                  .target_column = ends[1],
                  .decimal_mark = stated.decimal_mark},
                 std::nullopt);
  const std::size_t reported = import.report.used_columns.size();
  EdgeTable pairs = open_edges(
      reading, {.edges = [&](const TableHints& /*hints*/) { return TablePtr(table); }}, nodes);
  for (UsedColumns& used : std::span(import.report.used_columns).subspan(reported)) {
    if (is_alike && used.role <= Role::target)
      used.evidence = info.has_header ? Evidence::name : Evidence::position;
  }
  refuse_marked_negatives(pairs);
  return pairs;
}

}  // namespace ginex
