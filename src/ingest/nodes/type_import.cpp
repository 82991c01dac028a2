#include "nodes/type_import.hpp"

#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "memory_survey.hpp"
#include "row_sink.hpp"

namespace ginex {

TypeImport::TypeImport(const TypePlan& plan)
    : plan_(&plan), data_(open_node_data(*plan.import, plan.graph)) {
  refuse_idle_flags();
  nodes_ = graph().stored != nullptr ? stored_nodes(import().budget, *graph().stored, import().type)
                                     : listed_nodes();
  is_complete_ = nodes_ && import().options.unknown != UnknownNodes::keep;
}

void TypeImport::refuse_idle_flags() const {
  const PreprocessOptions& options = import().options;
  const std::string owner = plan_->name.empty() ? "the graph" : "the type " + plan_->name;
  const bool has_features = data_.feature_table() != nullptr;
  if (import().like && !import().like->columns.empty() && !has_features) {
    throw InputError("{} has features{}, so this graph needs them too. Pass --features or --nodes.",
                     options.like, plan_->name.empty() ? "" : " for " + owner);
  }
  if (import().like) return;
  const bool has_lists =
      !(options.feature_columns + options.ignore_columns + options.categorical).empty();
  // With types, --dtype and --missing may be meant for another type.
  const bool has_settings =
      plan_->name.empty() && (options.dtype || (options.missing && options.edge_features.empty()));
  if (!has_features &&
      (has_lists || has_settings || options.feature_format || options.feature_width)) {
    throw UsageError("a flag for features is given, but {} has none. Pass --features or --nodes.",
                     owner);
  }
  if (!data_.labels && data_.table_with(Role::label) == nullptr &&
      (options.task || options.log_labels ||
       !(options.positive_class + options.unlabelled + options.label_time_column).empty())) {
    throw UsageError(
        "a flag for labels is given, but {} has none. Pass --labels or --label-column.", owner);
  }
  if (!data_.labels && !options.label_id_column.empty())
    throw UsageError(
        "--label-id-column needs a file of labels. Pass --labels, or give the nodes --id-column.");
}

/// Labels with ids may be those of only some nodes, unless the ids just number the rows.
bool TypeImport::do_labels_list_nodes() const {
  if (data_.table_of_examples() != nullptr) return false;
  const std::optional<ColumnRoles::Claim> id = data_.labels->roles().first(Role::id);
  const TableProfile& profile = data_.labels->profile();
  return !id || (id->evidence >= Evidence::name &&
                 profile.columns[id->column].ids == IdDigest::of_range(0, profile.rows));
}

/// The nodes that something other than the edges lists.
std::optional<Nodes> TypeImport::listed_nodes() const {
  const PreprocessOptions& options = import().options;
  const NodeTable* table = data_.lister();
  if (table == nullptr && !graph().node_count && data_.labels && do_labels_list_nodes()) {
    table = data_.labels.get();
  }
  std::optional<Nodes> nodes;
  if (table != nullptr) {
    nodes = nodes_of(import(), *table, graph().node_count);
  } else if (graph().node_count) {
    nodes =
        counted_nodes(*graph().node_count, options.node_count ? "--node-count" : options.source);
  }
  const bool are_counted = nodes && (table == nullptr || !table->id_column());
  if (!are_counted && import().given.contains("--first-id")) {
    throw UsageError(
        "--first-id numbers rows that have no ids, but these nodes have their own. Leave it "
        "out.");
  }
  if (!are_counted) return nodes;
  nodes->set_may_count_from_one(!options.first_id);
  if (options.first_id == 1) return counted_from_one(import().budget, nodes->count());
  return nodes;
}

void TypeImport::take_count_from(const TableInfo& edges) {
  if (!edges.nodes) return;
  const PreprocessOptions& options = import().options;
  if (options.first_id == 1)
    throw UsageError("{}: its format says which node is the first. Pass --first-id 0.", edges.name);
  if (!nodes_) nodes_ = counted_nodes(*edges.nodes, edges.name);
  nodes_->set_may_count_from_one(false);
  if (edges.nodes != nodes_->count() && options.unknown == UnknownNodes::error) {
    throw InputError("{}: it is a graph of {} nodes, but the other files or flags give {}.",
                     edges.name, format_count(*edges.nodes), format_count(nodes_->count()));
  }
  is_complete_ = options.unknown != UnknownNodes::keep;
}

void TypeImport::add_mentioned(std::vector<Mentions> mentions, std::optional<IdType> declared) {
  if (!is_complete_) {
    const std::string first = mentions.empty() ? "" : mentions.front().table->info().name;
    const auto label_ids = data_.labels ? data_.labels->id_column() : std::nullopt;
    if (!nodes_ && label_ids)
      mentions.insert(mentions.begin(), {&data_.labels->table(), {*label_ids}});
    const bool is_all_keyed = std::ranges::all_of(
        data_.all(), [](const NodeTable* table) { return table->id_column().has_value(); });
    nodes_ =
        with_mentioned(import(), nodes_ ? std::move(*nodes_) : Nodes(0), mentions, is_all_keyed);
    if (nodes_->count() == 0 && !plan_->name.empty()) {
      throw InputError(
          "the type {} has no nodes: no table lists them, and no edge names one. Give it --nodes "
          "or --node-count, or leave it out.",
          plan_->name);
    }
    if (nodes_->count() == 0)
      throw InputError("{}: it has no edges, and nothing else tells the nodes. Pass --node-count.",
                       first);
  }
  take_found(Nodes(std::move(*nodes_)), declared);
}

void TypeImport::take_found(Nodes found, std::optional<IdType> declared) {
  nodes_ = std::move(found);
  is_complete_ = true;
  id_type_ = declared;
  if (const NodeTable* table = data_.lister()) {
    const std::optional<std::size_t> column = table->id_column();
    id_type_ = column ? table->info().columns[*column].id_type : std::nullopt;
  }
  const Bytes id_memory = nodes_->ids() ? nodes_->ids()->memory() : 0;
  import().budget = import().budget.without(
      {{"the node ids", id_memory}, {"sets of nodes", node_sets_memory(nodes_->count())}});
}

void TypeImport::match() {
  match_node_data(import(), data_, *nodes_, positions_.emplace(import(), data_.lister(), *nodes_));
  if (graph().stored == nullptr) write_ids(import(), *nodes_, id_type_);
}

bool TypeImport::has_times() const {
  if (graph().stored == nullptr) return data_.table_with(Role::time) != nullptr;
  const nlohmann::json& recipe = graph().stored->recipe_of(import().type);
  return graph().stored->node_times() && recipe.contains("/flags/--node-time-column"_json_pointer);
}

void TypeImport::read_times(GraphTimes& times) const {
  const NodeTable* table = data_.table_with(Role::time);
  if (table == nullptr) return;
  const Row first = first_row();
  table->scan(table->roles().with(Role::time),
              [&](const TableBatch& batch, std::span<const Row> rows) {
                for (std::size_t row = 0; row < batch.rows; ++row) {
                  if (rows[row] != kNoNode)
                    times.of_nodes[first + rows[row]] =
                        time_in(batch, batch.columns.front(), row, times.info.value());
                }
              });
}

std::span<const Time> TypeImport::times_within(const GraphTimes& times) const {
  if (!has_times()) return {};
  return std::span(times.of_nodes).subspan(first_row(), nodes_->count());
}

FeaturePlan& TypeImport::plan_features(const GraphTimes& times) {
  NodeTable* table = data_.feature_table();
  if (table == nullptr) return features_;
  // A type whose nodes all come after the cut has no part in training, and no past to go by.
  if (has_times() && std::ranges::min(times_within(times)) < times.info->cut)
    table->set_past(times_within(times), times.info->cut);
  features_ = ginex::plan_features(import(), *table);
  if (features_.stored.width == 0 && data_.features && !import().options.features.empty()) {
    throw InputError(
        "{}: no column holds numbers. Check --delimiter and --header, or pass --categorical.",
        data_.features->info().name);
  }
  return features_;
}

Bytes TypeImport::feature_memory() const {
  if (features_.stored.width == 0 || data_.feature_table()->is_in_order()) return 0;
  return RowSink::least_memory(nodes_->count(), features_.stored.row_bytes(),
                               import().scratch_takes_memory);
}

void TypeImport::store_features(Bytes memory, const std::atomic<bool>& cancelled) {
  if (features_.stored.width == 0) return;
  counts_ = write_features(import(), *data_.feature_table(), features_, nodes_->count(), memory,
                           cancelled);
}

void TypeImport::finish() {
  if (import().given.contains("--row-order") && !positions_->was_asked())
    import().warn("--row-order has no effect, since every file has ids.");
  for (const NodeTable* table : data_.all()) table->account(import());
  import().report.filled_values += counts_.filled_cells;
  import().report.unseen_categories += counts_.unseen_categories;
  Recipe& recipe = import().recipe;
  recipe.filled = std::move(counts_.filled);
  recipe.columns = std::move(features_.columns);
  recipe.fills = std::move(features_.means);
}

}  // namespace ginex
