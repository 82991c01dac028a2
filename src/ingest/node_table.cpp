#include "node_table.hpp"

#include <algorithm>

#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "ginex/storage/row_set.hpp"

namespace ginex {
namespace {

/// Fewer rows than this are too often the numbers 0..N-1 by chance.
constexpr Row kLeastRowsToSuspect = 4;

}  // namespace

void throw_repeated_id(const TableBatch& batch, std::size_t column, std::size_t row) {
  std::string spare;
  throw InputError(
      "{}: the id {} is repeated. Keep one row for each node, or pass the right --id-column.",
      batch.place(row), shown(batch.columns[column].text(row, spare)));
}

NodeTable::NodeTable(TablePtr table, std::optional<std::size_t> id_column)
    : table_(std::move(table)),
      id_column_(id_column),
      profile_(profile_of(*table_, id_column)),
      reserved_(info().columns.size()) {
  if (id_column) reserve(*id_column);
}

std::uint64_t NodeTable::own_rows() const {
  return profile_.rows + (id_column_ ? 0 : profile_.inner_blank_rows);
}

void NodeTable::match(Import& import, const Nodes& nodes, std::span<const std::size_t> chosen) {
  nodes_ = &nodes;
  allows_unknown_ = import.options.unknown != UnknownNodes::error;
  if (id_column_) {
    in_order_ = profile_.rows <= nodes.count() &&
                profile_.columns[*id_column_].ids == nodes.digest(static_cast<Row>(profile_.rows));
  } else {
    match_row_count(import);
    if (reserved_.size() > 1) refuse_unmatched_ids(import, chosen);
  }
  if (info().columns.size() > 1 && table_->first_data_column(1) == 1 && !is_reserved(0)) {
    reserve(0);
    import.skip_column(*table_, 0, "row numbers");
  }
}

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

void NodeTable::refuse_unmatched_ids(Import& import, std::span<const std::size_t> chosen) {
  const IdDigest nodes = nodes_->digest(nodes_->listed());
  const IdDigest from_one = IdDigest::of_range(1, nodes_->ids() ? 0 : nodes.count);
  const std::size_t first = table_->first_data_column(1);
  std::optional<std::size_t> suspect;
  bool is_confirmed = false;
  for (std::size_t column = 0; column < (info().is_array ? 1 : reserved_.size()); ++column) {
    const std::optional<IdDigest>& ids = profile_.columns[column].ids;
    const bool is_named = info().has_header && names_id(info().columns[column].name);
    const bool is_chosen = is_reserved(column) || std::ranges::count(chosen, column) > 0;
    if (!ids || is_chosen || column < first) continue;
    if (!is_named && !nodes_->ids() && nodes.count < kLeastRowsToSuspect) continue;
    if (ids == nodes) {
      is_confirmed = true;
      if (info().is_array || (!is_named && column != first && !nodes_->ids())) continue;
      reserve(column);
      import.skip_column(*table_, column, "the node ids, in order");
    } else if (is_named || ids->members == nodes.members ||
               (column == first && !info().is_array && ids->members == from_one.members)) {
      suspect = suspect.value_or(column);
    }
  }
  const std::optional<IdDigest>& row_numbers = profile_.columns.front().ids;
  if (first == 1 && row_numbers && row_numbers != nodes && row_numbers->members == nodes.members) {
    suspect = 0;
  }
  if (!suspect || is_confirmed) return;
  const std::string& name = info().columns[*suspect].name;
  throw InputError(
      "{}: column {} looks like node ids that do not follow the order of the rows, so the rows "
      "cannot be matched by position. Pass --id-column {}.",
      info().name, shown(name), name.empty() ? "0" : name);
}

std::uint64_t NodeTable::scan(std::vector<std::size_t> columns, const Visitor& visit) const {
  const std::size_t id_at = columns.size();
  if (id_column_) columns.push_back(*id_column_);
  RowSet seen(in_order_ ? 0 : nodes_->count());
  std::uint64_t position = 0;
  FaultCount unknown;
  std::vector<Row> rows;
  table_->scan({.columns = columns, .blank_rows = keeps_blank_rows_}, [&](TableBatch& batch) {
    if (in_order_) {
      const std::uint64_t end = id_column_ ? profile_.rows : nodes_->listed();
      batch.rows = std::min(batch.rows, end - position);
      rows.resize(batch.rows);
      for (Row& row : rows) row = static_cast<Row>(position++);
    } else {
      nodes_->find(batch, id_at, rows);
      for (std::size_t index = 0; index < batch.rows; ++index) {
        if (rows[index] == kNoNode) {
          unknown.add(batch, batch.columns[id_at], index);
          continue;
        }
        if (seen.contains(rows[index])) throw_repeated_id(batch, id_at, index);
        seen.insert(rows[index]);
      }
    }
    visit(batch, rows);
  });
  if (unknown.count > 0 && !allows_unknown_) {
    throw InputError("{} {} ({} row(s) like this). Remove them, or pass --drop-unknown.",
                     unknown.first, nodes_->why_unknown(), format_count(unknown.count));
  }
  return unknown.count;
}

char NodeTable::decimal_mark(Import& import, std::span<const std::size_t> columns) const {
  if (import.options.decimal_mark) return *import.options.decimal_mark;
  const char mark = decimal_mark_of(info(), profile_, columns);
  if (mark == ',') import.note("{}: numbers are read with decimal commas", info().name);
  return mark;
}

}  // namespace ginex
