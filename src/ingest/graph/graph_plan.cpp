#include "graph/graph_plan.hpp"

#include <fmt/ranges.h>

#include "formats/encoding.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "graph/graph_description.hpp"

namespace ginex {
namespace {

constexpr Bytes kLongestGraphFile = 4 * kMiB;

template <class Parts>
std::string joined_names(const Parts& parts) {
  std::string names;
  for (const auto& [name, part] : parts) names += (names.empty() ? "" : ", ") + name;
  return names;
}

/// The graph of `--like` has the task that nothing else states.
void take_task_of(const Recipe& like, GraphDescription& graph) {
  if (!graph.labelled_type.empty() || !graph.link_relation.empty()) return;
  for (const Recipe& type : like.node_types) {
    if (type.labels) graph.labelled_type = type.name;
  }
  for (const Recipe& relation : like.relations) {
    if (relation.link) graph.link_relation = relation.name;
  }
}

/// Gives each part the flags that hold for every part, and the task's part those for a task.
void spread_shared_flags(const PreprocessOptions& options, GraphDescription& graph) {
  for (auto& [name, type] : graph.types) {
    copy_flags(options, type.options,
               ImportFlag::nodes | (name == graph.labelled_type ? ImportFlag::node_task : 0U),
               ImportFlag::beside_graph);
  }
  for (auto& [name, relation] : graph.relations) {
    copy_flags(options, relation.options,
               ImportFlag::edges | (name == graph.link_relation ? ImportFlag::link_task : 0U),
               ImportFlag::beside_graph);
  }
  if (graph.labelled_type.empty() && graph.link_relation.empty() &&
      (gives_splits(options) || options.seed)) {
    throw UsageError(
        "a flag for splits is given, but the graph has no task. Pass --task link, or --node-type "
        "and --labels.");
  }
}

GraphDescription described_by_file(const PreprocessOptions& options,
                                   const std::optional<Recipe>& like) {
  if (!options.source.empty())
    throw UsageError("--graph names the graph's files, so leave out SOURCE.");
  for (const ImportFlag& flag : import_flags()) {
    if ((flag.scopes & ImportFlag::beside_graph) != 0 || !flag.field.is_given(options)) continue;
    throw UsageError("{} cannot stand beside --graph, which describes each type and relation.",
                     flag.name);
  }
  std::string text;
  open_text(text_input(options.graph, read_file(options.graph, kLongestGraphFile)))
      ->append_to(text, 2 * kLongestGraphFile);
  GraphDescription graph = parse_graph_file(text, options.graph);
  if (like) take_task_of(*like, graph);
  if (gives_splits(options)) {
    // Splits on the command line replace those of the graph file.
    for (auto* parts : {&graph.types, &graph.relations}) {
      for (auto& [name, part] : *parts) {
        PreprocessOptions& stated = part.options;
        stated.split_files = stated.negative_files = {};
        stated.split_file = stated.split_column = stated.split_times = "";
        stated.split_shares.reset();
      }
    }
  }
  return graph;
}

/// For a graph whose types and relations are known, and whose other flags are on the command line.
void apply_command_line(const PreprocessOptions& options, const std::optional<Recipe>& like,
                        GraphDescription& graph) {
  if (!options.node_type.empty() && !graph.types.contains(options.node_type)) {
    throw UsageError("--node-type is {}, but the types are {}. Name one of them.",
                     shown(options.node_type), joined_names(graph.types));
  }
  const std::string described = options.node_type.empty() ? graph.labelled_type : options.node_type;
  if (options.link) {
    graph.link_relation = options.relation.empty() && graph.relations.size() == 1
                              ? graph.relations.begin()->first
                              : options.relation;
    if (!graph.relations.contains(graph.link_relation))
      throw UsageError("--task link needs --relation, with one of {}.",
                       joined_names(graph.relations));
    graph.labelled_type.clear();
  } else if (like) {
    take_task_of(*like, graph);
  }
  if (graph.link_relation.empty() && !described.empty()) graph.labelled_type = described;
  if (!graph.link_relation.empty())
    copy_flags(options, graph.relations.at(graph.link_relation).options, ImportFlag::link_task);
  const unsigned scopes =
      ImportFlag::nodes | (graph.link_relation.empty() ? ImportFlag::node_task : 0U);
  const std::string owner = described.empty() ? graph.labelled_type : described;
  if (!owner.empty()) {
    copy_flags(options, graph.types.at(owner).options, scopes);
    if (graph.labelled_type.empty())
      graph.types.at(owner).options.label_columns = options.label_columns;
    return;
  }
  for (const ImportFlag& flag : import_flags()) {
    if ((flag.scopes & scopes) == 0 || (flag.scopes & ImportFlag::beside_graph) != 0 ||
        !flag.field.is_given(options))
      continue;
    throw UsageError(
        "{} is about one of the types {}. Name it with --node-type, or describe the graph with "
        "--graph.",
        flag.name, joined_names(graph.types));
  }
}

GraphDescription described_by_types(const PreprocessOptions& options, RawGraph source) {
  GraphDescription graph{.types = {{options.source_type, {}}, {options.target_type, {}}}};
  if (source.features || source.labels)
    throw UsageError("{} is a graph with one node type. Leave out --source-type and --target-type.",
                     options.source);
  GraphDescription::Part& relation =
      graph.relations[options.source_type + "_" + options.target_type];
  copy_flags(options, relation.options, ImportFlag::edges);
  relation.graph = std::move(source);
  return graph;
}

GraphDescription described_by_layout(const PreprocessOptions& options, const TypedLayout& layout) {
  for (const ImportFlag& flag : import_flags()) {
    if (flag.scopes != ImportFlag::edges || flag.name == "--undirected" ||
        !flag.field.is_given(options))
      continue;
    throw UsageError(
        "{} is about one relation, but {} has several. Describe the graph with --graph.", flag.name,
        options.source);
  }
  GraphDescription graph{.labelled_type = layout.labelled_type};
  for (const auto& [name, type] : layout.types) graph.types[name].graph = type;
  for (const auto& [name, edges] : layout.relations) {
    for (const std::string& type : {edges.source_type, edges.target_type}) {
      if (!layout.types.contains(type))
        throw InputError(
            "{}: the relation {} names the unknown type {}. Copy or download it again.",
            options.source, shown(name), shown(type));
    }
    graph.relations[name] = {.options = {.source_type = edges.source_type,
                                         .target_type = edges.target_type,
                                         .undirected = options.undirected},
                             .graph = {.edges = edges.opener}};
  }
  return graph;
}

/// Settles what one part's options mean for the others.
void reconcile(GraphDescription& graph) {
  if (graph.types.size() > kMostTypes || 2 * graph.relations.size() > kMostRelations) {
    throw UsageError(
        "the graph has more than {} node types or {} relations, which are the limits. Join some.",
        kMostTypes, kMostRelations / 2);
  }
  std::optional<ElementType> dtype;
  for (const auto& [name, type] : graph.types) {
    if (dtype && type.options.dtype && type.options.dtype != dtype)
      throw UsageError("all node types are stored in one --dtype. Give them the same.");
    if (type.options.dtype) dtype = type.options.dtype;
  }
  for (auto& [name, type] : graph.types) type.options.dtype = dtype;
  for (auto& [name, relation] : graph.relations) {
    PreprocessOptions& options = relation.options;
    if (relation.reverse && graph.relations.contains(reverse_name(name))) {
      throw UsageError(
          R"(the relation {} has the name of the reverse of {}. Rename it, or give {} "reverse": false.)",
          reverse_name(name), name, name);
    }
    options.link = name == graph.link_relation;
    if (options.source_type != options.target_type) options.undirected = false;
    if (options.unknown != UnknownNodes::keep) continue;
    graph.types.at(options.source_type).options.unknown =
        graph.types.at(options.target_type).options.unknown = UnknownNodes::keep;
  }
}

/// The recipes of the graph of `--like` for these parts, in their order.
std::vector<std::optional<Recipe>> recipes_for(
    const std::map<std::string, GraphDescription::Part>& parts, const std::vector<Recipe>* first,
    std::string_view what) {
  if (first == nullptr) return std::vector<std::optional<Recipe>>(parts.size());
  std::map<std::string, Recipe> by_name;
  for (const Recipe& recipe : *first) by_name[recipe.name] = recipe;
  if (joined_names(by_name) != joined_names(parts)) {
    throw UsageError(
        "the graph of --like has {}, but this one has the {} {}. Give it the same.",
        by_name.empty() ? "no types" : fmt::format("the {} {}", what, joined_names(by_name)), what,
        joined_names(parts));
  }
  std::vector<std::optional<Recipe>> recipes;
  recipes.reserve(parts.size());
  for (const auto& [name, recipe] : by_name) recipes.emplace_back(recipe);
  return recipes;
}

void add_parts(GraphPlan& plan, const GraphDescription& graph, const std::optional<Recipe>& like) {
  const auto add_import = [&](const std::string& name, PreprocessOptions options,
                              std::optional<Recipe> first) -> Import& {
    if (!is_part_name(name))
      throw UsageError(
          "{} cannot name a type or a relation. Use up to 100 letters, digits, _ and -.",
          shown(name));
    options.like = plan.whole().options.like;
    options.source = plan.whole().options.source;
    check_task_flags(options);
    Import& import = plan.imports.emplace_back(plan.whole().ledger, options, std::move(first));
    import.recipe.name = name;
    return import;
  };
  const auto type_recipes =
      recipes_for(graph.types, like ? &like->node_types : nullptr, "node types");
  const auto relation_recipes =
      recipes_for(graph.relations, like ? &like->relations : nullptr, "relations");
  for (const auto& [name, type] : graph.types) {
    Import& import = add_import(name, type.options, type_recipes[plan.types.size()]);
    import.type = plan.types.size();
    import.has_labels = name == graph.labelled_type;
    import.hints.column_names.push_back(name);
    if (import.like && import.like->labels && !import.has_labels)
      throw UsageError("the graph of --like has its labels on {}. Give this one the same task.",
                       name);
    plan.types.push_back({name, &import, with_named_files(import, type.graph)});
  }
  const auto index_of = [&](const std::string& type) {
    return static_cast<std::size_t>(std::distance(graph.types.begin(), graph.types.find(type)));
  };
  for (const auto& [name, relation] : graph.relations) {
    Import& import = add_import(name, relation.options, relation_recipes[plan.relations.size()]);
    if (import.options.link && name != graph.link_relation)
      throw UsageError("the graph of --like predicts the links of {}. Give this one the same task.",
                       name);
    plan.relations.push_back({name, &import, with_named_files(import, relation.graph),
                              index_of(relation.options.source_type),
                              index_of(relation.options.target_type), relation.reverse,
                              relation.key_column});
  }
}

void check_type_flags(const PreprocessOptions& options) {
  if (options.source_type.empty() != options.target_type.empty()) {
    throw UsageError(
        "--source-type and --target-type go together. Pass both, with one name if there is one "
        "type.");
  }
  for (const std::string& name : {options.source_type, options.target_type}) {
    if (!name.empty() && !is_part_name(name))
      throw UsageError("{} cannot name a type. Use up to 100 letters, digits, _ and -.",
                       shown(name));
  }
}

void plan_plain_graph(GraphPlan& plan, RawGraph source) {
  Import& import = plan.whole();
  PreprocessOptions& options = import.options;
  if (import.like && import.like->graph->is_typed()) {
    throw UsageError(
        "the graph of --like has node types. Describe this one as that one was: with --graph, or "
        "by its layout.");
  }
  if (!(options.node_type + options.relation).empty() && options.source_type.empty()) {
    throw UsageError(
        "--node-type and --relation are for a graph with types, which this one is not. Leave them "
        "out.");
  }
  if ((source.pairs[1] || source.pairs[2]) && options.labels.empty() &&
      options.label_columns.empty() && !options.task)
    options.link = true;
  check_task_flags(options);
  import.has_labels = !options.link;
  const RawGraph graph = with_named_files(import, std::move(source));
  plan.types = {{.import = &import, .graph = graph}};
  plan.relations = {{.import = &import, .graph = graph}};
}

}  // namespace

void check_task_flags(const PreprocessOptions& options) {
  const unsigned scope = options.link ? ImportFlag::link_task : ImportFlag::node_task;
  for (const ImportFlag& flag : import_flags()) {
    const unsigned tasks = flag.scopes & (ImportFlag::node_task | ImportFlag::link_task);
    if (tasks == 0 || (tasks & scope) != 0 || !flag.field.is_given(options)) continue;
    if (!options.link)
      throw UsageError("{} is for link prediction. Pass --task link, or leave it out.", flag.name);
    // A link task still takes these. --label-column keeps that column out of the features.
    if (flag.name == "--label-column" || flag.name == "--node-type") continue;
    throw UsageError(
        "{} is for labelled nodes, but the task is link. {}.", flag.name,
        flag.name == "--train" ? "Give the training pairs as --edges" : "Leave it out");
  }
  const auto ways = {options.split_files != std::array<std::string, 3>(),
                     !options.split_file.empty(), !options.split_column.empty(),
                     options.split_shares.has_value(), !options.split_times.empty()};
  if (std::ranges::count(ways, true) > 1) {
    throw UsageError(
        "give the splits in one way only: --train, --valid and --test; --split-file; "
        "--split-column; --split; or --split-times.");
  }
}

void copy_flags(const PreprocessOptions& from, PreprocessOptions& to, unsigned scopes,
                unsigned needed) {
  for (const ImportFlag& flag : import_flags()) {
    if ((flag.scopes & scopes) != 0 && (flag.scopes & needed) == needed &&
        flag.field.is_given(from))
      flag.field.copy(from, to);
  }
}

bool is_part_name(std::string_view name) {
  constexpr std::size_t kLongestName = 100;
  return !name.empty() && name.size() <= kLongestName &&
         std::ranges::all_of(name, [](unsigned char letter) {
           return (letter < 0x80 && std::isalnum(letter) != 0) || letter == '_' || letter == '-';
         });
}

GraphPlan plan_graph(ImportLedger& ledger, const PreprocessOptions& options,
                     const std::optional<Recipe>& like) {
  if (options.source.empty() && options.edges.empty() && options.graph.empty()) {
    throw UsageError(
        "name the graph: pass SOURCE, its edges with --edges, or a graph file with --graph.");
  }
  PreprocessOptions typed = options;
  const bool follows_types = like && like->graph->is_typed();
  if (follows_types && options.graph.empty() &&
      (options.source_type + options.target_type).empty()) {
    typed.source_type = like->flag("--source-type");
    typed.target_type = like->flag("--target-type");
  }
  check_type_flags(typed);
  GraphPlan plan;
  // The parts of a graph with types each follow a recipe of their own.
  Import& whole = plan.imports.emplace_back(ledger, typed, follows_types ? std::nullopt : like);
  whole.like = like;
  GraphDescription graph;
  if (!options.graph.empty()) {
    graph = described_by_file(typed, like);
  } else if (RawGraph source = open_source(whole);
             source.typed || typed.source_type != typed.target_type) {
    typed.link = typed.link || !typed.relation.empty() || (like && like->graph->links);
    check_task_flags(typed);
    graph = source.typed ? described_by_layout(typed, *source.typed)
                         : described_by_types(typed, std::move(source));
    apply_command_line(typed, like, graph);
  } else {
    plan_plain_graph(plan, std::move(source));
    return plan;
  }
  spread_shared_flags(typed, graph);
  reconcile(graph);
  add_parts(plan, graph, like);
  return plan;
}

}  // namespace ginex
