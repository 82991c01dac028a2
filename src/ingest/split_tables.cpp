#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "splits.hpp"

namespace ginex {
namespace {

/// A longer list of nothing but 0 and 1 is no list of ids.
constexpr std::uint64_t kMostBinaryIds = 8;

std::size_t column_of_split(const Table& table, std::optional<std::uint64_t> index) {
  const TableInfo& info = table.info();
  const std::size_t first = table.first_data_column(1);
  const std::size_t count = table.last_data_column() + 1 - first;
  if (count > 1 && !index && !info.is_array) {
    throw InputError(
        "{}: it has {} columns, but a split is one id or one mask value in each row. Pass "
        "--split-index to choose a column.",
        info.name, count);
  }
  if (index >= count) {
    throw InputError("{}: --split-index is {}, but it holds {} split(s), numbered from 0.",
                     info.name, index.value_or(0), count);
  }
  return first + index.value_or(0);
}

}  // namespace

bool is_mask(const Table& table, std::size_t column, std::uint64_t nodes) {
  std::uint64_t rows = 0;
  bool all_binary = true;
  bool has_booleans = table.info().columns[column].booleans;
  table.scan({.columns = {column}}, [&](const TableBatch& batch) {
    const Cells& cells = batch.columns.front();
    for (std::size_t row = 0; row < batch.rows && all_binary; ++row) {
      const std::int64_t value = cells.integer_id(row).value_or(-1);
      const bool is_boolean = cells.form == Cells::Form::text && parse_boolean(cells.texts[row]);
      has_booleans = has_booleans || is_boolean;
      all_binary = is_boolean || value == 0 || value == 1;
    }
    rows += batch.rows;
  });
  if (!all_binary || rows == 0) return false;
  if (rows == nodes) return has_booleans || rows > 2;
  if (!has_booleans && rows <= kMostBinaryIds) return false;
  throw InputError("{}: it is a mask of {} values, but the graph has {} nodes. Give one for each.",
                   table.info().name, format_count(rows), format_count(nodes));
}

std::optional<Split> split_named(std::string_view name) {
  if (is_one_of(name, {"train", "training"})) return Split::train;
  if (is_one_of(name, {"valid", "val", "validation", "dev"})) return Split::valid;
  return is_one_of(name, {"test", "testing"}) ? std::optional(Split::test) : std::nullopt;
}

std::uint64_t read_split(const Table& table, std::optional<std::uint64_t> index, const Nodes& nodes,
                         RowSet& members) {
  const Selection selection{.columns = {column_of_split(table, index)}};
  if (is_mask(table, selection.columns.front(), nodes.listed())) {
    Row node = 0;
    table.scan(selection, [&](const TableBatch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row, ++node) {
        if (batch.columns.front().number(row, '.') == 1) members.insert(node);
      }
    });
    return 0;
  }
  std::uint64_t repeats = 0;
  FaultCount unknown;
  std::vector<Row> rows;
  table.scan(selection, [&](const TableBatch& batch) {
    nodes.find(batch, 0, rows);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (rows[row] == kNoNode) {
        unknown.add(batch, batch.columns.front(), row);
      } else {
        repeats += members.contains(rows[row]) ? 1 : 0;
        members.insert(rows[row]);
      }
    }
  });
  if (unknown.count > 0) {
    throw InputError("{} {} ({} id(s) like this). Remove them from the split.", unknown.first,
                     nodes.why_unknown(), format_count(unknown.count));
  }
  return repeats;
}

void read_split_column(SplitColumn column, SplitSets& splits) {
  column.table->scan({column.column}, [&](const TableBatch& batch, std::span<const Row> nodes) {
    std::string spare;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::string_view name = batch.columns.front().text(row, spare);
      if (nodes[row] == kNoNode || spells_missing(name)) continue;
      if (const std::optional<Split> split = split_named(name)) {
        splits[static_cast<std::size_t>(*split)].insert(nodes[row]);
      } else if (!is_one_of(name, {"none", "unlabeled", "unlabelled", "unused"})) {
        throw InputError("{}: {} names no split. Write train, valid or test, or leave it empty.",
                         batch.place(row), shown(name));
      }
    }
  });
}

}  // namespace ginex
