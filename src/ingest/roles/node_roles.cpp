#include <algorithm>

#include "formats/column_names.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "roles.hpp"

namespace ginex {
namespace {

using Columns = std::vector<std::size_t>;

constexpr const char* kNoUseForLabels = "a label, which the task does not use";

std::string place_of(const NodeTable& table, std::size_t column) {
  return fmt::format("{}: column {}", table.info().name, shown(table.info().columns[column].name));
}

bool has_columns(const RawTable& table, const std::string& list) {
  const auto is_there = [&](const std::string& name) { return table.find(name).has_value(); };
  return is_there(list) || std::ranges::all_of(list_items(list), is_there);
}

/// Gives the role to columns that the user has named. One that has another role is a UsageError.
void take_typed(NodeTable& table, const Columns& columns, Role role, std::string_view flag,
                Evidence evidence = Evidence::flag) {
  for (const std::size_t column : columns) {
    const Role held = table.roles().role_of(column).value_or(role);
    if (held != role) {
      throw UsageError("{} is the {} column, so {} cannot name it too. Change one of the flags.",
                       place_of(table, column), name_of(held), flag);
    }
    table.roles().assign(column, role, evidence);
  }
}

/// Gives the role to the columns that a flag lists, in the first of the tables that has them.
void take_flagged(const Import& import, const std::vector<NodeTable*>& tables, Role role,
                  const std::string& list, const char* flag) {
  if (list.empty() || import.may_lack(flag)) return;
  if (tables.empty()) throw UsageError("{} needs a table. Pass --nodes or --labels.", flag);
  const auto found = std::ranges::find_if(
      tables, [&](const NodeTable* table) { return has_columns(table->table(), list); });
  NodeTable& table = found == tables.end() ? *tables.front() : **found;
  take_typed(table, listed_columns(table.table(), list, flag), role, flag,
             import.evidence_of(flag));
}

/// Gives the role to the columns that had it in the graph of `--like`, if a table has them. Their
/// names count for more than that import's flag, which may have been a number.
void take_recorded(const Import& import, const std::vector<NodeTable*>& tables, Role role,
                   const std::string& list, const char* flag) {
  if (!import.may_lack(flag)) return;
  for (NodeTable* table : tables) {
    Columns columns = recorded_columns(import, table->table(), role);
    const bool goes_by_name = table->info().has_header && import.like->roles.contains(role);
    if (!goes_by_name && !list.empty() && has_columns(table->table(), list)) {
      columns = listed_columns(table->table(), list, flag);
    }
    std::erase_if(columns, [&](std::size_t column) { return !table->roles().is_open(column); });
    for (const std::size_t column : columns) table->roles().assign(column, role, Evidence::recipe);
    if (!columns.empty()) return;
  }
}

/// Gives the role to the column of times that a flag names, in the first of the tables that has it.
/// It may be a feature as well.
void take_times(const Import& import, const std::vector<NodeTable*>& tables, Role role,
                const std::string& name, const char* flag) {
  if (name.empty()) return;
  const auto found = std::ranges::find_if(
      tables, [&](const NodeTable* table) { return table->table().find(name).has_value(); });
  // A second graph need not have labels.
  if (found == tables.end() && role == Role::label_time && import.may_lack(flag)) return;
  if (tables.empty())
    throw UsageError("{} needs a table. Pass {}.", flag,
                     role == Role::time ? "--nodes" : "--labels");
  NodeTable& table = found == tables.end() ? *tables.front() : **found;
  table.roles().assign(table.table().require(name, flag), role, import.evidence_of(flag));
}

void take_foreign_keys(const Import& import, NodeData& data) {
  for (const auto& [name, type] : import.options.foreign_keys) {
    if (data.lister() == nullptr)
      throw UsageError(R"("foreign_keys" needs a table. Give the type its "nodes".)");
    // A key may be the table's id as well.
    data.lister()->roles().assign(data.lister()->table().require(name, R"("foreign_keys")"),
                                  Role::foreign_key, Evidence::flag);
  }
}

void take_recorded_features(const Recipe& recipe, NodeTable& table) {
  const std::vector<Column>& columns = table.info().columns;
  std::size_t next = 0;
  for (const FeatureColumn& feature : recipe.columns) {
    const bool is_next = next < columns.size() && columns[next].name == feature.name;
    const std::size_t column = is_next ? next : table.table().require(feature.name, "--like");
    if (const Role held = table.roles().role_of(column).value_or(Role::feature);
        held != Role::feature) {
      throw UsageError("{} is a feature of the graph of --like, so it cannot be the {} column.",
                       place_of(table, column), name_of(held));
    }
    table.roles().assign(column, Role::feature, Evidence::recipe);
    next = column + 1;
  }
}

/// `--ignore-columns` may name columns of any table with a header, and numbers those of the
/// features.
void skip_ignored(const Import& import, NodeData& data) {
  const std::string& list = import.options.ignore_columns;
  NodeTable* features = data.feature_table();
  if (list.empty() || features == nullptr) return;
  const bool is_typed = import.given.contains("--ignore-columns");
  const bool is_new = is_typed && import.like && import.like->flag("--ignore-columns") != list;
  for (const std::string& name :
       features->table().find(list) ? std::vector{list} : list_items(list)) {
    bool is_found = false;
    for (NodeTable* table : data.all()) {
      const std::optional<std::size_t> column = table->table().find(name);
      if (!column || (table != features && (parse_integer(name) || name == "last"))) continue;
      is_found = true;
      if (is_new && table->roles().role_of(*column) == Role::feature) {
        throw UsageError(
            "{} is a feature of the graph of --like. Leave it out of --ignore-columns.",
            place_of(*table, *column));
      }
      table->roles().skip(*column, "ignored");
    }
    if (!is_found && is_typed) features->table().require(name, "--ignore-columns");
  }
}

bool has_role(const NodeData& data, Role role) { return data.table_with(role) != nullptr; }

/// The user's flags or the layout give the splits in some other way than by a column.
bool has_other_splits(const Import& import, const RawGraph& graph) {
  return has_any(graph.splits) || graph.splits_by_id || import.options.split_shares ||
         !import.options.split_times.empty();
}

bool is_binary(const ColumnProfile& profile) {
  return profile.kind() == ColumnKind::numbers && profile.lists.all_indices &&
         profile.lists.largest <= 1;
}

/// The open columns that say which split a node is in: by words, or else a mask for each split.
struct SplitSigns {
  explicit SplitSigns(const NodeTable& table) {
    Columns bare;
    for (const std::size_t column : table.roles().open_columns()) {
      const ColumnProfile& profile = table.profile().columns[column];
      const std::string& name = table.info().columns[column].name;
      const bool is_named = is_one_of(name, {"split", "splits"});
      const bool is_all_splits = profile.split_words == profile.texts.count && profile.numbers == 0;
      if (profile.train_words > 0 && (is_named || is_all_splits)) {
        words.push_back(column);
      } else if (is_named && profile.kind() == ColumnKind::numbers && profile.lists.all_indices &&
                 profile.lists.largest <= 2) {
        unclear.push_back(column);
      } else if (const auto mask = split_in_name(name); mask && is_binary(profile)) {
        if (mask->is_numbered && mask->is_bare) continue;
        (mask->is_numbered ? unclear : (mask->is_bare ? bare : masks)).push_back(column);
        has_train = has_train || mask->split == Split::train;
      }
    }
    // Beside no training mask, "test" or "is_valid" is more likely a feature.
    if (has_train) masks.insert(masks.end(), bare.begin(), bare.end());
  }

  Columns words;
  Columns masks;
  Columns unclear;  ///< Codes such as 0, 1 and 2, or the masks of several splits.
  bool has_train = false;
};

void find_splits_in(NodeTable& table, bool are_wanted) {
  const SplitSigns signs(table);
  if (are_wanted && signs.words.size() > 1) {
    throw InputError(
        "{}: each of the columns {} gives splits. Pass --split-column with one of them.",
        table.info().name, shown_columns(table.table(), signs.words));
  }
  if (are_wanted && signs.words.empty() && signs.masks.empty() && !signs.unclear.empty()) {
    throw InputError(
        "{} may give splits, but does not say which to use. Write train, valid or test in one "
        "column, list one mask for each split in --split-column, or pass --split 0.6,0.2,0.2 to "
        "draw them at random.",
        place_of(table, signs.unclear.front()));
  }
  for (const std::size_t column : signs.words.empty() ? signs.masks : signs.words) {
    if (!are_wanted) break;
    table.roles().assign(column, Role::split,
                         signs.words.empty() ? Evidence::name : Evidence::values);
  }
  for (const Columns& columns : {signs.words, signs.masks, signs.unclear}) {
    for (const std::size_t column : columns) table.roles().skip(column, "splits that are not used");
  }
}

Columns named_as_labels(const NodeTable& table) {
  Columns columns = table.roles().open_columns();
  std::erase_if(
      columns, [&](std::size_t column) { return !names_label(table.info().columns[column].name); });
  return columns;
}

void find_label(const NodeData& data) {
  for (NodeTable* table : data.label_tables()) {
    const Columns named = named_as_labels(*table);
    if (named.size() > 1) {
      throw InputError("{}: any of the columns {} may be the label. Pass --label-column.",
                       table->info().name, shown_columns(table->table(), named));
    }
    if (named.size() == 1) {
      table->roles().assign(named.front(), Role::label, Evidence::name);
      return;
    }
    if (table != data.nodes.get() || table->info().has_header) continue;
    std::size_t last = table->table().last_data_column();
    while (last > 0 && table->roles().role_of(last) == Role::split) --last;
    if (table->roles().is_open(last) && table->profile().columns[last].kind() == ColumnKind::text) {
      table->roles().assign(last, Role::label, Evidence::position);
      return;
    }
  }
}

/// Row numbers often follow the label, as after a sort by it, and a model would learn from them.
void skip_indexes(NodeTable& table) {
  // Without a header, an index is known by its place before the ids.
  const std::optional<IdDigest>& first = table.profile().columns.front().ids;
  if (!table.info().has_header && !table.info().is_array && table.id_column() == 1 && first &&
      (table.roles().first(Role::id).value().evidence == Evidence::values ||
       first->members == IdDigest::of_range(0, first->count).members)) {
    table.roles().skip(0, "row numbers");
  }
  for (const std::size_t column : table.roles().open_columns()) {
    const Column& described = table.info().columns[column];
    const ColumnProfile& profile = table.profile().columns[column];
    const bool may_be_key = profile.ids && profile.kind() == ColumnKind::numbers;
    if (is_row_index(table.table(), column) ||
        (may_be_key && may_name_row_number(described.name))) {
      table.roles().skip(column, "row numbers");
    } else if (described.declared == Declared::id || names_node_id(described.name)) {
      table.roles().skip(column, "another id");
    } else if (described.declared == Declared::ignored) {
      table.roles().skip(column, "ignored by the file's header");
    } else if (described.seems_empty) {
      table.roles().skip(column, "empty");
    }
  }
}

/// A column of text, or one with no values, is skipped. One of numbers with some text is refused.
void take_features(const Import& import, NodeTable& table) {
  const PreprocessOptions& options = import.options;
  const bool lists_expected = options.feature_format && options.decimal_mark != ',';
  for (const std::size_t column : table.roles().open_columns()) {
    const ColumnKind kind = table.profile().columns[column].kind(lists_expected);
    if (!options.feature_columns.empty()) {
      table.roles().skip(column, "not chosen");
    } else if (table.profile().columns[column].holds_dates()) {
      table.roles().skip(column, "see --node-time-column and --feature-columns");
    } else if (kind == ColumnKind::text || kind == ColumnKind::empty) {
      table.roles().skip(column,
                         kind == ColumnKind::text ? "not numbers; see --categorical" : "empty");
    } else {
      table.roles().assign(column, Role::feature, Evidence::values);
    }
  }
}

void skip_new_features(const Recipe& recipe, NodeTable& table) {
  const Columns left = table.roles().open_columns();
  if (!left.empty() && table.info().is_array && recipe.flag("--feature-columns").empty()) {
    throw InputError(
        "{}: it has {} columns, but the graph of --like had {}. Save the same columns.",
        table.info().name, table.info().columns.size(), recipe.columns.size());
  }
  for (const std::size_t column : left) {
    table.roles().skip(column, "not a feature of the first graph");
  }
}

}  // namespace

void decide_stated_roles(const Import& import, const RawGraph& graph, NodeData& data) {
  const PreprocessOptions& options = import.options;
  std::vector<NodeTable*> split_tables = data.all();
  if (data.labels) std::ranges::rotate(split_tables, split_tables.end() - 1);
  NodeTable* features = data.feature_table();

  take_stated_ids(import, data);
  take_foreign_keys(import, data);
  if (import.has_labels)
    take_flagged(import, split_tables, Role::split, options.split_column, "--split-column");
  take_flagged(import, data.label_tables(), Role::label, options.label_columns, "--label-column");
  if (features != nullptr && import.like) take_recorded_features(*import.like, *features);
  if (features != nullptr && !import.like) {
    const RawTable& table = features->table();
    const Columns ignored = has_columns(table, options.ignore_columns)
                                ? listed_columns(table, options.ignore_columns, "--ignore-columns")
                                : Columns();
    Columns chosen = listed_columns(table, options.feature_columns, "--feature-columns");
    Columns categorical = listed_columns(table, options.categorical, "--categorical");
    std::ranges::sort(categorical);
    for (const std::size_t column : categorical) {
      if (std::ranges::count(chosen, column) == 0) chosen.push_back(column);
    }
    std::erase_if(chosen,
                  [&](std::size_t column) { return std::ranges::count(ignored, column) > 0; });
    take_typed(*features, chosen, Role::feature, "--feature-columns or --categorical");
  }
  take_recorded(import, data.label_tables(), Role::label, options.label_columns, "--label-column");
  std::vector<NodeTable*> described = data.all();
  std::erase(described, data.labels.get());
  take_times(import, described, Role::time, options.node_time_column, "--node-time-column");
  take_times(import, data.label_tables(), Role::label_time, options.label_time_column,
             "--label-time-column");
  if (!import.has_typed_splits && import.has_labels) {
    take_recorded(import, split_tables, Role::split, options.split_column, "--split-column");
  }
  find_ids(import, graph, data);
  // After the ids, which people list in --ignore-columns only to keep them out of the features.
  skip_ignored(import, data);
}

void decide_evident_roles(Import& import, const RawGraph& graph, NodeData& data) {
  if (!import.has_labels) {
    for (NodeTable* table : data.all()) {
      find_splits_in(*table, false);
      table->roles().release(Role::label, kNoUseForLabels);
      for (const std::size_t column : named_as_labels(*table))
        table->roles().skip(column, kNoUseForLabels);
    }
    return;
  }
  for (NodeTable* table : data.all()) {
    find_splits_in(*table, !has_role(data, Role::split) && !has_other_splits(import, graph));
  }
  if (!has_role(data, Role::label)) find_label(data);
  if (!has_role(data, Role::label) && !data.labels && data.nodes && !import.like) {
    import.note("{}: no column is taken as the label; see --label-column", data.nodes->info().name);
  }
}

void decide_remaining_roles(const Import& import, NodeData& data) {
  for (NodeTable* table : data.all()) skip_indexes(*table);
  if (data.labels && !has_role(data, Role::label)) {
    for (const std::size_t column : data.labels->roles().open_columns()) {
      data.labels->roles().assign(column, Role::label, Evidence::position);
    }
  }
  const NodeTable* labels = data.table_with(Role::label);
  if (labels == nullptr && (data.labels || data.labels_within != nullptr)) {
    throw_unclear_labels(*data.label_tables().front());
  }
  if (NodeTable* features = data.feature_table()) {
    if (labels != nullptr && labels != features) {
      // The same labels in a second table would give the model its answers.
      Columns copies = named_as_labels(*features);
      for (const std::size_t column : labels->roles().with(Role::label)) {
        const std::string& name = labels->info().columns[column].name;
        const auto same = parse_integer(name) ? std::nullopt : features->table().find(name);
        if (same && !labels->info().id_column) copies.push_back(*same);
      }
      for (const std::size_t column : copies) {
        features->roles().skip(column, "named as the label; see --feature-columns");
      }
    }
    if (import.like) {
      skip_new_features(*import.like, *features);
    } else {
      take_features(import, *features);
    }
  }
  for (NodeTable* table : data.all()) {
    for (const std::size_t column : table->roles().open_columns()) {
      table->roles().skip(
          column, table == data.labels.get() ? "not the label" : "features come from --features");
    }
  }
}

}  // namespace ginex
