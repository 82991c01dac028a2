#include "relabel/relabel.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "edges/edge_store.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/dataset/feature_names.hpp"
#include "ginex/dataset/node_ids.hpp"
#include "graph/graph_description.hpp"
#include "memory_survey.hpp"
#include "relabel/stored_graph.hpp"

namespace ginex {
namespace {

constexpr unsigned kFlagsOfTasks = ImportFlag::node_task | ImportFlag::link_task;

void check_relabelling(const PreprocessOptions& options, const DatasetInfo& info) {
  for (const ImportFlag& flag : import_flags()) {
    const bool is_allowed = ((flag.scopes & kFlagsOfTasks) != 0 && flag.name != "--keep-unknown") ||
                            flag.name == "--id-column";
    if (is_allowed || !flag.field.is_given(options)) continue;
    throw UsageError(
        "{} is a dataset, so only its labels, its splits and its task can be replaced. For {}, "
        "import the raw files again.",
        options.source, flag.name);
  }
  if (!options.like.empty())
    throw UsageError("{} is a dataset, which --like cannot change. Import the raw files with it.",
                     options.source);
  if (!info.parts.empty())
    throw UsageError(
        "{} is in parts. Start from the dataset that it was made from, and partition the result.",
        options.source);
  if (options.labels.empty() && !gives_splits(options) && !options.link &&
      options.relation.empty()) {
    throw UsageError(
        "{} is a dataset already. To make another from it, pass --labels, new splits or --task "
        "link.",
        options.source);
  }
}

/// The place of the part that a flag names, or else `usual`.
template <class Part>
std::size_t chosen_part(const std::vector<Part>& parts, const std::string& name,
                        std::optional<std::size_t> usual, const char* flag) {
  if (name.empty() && (usual || parts.size() == 1)) return usual.value_or(0);
  std::vector<std::string> names;
  for (const Part& part : parts) {
    if (!name.empty() && part.name == name) return names.size();
    names.push_back(part.name);
  }
  if (names.front().empty())
    throw UsageError("{} is for a graph with types, which this one is not. Leave it out.", flag);
  throw UsageError("pass {} with one of {}.", flag, fmt::join(names, ", "));
}

class Relabeller {
 public:
  Relabeller(ImportLedger& ledger, PreprocessOptions options)
      : ledger_(&ledger),
        options_(std::move(options)),
        from_(Dataset::open(options_.source)),
        info_(&from_.info()),
        recipe_(from_.recipe()) {
    check_relabelling(options_, *info_);
    options_.link =
        options_.link || !options_.relation.empty() || (info_->links && options_.labels.empty());
    check_task_flags(options_);
  }

  MemoryNeeds needs() const {
    GraphPlan plan;
    Import& import = plan.imports.emplace_back(*ledger_, options_, std::nullopt);
    if (!options_.link) choose_labelled_type(import);
    import.has_labels = !options_.link;
    plan.types = {
        {.import = &import,
         .graph = with_named_files(import, {.node_count = info_->node_types[import.type].nodes})}};
    MemoryNeeds needs = needs_of_import(plan);
    for (std::size_t type = 0; type < info_->node_types.size(); ++type) {
      const std::optional<Bytes> text = NodeIds(from_, type).mapped_bytes();
      if (text && (options_.link || type == import.type))
        needs.push_back(
            {"the node ids", IdTable::memory_for({info_->node_types[type].nodes, *text})});
    }
    const std::uint64_t examples =
        std::max(info_->node_types[import.type].nodes, info_->labels ? info_->labels->labelled : 0);
    if (info_->time)
      needs.push_back({"times", Bytes{info_->nodes()} * sizeof(Time) +
                                    examples_memory(examples, examples,
                                                    info_->labels ? info_->labels->width : 1)});
    needs.push_back({"the splits", options_.link ? ExternalSort::kLeastMemory +
                                                       Bytes{info_->nodes()} * sizeof(Row)
                                                 : examples * sizeof(Row)});
    return needs;
  }

  void run() {
    DatasetWriter& dataset = ledger_->dataset;
    dataset.schema() = static_cast<const Schema&>(*info_);
    dataset.share_nodes(from_);
    Import import(*ledger_, options_, std::nullopt);
    times_ = stored_times(import, from_);
    if (options_.link) {
      write_links(import);
    } else {
      dataset.share_edges(from_);
      write_labels(import);
    }
    if (times_.info) {
      warn_of_later_statistics(import);
      dataset.schema().time->cut = times_.info->cut;
    }
    import.account_for_the_rest();
    if (options_.link || gives_splits(options_)) recipe_.erase("drawn_split");
    if (!ledger_->drawn_split.empty()) recipe_["drawn_split"] = ledger_->drawn_split;
    dataset.commit(recipe_);
  }

 private:
  void warn_of_later_statistics(Import& import) const {
    if (times_.info.value().cut >= info_->time.value().cut) return;
    bool has_statistics = std::ranges::any_of(
        info_->relations, [](const Relation& relation) { return relation.edge_features > 0; });
    for (std::size_t type = 0; from_.node_times() && type < info_->node_types.size(); ++type) {
      has_statistics = has_statistics || !categorical_columns(from_, type).empty() ||
                       info_->node_types[type].features.quantization ||
                       from_.recipe_of(type).value("/flags/--missing"_json_pointer, "") == "mean";
    }
    if (!has_statistics) return;
    import.warn(
        "validation now begins earlier than in {}, whose features were scaled, filled or encoded "
        "by what came before its own. To keep that period out of them, import the raw files again.",
        options_.source);
  }

  nlohmann::json& recipe_at(const char* section, const std::string& name) {
    nlohmann::json& part = info_->is_typed() ? recipe_[section][name] : recipe_;
    if (part.is_null()) part = nlohmann::json::object();
    return part;
  }

  /// Replaces what a recipe says of the task by what this import decided.
  static void replace_task(nlohmann::json& stored, Import& import, bool keeps_labels) {
    const nlohmann::json own = encode_recipe(import.finish_recipe());
    nlohmann::json flags = stored.value("flags", nlohmann::json::object());
    for (const ImportFlag& flag : import_flags()) {
      const bool is_of_task =
          (flag.scopes & kFlagsOfTasks) != 0 && (flag.scopes & ImportFlag::nodes) == 0;
      if (!is_of_task ||
          (keeps_labels && !flag.name.starts_with("--split") && flag.name != "--seed"))
        continue;
      flags.erase(flag.name);
      if (own.at("flags").contains(flag.name)) flags[flag.name] = own.at("flags").at(flag.name);
    }
    nlohmann::json roles = stored.value("roles", nlohmann::json::object());
    for (const Role role : {Role::label, Role::label_time, Role::split}) {
      const std::string name(name_of(role));
      if (!keeps_labels || role == Role::split) roles.erase(name);
      if (own.at("roles").contains(name)) roles[name] = own.at("roles").at(name);
    }
    stored.update(
        {{"flags", flags}, {"roles", roles}, {"given_pairs", own.value("given_pairs", false)}});
    if (!keeps_labels) stored["label_sets"] = own.at("label_sets");
  }

  void choose_labelled_type(Import& import) const {
    import.type = chosen_part(
        info_->node_types, options_.node_type,
        info_->labels ? std::optional(info_->labels->node_type) : std::nullopt, "--node-type");
    import.recipe.name = info_->node_types[import.type].name;
    take_known_columns(import);
  }

  void write_labels(Import& import) {
    const bool keeps_labels = options_.labels.empty();
    choose_labelled_type(import);
    if (keeps_labels && info_->labels && info_->labels->node_type != import.type)
      throw UsageError("{} has no labels on the type {}. Pass --labels.", options_.source,
                       options_.node_type);
    if (!options_.label_time_column.empty() && !info_->time) {
      throw UsageError(
          "{} has no times. For --label-time-column, import the raw files again with "
          "--time-column.",
          options_.source);
    }
    if (info_->labels && info_->labels->node_type == import.type)
      import.replaced_labels = &*info_->labels;
    const TypePlan plan{import.recipe.name, &import, with_named_files(import, {.stored = &from_})};
    TypeImport type(plan);
    type.add_mentioned({}, std::nullopt);
    type.match();
    write_node_task(type, times_, stored_task(import, from_, keeps_labels));
    type.finish();
    warn_of_passed_times(import);
    for (const std::string& label : import.recipe.roles[Role::label]) {
      if (std::ranges::count(feature_columns(from_, import.type), label) == 0) continue;
      import.warn(
          "the label {} is also one of the features, so the model is given its answers. Import the "
          "raw files again without that feature.",
          shown(label));
    }
    if (import.recipe.roles[Role::label].empty()) import.recipe.roles.erase(Role::label);
    if (info_->links && !info_->time)
      import.note("the links that {} holds out are not among the edges", options_.source);
    replace_task(recipe_at("node_types", plan.name), import, keeps_labels);
  }

  /// New labels may name their ids, their times and their own column as the first import's tables
  /// did.
  void take_known_columns(Import& import) const {
    if (options_.labels.empty()) return;
    PreprocessOptions& options = import.options;
    const std::vector<std::string> ids = id_columns(from_, import.type);
    const std::string time =
        from_.recipe_of(import.type).value("/flags/--label-time-column"_json_pointer, "");
    import.hints.column_names.insert(import.hints.column_names.end(), ids.begin(), ids.end());
    const TablePtr labels = with_named_files(import, {}).labels(import.hints);
    const auto has = [&](const std::string& name) {
      return labels->info().has_header && !name.empty() && !parse_integer(name) &&
             labels->find(name);
    };
    if (options.label_time_column.empty() && has(time)) options.label_time_column = time;
    const auto columns =
        from_.recipe_of(import.type).value("/roles/label"_json_pointer, std::vector<std::string>());
    if (options.label_columns.empty() && std::ranges::all_of(columns, has))
      options.label_columns = fmt::format("{}", fmt::join(columns, ","));
    const auto id = std::ranges::find_if(ids, has);
    if (id != ids.end() && (options.id_column + options.label_id_column).empty())
      options.id_column = *id;
  }

  /// The relations that are not the reverse of an earlier one.
  std::vector<std::size_t> listed_relations() const {
    std::vector<std::size_t> listed;
    for (std::size_t index = 0; index < info_->relations.size(); ++index) {
      if (info_->relations[index].reverse.value_or(index) >= index) listed.push_back(index);
    }
    return listed;
  }

  std::string time_column_of(std::size_t relation) {
    return recipe_at("relations", info_->relations[relation].name)
        .value("flags", nlohmann::json::object())
        .value("--time-column", "");
  }

  std::size_t link_relation() const {
    std::vector<Relation> listed;
    const std::vector<std::size_t> indices = listed_relations();
    std::optional<std::size_t> usual;
    for (const std::size_t index : indices) {
      if (info_->links && info_->links->relation == index) usual = listed.size();
      listed.push_back(info_->relations[index]);
    }
    return indices[chosen_part(listed, options_.relation, usual, "--relation")];
  }

  EndNodes end_nodes(Import& import, const Relation& relation) {
    for (const std::size_t type : {relation.source_type, relation.target_type}) {
      if (nodes_.contains(type)) continue;
      const Nodes& nodes =
          nodes_.emplace(type, stored_nodes(import.budget, from_, type)).first->second;
      import.budget =
          import.budget.without({{"the node ids", nodes.ids() ? nodes.ids()->memory() : 0}});
    }
    return {&nodes_.at(relation.source_type), &nodes_.at(relation.target_type)};
  }

  void add_given_pairs(Import& import, LinkPlan& plan) {
    const std::size_t index = plan.edges->index;
    const Relation& relation = info_->relations[index];
    const RawGraph files = with_named_files(import, {});
    if (!has_any(files.pairs) && !has_any(files.negatives)) return;
    if (has_any(files.pairs) && plan.is_timed && (info_->weighted || relation.edge_features > 0)) {
      throw UsageError(
          "the edges of {} have times and values, which its held-out pairs would need too. Pass "
          "--split-times, or import the raw files again.",
          options_.source);
    }
    const EdgeContext context{
        .import = &import, .nodes = plan.nodes, .first_rows = plan.first_rows, .times = &times_};
    Import reading(*ledger_,
                   {.source_type = info_->node_types[relation.source_type].name,
                    .target_type = info_->node_types[relation.target_type].name,
                    .time_column = time_column_of(index),
                    .delimiter = options_.delimiter,
                    .header = options_.header},
                   std::nullopt);
    const std::array known = {end_columns(from_, index, "source"),
                              end_columns(from_, index, "target")};
    const auto scan_of = [&](const TableOpener& opener) -> EdgeScan {
      return opener ? scan_of_table(context, open_pairs(reading, opener,
                                                        {known[0].empty() ? "" : known[0].front(),
                                                         known[1].empty() ? "" : known[1].front()},
                                                        context.nodes, false))
                    : nullptr;
    };
    for (std::size_t split = 0; split < plan.pairs.size(); ++split) {
      plan.pairs[split] = scan_of(files.pairs[split]);
      plan.negatives[split] = scan_of(files.negatives[split]);
    }
  }

  void write_links(Import& import) {
    if (!options_.split_column.empty() || !options_.label_columns.empty() ||
        !options_.id_column.empty()) {
      throw UsageError(
          "{} is a dataset, which has no columns. Give its links' splits with --valid and --test, "
          "--split or --split-times.",
          options_.source);
    }
    const std::size_t predicted = link_relation();
    std::vector<RelationEdges> edges;
    for (const std::size_t index : listed_relations()) {
      edges.push_back({&import, index, options_.source, scan_of_stored(from_, index),
                       !time_column_of(index).empty()});
    }
    const Relation& relation = info_->relations[predicted];
    LinkPlan plan{.edges = &*std::ranges::find(edges, predicted, &RelationEdges::index),
                  .nodes = end_nodes(import, relation),
                  .first_rows = {info_->type_start(relation.source_type),
                                 info_->type_start(relation.target_type)},
                  .is_timed = relation.timed,
                  .undirected = relation.undirected};
    add_given_pairs(import, plan);
    choose_link_splits(plan, times_);
    (void)import.budget.without({{"sorting the edges", edge_store_memory(true)}});
    const std::atomic<bool> cancelled = false;
    store_edges(import, edges, &plan, import.budget.free(), cancelled);
    replace_task(recipe_at("relations", relation.name), import, false);
  }

  ImportLedger* ledger_;
  PreprocessOptions options_;
  Dataset from_;
  const DatasetInfo* info_;
  nlohmann::json recipe_;
  GraphTimes times_;
  std::map<std::size_t, Nodes> nodes_;  ///< By type, as far as files name them.
};

}  // namespace

bool is_dataset(const std::string& source) {
  return !source.empty() && std::filesystem::is_directory(source) &&
         Artifact::lists(source, "neighbors.npy");
}

MemoryNeeds needs_of_relabelling(ImportLedger& ledger, const PreprocessOptions& options) {
  return Relabeller(ledger, options).needs();
}

void relabel(ImportLedger& ledger, const PreprocessOptions& options) {
  try {
    Relabeller(ledger, options).run();
  } catch (const nlohmann::json::exception& fault) {
    throw InputError("{}: its import recipe is damaged ({}). Import the raw files again.",
                     options.source, fault.what());
  }
}

}  // namespace ginex
