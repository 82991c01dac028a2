#include "lists/list_reading.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "edges/edge_table.hpp"
#include "formats/readers.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/size.hpp"
#include "ginex/dataset/node_ids.hpp"
#include "ginex/dataset/times.hpp"
#include "roles/roles.hpp"

namespace ginex {
namespace {

/// Each look-up reads the whole id map, so it takes many ids.
constexpr Bytes kLookUpBytes = 32 * kMiB;
/// The blocks of the file and of the id map.
constexpr Bytes kListBlockBytes = 16 * kMiB;

/// An id is held twice, and has an entry in a hash table.
constexpr Bytes look_up_bytes(std::string_view id) { return 160 + 2 * id.size(); }

/// What a file may call its rows' times: as the labels or the edges did, or plainly so.
std::vector<std::string> time_names(const Dataset& dataset) {
  if (!dataset.info().time) return {};
  std::vector<std::string> names = {dataset.info().time->column, "time"};
  const nlohmann::json& recipe = dataset.recipe();
  const std::string of_edges =
      recipe.is_object() ? recipe.value("/flags/--time-column"_json_pointer, "") : "";
  if (!of_edges.empty() && !parse_integer(of_edges)) names.push_back(of_edges);
  return names;
}

/// `predict` puts a quote before an id that a spreadsheet would run, and its files can be read
/// back.
std::vector<std::optional<Row>> rows_of_listed(const NodeIds& known,
                                               std::vector<std::string>& ids) {
  std::vector<std::optional<Row>> rows = known.rows_of(ids);
  bool was_quoted = false;
  for (std::size_t at = 0; at < ids.size(); ++at) {
    if (rows[at] || ids[at].size() < 2 || ids[at][0] != '\'' ||
        std::string_view("=+-@").find(ids[at][1]) == std::string_view::npos)
      continue;
    ids[at].erase(0, 1);
    was_quoted = true;
  }
  if (was_quoted) rows = known.rows_of(ids);
  return rows;
}

[[noreturn]] void throw_unknown(const RawTable& table, std::size_t column, std::size_t index,
                                const std::string& type) {
  std::string culprit;
  std::size_t seen = 0;
  table.scan({.columns = {column}}, [&](const TableBatch& batch) {
    std::string spare;
    if (index >= seen && index < seen + batch.rows) {
      const std::size_t row = index - seen;
      culprit = batch.place(row) + ": " + shown(batch.columns.front().text(row, spare));
    }
    seen += batch.rows;
  });
  throw InputError("{} is not a node of {}the dataset. Remove it, or import a graph that has it.",
                   culprit, type.empty() ? "" : "type " + type + " in ");
}

/// Whether its first cell counts from 1970, or is a date in an order that cannot be read.
bool starts_with_time(const RawTable& table, std::size_t column) {
  return std::ranges::any_of(
      first_rows(table, {column}, 1).cells.front(), [](const std::string& cell) {
        return is_ambiguous_date(cell) || !epoch_unit(parse_number(cell, '.').value_or(0)).empty();
      });
}

}  // namespace

TablePtr open_list(const std::string& path, const Dataset& dataset,
                   const std::vector<std::size_t>& types, TableHints hints) {
  hints.is_node = [&dataset, types](std::string_view id) {
    return std::ranges::any_of(types, [&](std::size_t type) {
      return NodeIds(dataset, type).rows_of(std::array{std::string(id)}).front().has_value();
    });
  };
  std::ranges::move(time_names(dataset), std::back_inserter(hints.column_names));
  return path == "-" ? open_table(standard_input(hints.scratch), hints)
                     : open_table(std::vector{path}, hints);
}

std::optional<std::size_t> column_called(const RawTable& table,
                                         const std::vector<std::string>& names) {
  if (!table.info().has_header) return std::nullopt;
  for (const std::string& name : names) {
    const std::optional<std::size_t> column = table.find(name);
    if (column && is_one_of(table.info().columns[*column].name, {lower_case(name)})) return column;
  }
  return std::nullopt;
}

std::optional<std::size_t> list_time_column(const RawTable& table, const Dataset& dataset) {
  return column_called(table, time_names(dataset));
}

void note_reading(const RawTable& table, const Dataset& dataset,
                  std::span<const std::size_t> used) {
  const TableInfo& info = table.info();
  for (const std::string& text : info.notes) note(text);
  if (!dataset.info().time || list_time_column(table, dataset)) return;
  for (std::size_t column = 0; column < info.columns.size(); ++column) {
    if (std::ranges::count(used, column) > 0) continue;
    if (info.has_header && !may_hold_times(table, column) && !starts_with_time(table, column))
      continue;
    warn(fmt::format(
        "{}: column {} may hold times, but is passed over. To score each row as of its own time, "
        "call that column {} in a header.",
        info.name, shown(info.columns[column].name), shown(dataset.info().time->column)));
    return;
  }
}

Bytes list_reading_memory(const RawTable& table, std::uint64_t ids) {
  // A short list must not raise the least budget. An id is taken to be no longer than 256 bytes.
  return table.info().memory + std::min(kLookUpBytes + kListBlockBytes, ids * kKiB);
}

void for_each_listed_row(const RawTable& table, std::size_t column, const Dataset& dataset,
                         std::size_t type, const std::function<void(Row)>& visit) {
  const NodeIds known(dataset, type);
  std::vector<std::string> ids;
  Bytes held = 0;
  std::size_t done = 0;
  const auto look_up = [&] {
    for (const std::optional<Row>& row : rows_of_listed(known, ids)) {
      if (!row) throw_unknown(table, column, done, dataset.info().node_types[type].name);
      visit(*row);
      ++done;
    }
    ids.clear();
    held = 0;
  };
  table.scan({.columns = {column}}, [&](const TableBatch& batch) {
    std::string spare;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      held += look_up_bytes(ids.emplace_back(batch.columns.front().id(row, spare)));
      if (held >= kLookUpBytes) look_up();
    }
  });
  look_up();
  for (const auto& [file, what, count, first] : table.passed_over()) {
    note_once(fmt::format("{}: skipped {} {}{}{}.", file, format_count(count), what,
                          first.empty() ? "" : "; the first is ", first));
  }
}

std::vector<Time> listed_times(const RawTable& table, const Dataset& dataset) {
  std::vector<Time> times;
  const std::optional<std::size_t> column = list_time_column(table, dataset);
  if (!column) return times;
  table.scan({.columns = {*column}}, [&](const TableBatch& batch) {
    std::string spare;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      try {
        times.push_back(
            parse_time(batch.columns.front().text(row, spare), dataset.info().time.value()));
      } catch (const UsageError& fault) {
        throw InputError("{}: {}", batch.place(row), fault.what());
      }
    }
  });
  return times;
}

}  // namespace ginex
