#include "node_data.hpp"

#include <algorithm>

#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"

namespace ginex {
namespace {

/// A table's first column, unless that only numbers the rows and the ids stand beside it.
std::size_t default_id_column(const Table& table) {
  const std::optional<std::size_t> named = table.find_named(names_id);
  const bool is_first_an_index = table.first_data_column(1) == 1 || table.find("index") == 0;
  return named && (is_first_an_index || !names_id(table.info().columns.front().name)) ? *named : 0;
}

/// `--id-column` holds for each table that has such a column. An array's columns are all numbered,
/// so it holds for one only if it could mean no other table.
std::optional<std::size_t> id_column_of(const Import& import, const Table& table,
                                        const Table* other) {
  const TableInfo& info = table.info();
  const std::string& name = import.options.id_column;
  if (info.id_column || name.empty() || info.columns.size() < 2) return info.id_column;
  const bool suits_other = other != nullptr && !other->info().is_array && other->find(name);
  return info.is_array && suits_other ? std::nullopt : table.find(name);
}

struct IdColumns {
  std::optional<std::size_t> features;
  std::optional<std::size_t> labels;
};

/// Either table may be null.
IdColumns choose_id_columns(Import& import, const Table* features, const Table* labels) {
  const PreprocessOptions& options = import.options;
  IdColumns ids;
  if (features != nullptr) ids.features = id_column_of(import, *features, labels);
  if (labels != nullptr) ids.labels = id_column_of(import, *labels, features);
  if (!options.id_column.empty() && !import.may_lack("--id-column")) {
    if (features == nullptr && labels == nullptr) {
      throw UsageError("--id-column needs a table. Pass --nodes, --features or --labels.");
    }
    if (!ids.features && (!ids.labels || !options.nodes.empty())) {
      const bool is_of_labels =
          features == nullptr || (labels != nullptr && features->info().is_array);
      const std::size_t column =
          (is_of_labels ? labels : features)->require(options.id_column, "--id-column");
      if (!is_of_labels) ids.features = column;
    } else if (features == nullptr || !features->find(options.id_column)) {
      // A format that keys its own rows must not hide a mistyped name.
      (labels != nullptr ? labels : features)->require(options.id_column, "--id-column");
    }
  }
  if (features != nullptr && !options.nodes.empty() && !ids.features) {
    ids.features = default_id_column(*features);
    import.note("{}: the id is column {}", features->info().name,
                shown(features->info().columns[*ids.features].name));
  }
  return ids;
}

bool has_columns(const Table& table, const std::string& list) {
  const auto is_there = [&](const std::string& name) { return table.find(name).has_value(); };
  return is_there(list) || std::ranges::all_of(list_items(list), is_there);
}

/// The labels of a table of nodes for which the user has named no column.
std::vector<std::size_t> guess_label_column(Import& import, const NodeTable& table) {
  std::optional<std::size_t> column = table.table().find_named(names_label);
  const std::size_t last = table.table().last_data_column();
  const bool ends_in_text = table.profile().columns[last].kind() == ColumnKind::text;
  if (!column && !table.info().has_header && ends_in_text) column = last;
  const std::string& features = import.options.feature_columns;
  const auto is_listed = [&](const std::string& list) {
    return std::ranges::any_of(list_items(list), [&](const std::string& name) {
      return table.table().find(name) == column;
    });
  };
  if (!column || table.is_reserved(*column) || is_listed(features) ||
      is_listed(import.options.categorical) || is_listed(import.options.ignore_columns)) {
    if (!import.like)
      import.note("{}: no column is taken as the label; see --label-column", table.info().name);
    return {};
  }
  import.note("{}: the label is column {}", table.info().name,
              shown(table.info().columns[*column].name));
  return {*column};
}

bool are_labels_in_features_file(const PreprocessOptions& options) {
  return !options.labels.empty() &&
         (options.labels == options.features || options.labels == options.nodes);
}

void locate_labels(Import& import, NodeData& data) {
  const std::string& list = import.options.label_columns;
  LabelSource& source = data.label_source;
  NodeTable* table = data.labels ? data.labels.get() : data.features.get();
  if (table == nullptr) {
    if (list.empty() || import.may_lack("--label-column")) return;
    throw UsageError("--label-column needs a table to pick from. Pass --labels or --nodes.");
  }
  if (!list.empty() && (!import.may_lack("--label-column") || has_columns(table->table(), list))) {
    source.columns = listed_columns(table->table(), list, "--label-column");
  } else if (!data.labels && !import.options.nodes.empty()) {
    source.columns = guess_label_column(import, *table);
  }
  // In a second graph without labels, "last" would name one of the features.
  if (!data.labels && import.like && import.may_lack("--label-column")) {
    for (const FeatureColumn& feature : import.like->columns) {
      std::erase_if(source.columns, [&](std::size_t column) {
        return table->info().columns[column].name == feature.name;
      });
    }
  }
  // The labels that are found by their column's name must not also become a feature.
  if (data.labels && are_labels_in_features_file(import.options)) {
    if (const auto named = data.features->table().find_named(names_label))
      data.features->reserve(*named);
  }
  if (data.labels || !source.columns.empty()) source.table = table;
  for (const std::size_t column : source.columns) {
    if (column == table->id_column() && table->info().columns.size() == 1) {
      throw InputError(
          "{}: it has no column for labels beside the ids. Check that it is not empty, or pass "
          "--delimiter.",
          table->info().name);
    }
    if (column == table->id_column()) {
      throw UsageError("{}: the ids and the labels are the same column. Check --id-column.",
                       table->info().name);
    }
    table->reserve(column);
  }
}

void locate_split_column(const Import& import, NodeData& data) {
  const std::string& name = import.options.split_column;
  if (name.empty()) return;
  const bool is_with_labels = data.labels && (!data.features || data.labels->table().find(name));
  NodeTable* table = is_with_labels ? data.labels.get() : data.features.get();
  if (table == nullptr) throw UsageError("--split-column needs a table. Pass --nodes or --labels.");
  data.split_column = {.table = table, .column = table->table().require(name, "--split-column")};
  table->reserve(data.split_column.column);
}

}  // namespace

void NodeData::match(Import& import, const Nodes& nodes) const {
  if (features) {
    const PreprocessOptions& options = import.options;
    const std::string chosen =
        options.feature_columns.empty() ? options.categorical : options.feature_columns;
    features->match(
        import, nodes,
        listed_columns(features->table(), chosen,
                       options.feature_columns.empty() ? "--categorical" : "--feature-columns"));
  }
  if (!labels) return;
  labels->match(import, nodes, {});
  if (features && !features->is_in_order() && !features->info().id_column && !labels->id_column()) {
    import.warn("{} is matched to the nodes by position in order of id, not in the order of {}.",
                labels->info().name, features->info().name);
  }
}

NodeData open_node_data(Import& import, const RawGraph& graph) {
  const PreprocessOptions& options = import.options;
  const bool shares_file = are_labels_in_features_file(options) && !options.label_columns.empty();
  const TablePtr features = graph.features ? graph.features(import.hints) : nullptr;
  const TablePtr labels = graph.labels && !shares_file ? graph.labels(import.hints) : nullptr;
  for (const TablePtr& table : {features, labels}) {
    if (table) import.adopt(*table);
  }

  const IdColumns ids = choose_id_columns(import, features.get(), labels.get());
  NodeData data{.label_source = {.task = graph.task, .rows = graph.labelled_rows}};
  if (features) data.features = std::make_unique<NodeTable>(features, ids.features);
  if (labels) data.labels = std::make_unique<NodeTable>(labels, ids.labels);
  locate_split_column(import, data);
  locate_labels(import, data);
  return data;
}

}  // namespace ginex
