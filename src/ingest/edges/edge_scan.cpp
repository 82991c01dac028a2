#include "edges/edge_scan.hpp"

#include <cmath>

#include "formats/column_names.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/progress.hpp"
#include "ginex/base/size.hpp"
#include "nodes/node_census.hpp"

namespace ginex {
namespace {

/// Notices edges that count from 1 among nodes that count from 0, or the other way round. They name
/// one id just outside the nodes', and never the node at the far end. Dropping or adding that one
/// id would give every other node its neighbour's row.
class OffByOne {
 public:
  explicit OffByOne(const Nodes& nodes)
      : nodes_(&nodes),
        stray_id_(nodes.ids() ? 0 : nodes.listed()),
        far_end_(nodes.ids() ? nodes.ids()->find(std::to_string(nodes.count())) : 0),
        is_possible_(far_end_ != kNoNode) {}

  void add(Row source, Row target) {
    is_possible_ = is_possible_ && source != far_end_ && target != far_end_;
  }

  void add_unknown(std::optional<std::int64_t> id) {
    is_possible_ = is_possible_ && id == stray_id_;
    has_stray_ = true;
  }

  void refuse(const std::string& file, UnknownNodes unknown) const {
    if (!is_possible_) return;
    const Row last = nodes_->listed();
    if (nodes_->may_count_from_one() && (has_stray_ || nodes_->count() == last + 1)) {
      throw InputError(
          "{}: its ids go up to {} and none is 0, but the nodes are counted from 0 to {}. Pass "
          "--first-id 1.",
          file, last, last - 1);
    }
    if (!has_stray_ || unknown != UnknownNodes::error) return;
    const int first = nodes_->ids() ? 0 : 1;
    throw InputError(
        "{}: it names the unknown node {} and never node {}, so its ids seem to count from {} and "
        "the nodes' from {}. Renumber one of them. If the nodes have only row numbers, pass "
        "--first-id {}.",
        file, stray_id_, last - stray_id_, first, 1 - first, first);
  }

 private:
  const Nodes* nodes_;
  Row stray_id_;
  Row far_end_;
  bool is_possible_;
  bool has_stray_ = false;
};

/// An unknown id such as "1E+05" or "1,200" may be a known one that some program has respelled.
bool respells_a_node(const Nodes& nodes, std::string_view id) {
  if (id.find_first_of("+, ") == std::string_view::npos) return false;
  const std::optional<double> value = parse_number(id, '.');
  return value && *value == std::floor(*value) && nodes.contains(fmt::format("{:.0f}", *value));
}

void refuse_unknown(const Import& import, const Nodes& nodes, const FaultCount& unknown,
                    std::uint64_t kept) {
  if (unknown.count == 0 || (import.options.unknown == UnknownNodes::drop && kept > 0)) return;
  if (kept == 0 && import.options.unknown == UnknownNodes::drop) {
    throw InputError(
        "{} {}, and so every edge would be dropped. Check --id-column, --source-column and "
        "--target-column.",
        unknown.first, nodes.why_unknown());
  }
  throw InputError(
      "{} {} ({} edge(s) name an unknown node). Add the node, check --id-column and --header, or "
      "pass --drop-unknown or --keep-unknown.",
      unknown.first, nodes.why_unknown(), format_count(unknown.count));
}

/// One pass over a table of edges.
class EdgeTableScan {
 public:
  EdgeTableScan(const EdgeContext& context, const EdgeTable& edges, Split split)
      : context_(&context),
        edges_(&edges),
        split_(split),
        selection_(edges.ends),
        off_by_one_(*context.nodes[0]) {
    const auto select = [&](std::optional<std::size_t> column) {
      if (column) selection_.columns.push_back(*column);
      return selection_.columns.size() - 1;
    };
    selection_.columns.insert(selection_.columns.end(), edges.features.begin(),
                              edges.features.end());
    time_at_ = select(edges.time);
    weight_at_ = select(edges.weight);
    split_at_ = select(edges.split);
  }

  std::uint64_t run(const EdgeVisitor& visit) {
    const TableInfo& info = edges_->table->info();
    Progress progress("reading " + info.name, info.rows.value_or(0), "edges");
    std::uint64_t kept = 0;
    edges_->table->scan(selection_, [&](const TableBatch& batch) {
      read(batch);
      kept += batch.rows;
      visit(found_);
      progress.advance(batch.rows);
    });
    const Import& import = *context_->import;
    if (context_->nodes[0] == context_->nodes[1])
      off_by_one_.refuse(info.name, import.options.unknown);
    refuse_unknown(import, *context_->nodes[unknown_end_], unknown_, kept - unknown_.count);
    return unknown_.count;
  }

 private:
  static constexpr std::size_t kFirstFeatureAt = 2;

  void read(const TableBatch& batch) {
    found_.clear();
    for (std::size_t end = 0; end < ends_.size(); ++end)
      context_->nodes[end]->find(batch, end, ends_[end]);
    const bool has_columns = selection_.columns.size() > 2 || context_->times->info;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const Row source = ends_[0][row];
      const Row target = ends_[1][row];
      off_by_one_.add(source, target);
      if (edges_->split && split_in(batch, row) != split_) continue;
      if (source == kNoNode || target == kNoNode) {
        add_unknown(batch, source == kNoNode ? 0 : 1, row);
        continue;
      }
      found_.pairs.push_back({context_->first_rows[0] + source, context_->first_rows[1] + target});
      if (has_columns) add_columns(batch, row);
    }
  }

  void add_unknown(const TableBatch& batch, std::size_t end, std::size_t row) {
    const Cells& cells = batch.columns[end];
    off_by_one_.add_unknown(cells.integer_id(row));
    if (unknown_.count == 0) unknown_end_ = end;
    unknown_.add(batch, cells, row);
    if (const std::string_view id = cells.text(row, spare_);
        respells_a_node(*context_->nodes[end], id)) {
      throw InputError("{}: {} is no node, but the same number in plain digits is. Save it so.",
                       batch.place(row), shown(id));
    }
  }

  Split split_in(const TableBatch& batch, std::size_t row) {
    const std::string_view word = batch.columns[split_at_].text(row, spare_);
    if (const std::optional<Split> split = split_named(word)) return *split;
    if (word.empty()) return Split::train;
    throw InputError(
        "{}: {} names no split. Write train, valid or test; or pass --split 0.85,0.05,0.1 to draw "
        "the splits at random.",
        batch.place(row), shown(word));
  }

  void add_columns(const TableBatch& batch, std::size_t row) {
    if (const std::optional<TimeInfo>& info = context_->times->info) {
      const Time own = edges_->time ? time_in(batch, batch.columns[time_at_], row, *info) : kAlways;
      found_.times.push_back(context_->times->of_edge(found_.pairs.back(), own));
    }
    if (edges_->weight) found_.weights.push_back(weight_in(batch, row));
    for (std::size_t index = 0; index < edges_->features.size(); ++index)
      found_.values.push_back(value_in(batch, kFirstFeatureAt + index, row));
  }

  float weight_in(const TableBatch& batch, std::size_t row) {
    const Cells& cells = batch.columns[weight_at_];
    const auto weight = static_cast<float>(edges_->number(batch, cells, row).value_or(NAN));
    if (weight >= 0 && std::isfinite(weight)) return std::abs(weight);
    throw InputError(
        "{}: the weight {} is {}. A weight is an edge's odds of being drawn: mend it, check "
        "--decimal, or pass the column to --edge-features.",
        batch.place(row), shown(cells.text(row, spare_)),
        weight < 0 ? "negative" : "not a finite number");
  }

  double value_in(const TableBatch& batch, std::size_t at, std::size_t row) {
    const Cells& cells = batch.columns[at];
    std::optional<double> value = edges_->number(batch, cells, row);
    if (!value) value = days_since_1970(cells.text(row, spare_));
    if (value && std::isfinite(*value)) return *value;
    const bool is_missing = value && std::isnan(*value);
    if (is_missing && context_->import->options.missing.value_or(MissingFeatures::error) !=
                          MissingFeatures::error)
      return NAN;
    const std::string name = shown(edges_->table->info().columns[selection_.columns[at]].name);
    if (is_missing)
      throw InputError(
          "{}, column {}: the value is empty or NaN. Mend it, or pass --missing zero or --missing "
          "mean.",
          batch.place(row), name);
    throw InputError(
        "{}, column {}: {} is not a finite number. Mend it, check --decimal, or leave the column "
        "out of --edge-features.",
        batch.place(row), name, shown(cells.text(row, spare_)));
  }

  const EdgeContext* context_;
  const EdgeTable* edges_;
  Split split_;
  Selection selection_;
  std::size_t time_at_ = 0;
  std::size_t weight_at_ = 0;
  std::size_t split_at_ = 0;
  OffByOne off_by_one_;
  FaultCount unknown_;
  std::size_t unknown_end_ = 0;
  std::array<std::vector<Row>, 2> ends_;
  EdgeBatch found_;
  std::string spare_;
};

std::uint64_t scan_keys(const EdgeContext& context, const NodeTable& table, std::size_t column,
                        const EdgeVisitor& visit) {
  const Nodes& targets = *context.nodes[1];
  FaultCount unknown;
  std::uint64_t kept = 0;
  EdgeBatch found;
  std::vector<Row> named;
  table.scan({column}, [&](TableBatch& batch, std::span<const Row> rows) {
    const std::vector<std::size_t> empty = remove_empty_keys(batch, targets);
    targets.find(batch, 0, named);
    found.clear();
    for (std::size_t row = 0, key = 0; row < rows.size(); ++row) {
      if (row - key < empty.size() && empty[row - key] == row) continue;
      if (named[key++] == kNoNode) {
        unknown.add(batch, batch.columns.front(), key - 1);
      } else if (rows[row] != kNoNode) {
        const Pair pair = found.pairs.emplace_back(context.first_rows[0] + rows[row],
                                                   context.first_rows[1] + named[key - 1]);
        if (context.times->info) found.times.push_back(context.times->of_edge(pair, kAlways));
      }
    }
    kept += found.pairs.size();
    visit(found);
  });
  refuse_unknown(*context.import, targets, unknown, kept);
  return unknown.count;
}

}  // namespace

void EdgeBatch::clear() {
  pairs.clear();
  times.clear();
  weights.clear();
  values.clear();
}

EdgeScan scan_of_table(const EdgeContext& context, const EdgeTable& edges, Split split) {
  return [=](const EdgeVisitor& visit) { return EdgeTableScan(context, edges, split).run(visit); };
}

EdgeScan scan_of_keys(const EdgeContext& context, const NodeTable& table, std::size_t column) {
  return [context, &table, column](const EdgeVisitor& visit) {
    return scan_keys(context, table, column, visit);
  };
}

}  // namespace ginex
