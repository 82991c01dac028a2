#include "node_census.hpp"

#include <algorithm>
#include <utility>

#include "distinct_names.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/progress.hpp"
#include "ginex/base/size.hpp"
#include "ginex/dataset/node_ids.hpp"

namespace ginex {
namespace {

IdTable read_ids(const MemoryBudget& budget, const NodeTable& table, std::size_t column) {
  IdTable ids(budget);
  ids.reserve(table.profile().rows, table.profile().columns[column].id_bytes);
  table.table().scan({.columns = {column}}, [&](const TableBatch& batch) {
    const BatchIds texts(batch, 0);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::string_view id = texts.views()[row];
      if (!ids.add(id)) throw_repeated_id(batch, 0, row);
      const bool is_last = ids.size() == table.profile().rows && ids.size() > 1;
      if (is_last && is_one_of(id, {"total", "total:", "totals", "grand total", "sum"})) {
        throw InputError("{}: the last row, {}, looks like a sum and not a node. Remove it.",
                         batch.place(row), shown(id));
      }
    }
  });
  return ids;
}

/// With no table to check them against, ids that stand out among integers are likely mistakes.
struct OddIds {
  std::uint64_t integers = 0;
  FaultCount misspelled;  ///< Such as "1,200", "1.2E3" or "NaN".
  FaultCount words;
  FaultCount missing;  ///< R's "NA", and what other tools write for a cell that is empty.

  void add(const TableBatch& batch, std::size_t column, std::size_t row, std::string_view id,
           bool has_nulls) {
    if (id.find_first_not_of("-0123456789") == std::string_view::npos && has_digit(id)) {
      ++integers;
      return;
    }
    constexpr std::array<std::string_view, 6> kNulls = {"NA", "N/A", "n/a", "NULL", "null", "None"};
    if (is_missing_mark(id) || (!has_nulls && std::ranges::count(kNulls, id) > 0)) {
      missing.add(batch, batch.columns[column], row);
      return;
    }
    const bool has_mark = id.find_first_of("., +") != std::string_view::npos;
    const bool is_number =
        is_decorated_number(id) || (has_mark && (parse_number(id, '.') || parse_number(id, ',')));
    (is_number || spells_missing(id) ? misspelled : words).add(batch, batch.columns[column], row);
  }

  void report(Import& import) const {
    if (missing.count > 0) {
      throw InputError(
          "{} stands for a missing node id. Fill it in, or remove the row. If a node has that "
          "name, list the nodes with --nodes.",
          missing.first);
    }
    if (misspelled.count > 0 && integers > words.count) {
      throw InputError(
          "{} stands among ids that are plain integers ({} id(s) like this). Write it as one, or "
          "list the nodes with --nodes.",
          misspelled.first, format_count(misspelled.count));
    }
    if (words.count > 0 && integers > words.count) {
      import.warn("{} stands among ids that are integers. {} id(s) like this are nodes too.",
                  words.first, format_count(words.count));
    }
  }
};

void collect_unknown(const Nodes& known, const Mentions& mentions, IdTable& found, OddIds& odd) {
  const TableInfo& info = mentions.table->info();
  Progress progress("finding the nodes in " + info.name, info.rows.value_or(0), "rows");
  std::vector<Row> rows;
  std::vector<std::string_view> unknown;
  mentions.table->scan({.columns = mentions.columns}, [&](TableBatch& batch) {
    if (mentions.may_be_empty) remove_empty_keys(batch, known);
    std::vector<BatchIds> ids;
    ids.reserve(batch.columns.size());
    unknown.assign(batch.rows * batch.columns.size(), {});
    for (std::size_t column = 0; column < batch.columns.size(); ++column) {
      const std::vector<std::string_view>& texts = ids.emplace_back(batch, column).views();
      if (known.count() > 0) known.find(batch, column, rows);
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (known.count() > 0 && rows[row] != kNoNode) continue;
        unknown[row * batch.columns.size() + column] = texts[row];
      }
    }
    rows.resize(unknown.size());
    found.find(unknown, rows);
    for (std::size_t at = 0; at < unknown.size(); ++at) {
      if (rows[at] != kNoNode || unknown[at].empty() || !found.add(unknown[at])) continue;
      odd.add(batch, at % batch.columns.size(), at / batch.columns.size(), unknown[at],
              !info.columns[mentions.columns.front()].type.empty());
    }
    progress.advance(batch.rows);
  });
}

/// The ids in ascending order, or none unless they are all integers.
Buffer<std::int64_t> sorted_integers(const MemoryBudget& budget, const IdTable& ids) {
  bool all_integers = true;
  ids.for_each([&](std::string_view id) { all_integers = all_integers && parse_integer(id); });
  if (!all_integers) return {};
  (void)budget.without({{"sorting the node ids", ids.size() * sizeof(std::int64_t)}});
  Buffer<std::int64_t> values(ids.size());
  std::int64_t* next = values.data();
  ids.for_each([&](std::string_view id) { *next++ = parse_integer(id).value_or(0); });
  std::ranges::sort(values);
  return values;
}

IdTable joined_ids(const MemoryBudget& budget, const Nodes& known, const IdTable& added,
                   const Buffer<std::int64_t>& sorted) {
  Bytes text_bytes = added.text_bytes();
  known.for_each_id(known.count(), [&](std::string_view id) { text_bytes += id.size(); });
  IdTable all(budget.without({{"sorting the node ids", sorted.size() * sizeof(std::int64_t)}}));
  all.reserve(std::uint64_t{known.count()} + added.size(), text_bytes);
  const auto add = [&](std::string_view id) { all.add(id); };
  known.for_each_id(known.count(), add);
  for (const std::int64_t id : sorted) add(std::to_string(id));
  if (sorted.empty()) added.for_each(add);
  return all;
}

bool fits(IdType type, std::int64_t least, std::int64_t most) {
  const auto within = [&]<class T>(T /*tag*/) {
    return std::in_range<T>(least) && std::in_range<T>(most);
  };
  if (type == IdType::int32) return within(std::int32_t{});
  return type == IdType::uint32 ? within(std::uint32_t{}) : type != IdType::uint64 || least >= 0;
}

}  // namespace

Nodes counted_nodes(std::uint64_t count, const std::string& origin) {
  if (count == 0 || count > kMostNodes) {
    throw InputError("{}: it gives {} nodes, but a graph must have from 1 to {}.", origin,
                     format_count(count), format_count(kMostNodes));
  }
  return Nodes(static_cast<Row>(count));
}

Nodes counted_from_one(const MemoryBudget& budget, Row count) {
  IdTable ids(budget);
  ids.reserve(count, count * std::to_string(count).size());
  while (ids.size() < count) ids.append_unindexed(fmt::format_int(ids.size() + 1).c_str());
  ids.build_index();
  return Nodes(std::move(ids));
}

Nodes nodes_of(Import& import, const NodeTable& table, std::optional<std::uint64_t> stated) {
  Nodes counted = counted_nodes(stated.value_or(table.own_rows()), table.info().name);
  const std::optional<std::size_t> column = table.id_column();
  if (!column) return counted;
  const ColumnProfile& profile = table.profile().columns[*column];
  if (stated && profile.ids_below <= *stated) return counted;
  if (stated && stated != table.own_rows()) {
    throw InputError("{}: it has {} rows, with ids of their own, but the node count is {}.",
                     table.info().name, format_count(table.own_rows()), format_count(*stated));
  }
  if (profile.ids && profile.ids->members == counted.digest(counted.count()).members)
    return counted;
  return Nodes(read_ids(import.budget, table, *column));
}

Nodes stored_nodes(const MemoryBudget& budget, const Dataset& dataset, std::size_t type) {
  constexpr Row kIdsAtOnce = 4096;
  const NodeIds stored(dataset, type);
  const Row count = dataset.info().node_types[type].nodes;
  if (!stored.mapped_bytes()) return Nodes(count);
  IdTable ids(budget);
  ids.reserve(count, *stored.mapped_bytes());
  for (Row first = 0, end = 0; first < count; first = end) {
    end = first + std::min(kIdsAtOnce, count - first);
    for (const std::string& id : stored.ids_of(stored.rows_in_order(first, end))) {
      if (!ids.add(id))
        throw InputError("{}: the id {} is repeated. The dataset is damaged; import it again.",
                         dataset.artifact().folder().string(), shown(id));
    }
  }
  return Nodes(std::move(ids));
}

std::vector<std::size_t> remove_empty_keys(TableBatch& batch, const Nodes& known) {
  std::vector<std::size_t> empty;
  const Cells& keys = batch.columns.front();
  std::string spare;
  for (std::size_t row = 0; row < batch.rows && keys.form != Cells::Form::integers; ++row) {
    const std::string_view key = keys.text(row, spare);
    if (spells_missing_number(key) && !known.contains(key)) empty.push_back(row);
  }
  batch.remove_rows(empty);
  return empty;
}

Nodes with_mentioned(Import& import, Nodes known, const std::vector<Mentions>& mentions,
                     bool may_reorder) {
  const MemoryBudget budget =
      import.budget.without({{"the listed nodes' ids", known.ids() ? known.ids()->memory() : 0}});
  IdTable added(budget);
  OddIds odd{.integers = known.ids() ? 0 : known.count()};
  for (const Mentions& columns : mentions) collect_unknown(known, columns, added, odd);
  odd.report(import);
  if (added.size() == 0) return known;

  const MemoryBudget rest = budget.without({{"the mentioned nodes' ids", added.memory()}});
  const Buffer<std::int64_t> sorted = sorted_integers(rest, added);
  const std::uint64_t count = std::uint64_t{known.count()} + added.size();
  IdDigest all = known.digest(known.count());
  for (const std::int64_t id : sorted) all.add(id);
  const IdDigest rows = IdDigest::of_range(0, count);

  const Row listed = known.count();
  const bool may_count_from_one = known.may_count_from_one();
  if (all == rows || (may_reorder && all.members == rows.members)) {
    known = counted_nodes(count, "the edges");
    known.set_may_count_from_one(may_count_from_one);
  } else if (listed == 0 && sorted.empty()) {
    known = Nodes(std::move(added));
  } else {
    known = Nodes(joined_ids(rest, known, added, sorted));
  }
  if (listed > 0) {
    known.set_listed(listed);
    import.report.added_nodes += count - listed;
  }
  return known;
}

void write_ids(const Import& import, const Nodes& nodes, std::optional<IdType> declared) {
  std::int64_t least = 0;
  std::int64_t most = nodes.count() - 1;
  IdType type = declared.value_or(IdType::int64);
  if (nodes.ids()) {
    IdWriter writer(import.dataset, import.type);
    nodes.ids()->for_each([&](std::string_view id) {
      writer.append(id);
      const std::optional<std::int64_t> integer = parse_integer(id);
      if (!integer && (type != IdType::uint64 || !parse_unsigned(id))) type = IdType::text;
      least = std::min(least, integer.value_or(0));
      most = std::max(most, integer.value_or(0));
    });
    writer.finish();
  }
  const IdType wider = type == IdType::uint64 ? IdType::text : IdType::int64;
  import.dataset.set_id_type(fits(type, least, most) ? type : wider, import.type);
}

}  // namespace ginex
