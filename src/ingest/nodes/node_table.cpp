#include "node_table.hpp"

#include <algorithm>

#include "formats/column_names.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "ginex/storage/row_set.hpp"
#include "row_positions.hpp"

namespace ginex {

void throw_repeated_id(const TableBatch& batch, std::size_t column, std::size_t row,
                       bool of_labels) {
  std::string spare;
  throw InputError(
      "{}: the id {} is repeated. Keep one row for each node, or pass the right --id-column.{}",
      batch.place(row), shown(batch.columns[column].text(row, spare)),
      of_labels ? " For labels at several times, pass --label-time-column." : "");
}

void throw_unclear_labels(const NodeTable& table) {
  throw InputError(
      "{}: it is not clear which column holds the labels. Pass --label-column; the columns are {}.",
      table.info().name, table.table().column_names());
}

std::optional<std::size_t> NodeTable::id_column() const {
  const std::optional<ColumnRoles::Claim> claim = roles_.first(Role::id);
  return claim && !own_nodes_ ? std::optional(claim->column) : std::nullopt;
}

std::uint64_t NodeTable::own_rows() const {
  return profile_.rows + (id_column() ? 0 : profile_.inner_blank_rows);
}

void NodeTable::match(Import& import, const Nodes& nodes, RowPositions& positions) {
  nodes_ = &nodes;
  allows_unknown_ = import.options.unknown != UnknownNodes::error;
  if (const std::optional<std::size_t> column = id_column()) {
    in_order_ = profile_.rows <= nodes.count() &&
                profile_.columns[*column].ids == nodes.digest(static_cast<Row>(profile_.rows));
  } else {
    match_row_count(import);
    positions_ = positions.rows_of(info().name);
    in_order_ = positions_.empty();
  }
}

void NodeTable::match_to_itself() { nodes_ = &own_nodes_.emplace(static_cast<Row>(profile_.rows)); }

// A blank row may be a spreadsheet's spacing or a node without values. The count tells which.
void NodeTable::match_row_count(Import& import) {
  const std::uint64_t nodes = nodes_->listed();
  if (profile_.rows == nodes) return;
  keeps_blank_rows_ = own_rows() <= nodes && nodes <= profile_.rows + profile_.blank_rows;
  if (keeps_blank_rows_) {
    import.note("{}: {} blank row(s) stand for nodes without values", info().name,
                format_count(nodes - profile_.rows));
    return;
  }
  const bool is_off_by_one = profile_.rows + 1 == nodes || profile_.rows == nodes + 1;
  throw InputError("{}: it has {} rows, but the graph has {} nodes. Give one row for each{}.",
                   info().name, format_count(profile_.rows), format_count(nodes),
                   is_off_by_one && info().delimiter != 0
                       ? ", pass --id-column, or say with --header whether the first line is a row"
                       : ", or pass --id-column");
}

void NodeTable::scan(std::vector<std::size_t> columns, const Visitor& visit,
                     Repeats repeats) const {
  const std::optional<std::size_t> id = id_column();
  const std::size_t id_at = columns.size();
  if (id) columns.push_back(*id);
  RowSet seen(id && !in_order_ ? nodes_->count() : 0);
  std::uint64_t position = 0;
  FaultCount unknown;
  std::vector<Row> rows;
  table_->scan({.columns = columns, .blank_rows = keeps_blank_rows_}, [&](TableBatch& batch) {
    if (in_order_ || !id) {
      const std::uint64_t end = id ? profile_.rows : nodes_->listed();
      batch.rows = std::min(batch.rows, end - position);
      rows.resize(batch.rows);
      for (Row& row : rows) row = node_at(position++);
    } else {
      nodes_->find(batch, id_at, rows);
      for (std::size_t index = 0; index < batch.rows; ++index) {
        if (rows[index] == kNoNode) {
          unknown.add(batch, batch.columns[id_at], index);
          continue;
        }
        if (repeats == Repeats::refused && seen.contains(rows[index])) {
          throw_repeated_id(batch, id_at, index, roles_.first(Role::label).has_value());
        }
        seen.insert(rows[index]);
      }
    }
    visit(batch, rows);
  });
  if (unknown.count > 0 && !allows_unknown_) {
    throw InputError("{} {} ({} row(s) like this). Remove them, or pass --drop-unknown.",
                     unknown.first, nodes_->why_unknown(), format_count(unknown.count));
  }
  unknown_ = std::move(unknown);
}

char NodeTable::decimal_mark(Import& import, std::span<const std::size_t> columns) const {
  if (import.options.decimal_mark) return *import.options.decimal_mark;
  const std::optional<char> mark = decimal_mark_of(
      info(), profile_, columns, import.like ? import.like->decimal_mark : std::nullopt);
  if (mark) import.recipe.decimal_mark = mark;
  if (mark == ',') import.note("{}: numbers are read with decimal commas", info().name);
  return mark.value_or('.');
}

void NodeTable::account(Import& import) const {
  import.account(*table_, roles_, [&](std::size_t column) {
    constexpr std::array kKinds = {"", "numbers", "lists", "text", "numbers and text"};
    if (profile_.columns[column].holds_dates()) return "dates";
    return kKinds.at(static_cast<std::size_t>(profile_.columns[column].kind()));
  });
  for (const auto& [column, reason] : roles_.skipped()) {
    const std::string& name = info().columns[column].name;
    const bool has_labels = roles_.first(Role::label) && !import.options.labels.empty();
    if (!profile_.columns[column].holds_dates() && !(has_labels && names_time(name))) continue;
    if (roles_.first(Role::time) || roles_.first(Role::label_time) || reason == "ignored") continue;
    import.ledger.passed_times.emplace_back(
        fmt::format("{}: column {}", info().name, shown(name)),
        has_labels ? "--label-time-column" : "--node-time-column", names_time(name));
  }
  if (unknown_.count == 0) return;
  import.report.skipped_rows.push_back(
      {info().name, "row(s) that name an unknown node", unknown_.count, unknown_.first});
}

}  // namespace ginex
