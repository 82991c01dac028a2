#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "formats/spelling.hpp"
#include "ginex/base/edit_distance.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/limits.hpp"
#include "graph/graph_description.hpp"

namespace ginex {
namespace {

using GraphJson = nlohmann::json;

constexpr const char* kReverseKey = "reverse";
constexpr const char* kForeignKeysKey = "foreign_keys";
constexpr unsigned kAnyTask = ImportFlag::node_task | ImportFlag::link_task;

std::vector<const ImportFlag*> flags_within(unsigned scopes) {
  std::vector<const ImportFlag*> found;
  for (const ImportFlag& flag : import_flags()) {
    if ((flag.scopes & scopes) != 0) found.push_back(&flag);
  }
  return found;
}

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(key);
  return keys;
}

class GraphFileReader {
 public:
  explicit GraphFileReader(const std::filesystem::path& path)
      : file_(path.string()), folder_(path.parent_path()) {}

  GraphDescription read(std::string_view text) && {
    const GraphJson root = parse(text);
    for (const auto& [key, value] : object(root, "the file").items()) {
      if (key != "$schema" && key != "nodes" && key != "edges" && key != "task")
        refuse_key("the file", key, {"nodes", "edges", "task"});
    }
    const GraphJson none = GraphJson::object();
    const auto section = [&](const char* key) -> const GraphJson& {
      return root.contains(key) ? object(root.at(key), key) : none;
    };
    for (const auto& [name, entry] : section("nodes").items()) read_type(name, entry);
    if (graph_.types.empty())
      fail("nodes",
           R"(it names no node type. Give each one, such as "nodes": {"user": {}, "item": {}})");
    for (const auto& [name, entry] : section("edges").items()) read_relation(name, entry);
    for (const auto& [name, type] : graph_.types) add_foreign_keys(name, type.options);
    if (graph_.relations.empty())
      fail("edges", R"(the graph has no relation. Give one here, or give a type "foreign_keys")");
    if (root.contains("task")) read_task(section("task"));
    return std::move(graph_);
  }

 private:
  [[noreturn]] void fail(const std::string& place, const std::string& fault) const {
    throw UsageError("{}: in {}: {}.", file_, place, fault);
  }

  [[noreturn]] void refuse_key(const std::string& place, const std::string& key,
                               const std::vector<std::string>& known) const {
    const auto distance = [&](const std::string& name) { return edit_distance(key, name); };
    fail(
        place,
        fmt::format(
            R"({} is no key here. The nearest is "{}"; ginex preprocess --graph-schema lists them all)",
            shown(key), std::ranges::min(known, {}, distance)));
  }

  GraphJson parse(std::string_view text) const {
    std::vector<std::set<std::string>> keys;
    const auto check = [&](int depth, GraphJson::parse_event_t event, const GraphJson& value) {
      if (depth > kMostNesting)
        fail("the file", "brackets are nested too deeply. Check that it is the right file");
      if (event == GraphJson::parse_event_t::object_start) keys.emplace_back();
      if (event == GraphJson::parse_event_t::object_end) keys.pop_back();
      if (event == GraphJson::parse_event_t::key &&
          !keys.back().insert(value.get<std::string>()).second) {
        fail("the file",
             shown(value.get<std::string>()) + " stands twice in one object. Remove or rename one");
      }
      return true;
    };
    try {
      return GraphJson::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const GraphJson::exception& fault) {
      std::string_view message = fault.what();
      message = message.substr(0, message.find("; last read"));
      throw UsageError("{}: it is not valid JSON:{}. Mend it.", file_,
                       message.substr(message.find(']') + 1));
    }
  }

  const GraphJson& object(const GraphJson& value, const std::string& place) const {
    if (!value.is_object())
      fail(place, fmt::format("found {}, but expected an object in braces", value.type_name()));
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the document owns it.
    return value;
  }

  void check_name(const std::string& place, const std::string& name) const {
    if (!is_part_name(name))
      fail(place, shown(name) + " cannot be a name. Use up to 100 letters, digits, _ and -");
  }

  template <class Parts>
  void check_known(const std::string& place, const std::string& name, const Parts& parts,
                   std::string_view what) const {
    if (parts.contains(name)) return;
    fail(place,
         fmt::format("{}. Name one of {}",
                     name.empty() ? fmt::format("the {} is missing", what)
                                  : fmt::format("{} is no {} of this file", shown(name), what),
                     fmt::join(keys_of(parts), ", ")));
  }

  std::string text_of(const GraphJson& value, const std::string& place) const {
    if (value.is_string() && !value.get_ref<const std::string&>().empty()) return value;
    if (value.is_number()) return value.dump();
    if (value.is_boolean()) return value ? "yes" : "no";
    fail(place, fmt::format("found {}, but expected a text or a number",
                            value.is_string() ? "an empty text" : value.type_name()));
  }

  /// The texts that the command line would give the flag.
  std::vector<std::string> texts_of(const ImportFlag& flag, const GraphJson& value,
                                    const std::string& place) const {
    using Kind = ImportFlag::Kind;
    const Kind kind = flag.field.kind;
    if (kind == Kind::toggle) {
      if (!value.is_boolean()) fail(place, "write true or false, without quotes");
      return std::vector<std::string>(value ? 1 : 0, "yes");
    }
    if (kind == Kind::count && !value.is_number_unsigned())
      fail(place, "write a whole number of 0 or more, without quotes");
    std::vector<std::string> texts;
    const bool is_list =
        value.is_array() && !value.empty() && (kind == Kind::list || kind == Kind::paths);
    for (const GraphJson& item : is_list ? value : GraphJson::array({value})) {
      const bool is_path = kind == Kind::path || kind == Kind::paths;
      if (item.is_boolean() && flag.name != "--header") {
        if (is_path || kind == Kind::list || flag.name == "--positive-class")
          texts.emplace_back(item ? "True" : "False");
        if (is_path || texts.empty()) fail(place, "found true or false, but expected a text");
      } else {
        texts.push_back(is_path ? (folder_ / text_of(item, place)).string() : text_of(item, place));
      }
    }
    const std::vector<std::string>& choices = flag.field.choices;
    if (!choices.empty() && std::ranges::count(choices, texts.front()) == 0)
      fail(place, fmt::format("found {}, but expected one of {}", shown(texts.front()),
                              fmt::join(choices, ", ")));
    return kind == Kind::list ? std::vector{fmt::format("{}", fmt::join(texts, ","))} : texts;
  }

  /// `own_key` is one that is no flag, and that the caller reads.
  PreprocessOptions read_flags(const GraphJson& entry, const std::string& place, unsigned scopes,
                               const std::string& own_key) const {
    std::map<std::string, const ImportFlag*> flags;
    for (const ImportFlag* flag : flags_within(scopes)) flags[flag->key] = flag;
    if (!own_key.empty()) flags[own_key] = nullptr;
    PreprocessOptions options;
    for (const auto& [key, value] : object(entry, place).items()) {
      if (!flags.contains(key)) refuse_key(place, key, keys_of(flags));
      if (flags[key] == nullptr) continue;
      for (const std::string& text :
           texts_of(*flags[key], value, fmt::format("{}.{}", place, key))) {
        try {
          flags[key]->field.set(options, text);
        } catch (const UsageError& fault) {
          throw UsageError("{}: in {}.{}: {}", file_, place, key, fault.what());
        }
      }
    }
    return options;
  }

  void read_type(const std::string& name, const GraphJson& entry) {
    check_name("nodes", name);
    const std::string place = "nodes." + name;
    PreprocessOptions& options = graph_.types[name].options =
        read_flags(entry, place, ImportFlag::nodes, kForeignKeysKey);
    if (!entry.contains(kForeignKeysKey)) return;
    const std::string within = place + "." + kForeignKeysKey;
    for (const auto& [column, type] : object(entry.at(kForeignKeysKey), within).items())
      options.foreign_keys[column] = text_of(type, within);
  }

  void read_relation(const std::string& name, const GraphJson& entry) {
    check_name("edges", name);
    const std::string place = "edges." + name;
    GraphDescription::Part& relation = graph_.relations[name];
    PreprocessOptions& options = relation.options =
        read_flags(entry, place, ImportFlag::edges, kReverseKey);
    if (options.edges.empty()) fail(place, R"(it names no file. Give it "edges")");
    for (auto [type, key] : {std::pair(&options.source_type, ".source_type"),
                             std::pair(&options.target_type, ".target_type")}) {
      if (type->empty() && graph_.types.size() == 1) *type = graph_.types.begin()->first;
      check_known(place + key, *type, graph_.types, "node type");
    }
    const GraphJson reverse = entry.value(kReverseKey, GraphJson(true));
    if (!reverse.is_boolean())
      fail(place + "." + kReverseKey, "write true or false, without quotes");
    relation.reverse = reverse;
    if (options.undirected && !relation.reverse && options.source_type != options.target_type) {
      fail(place,
           R"(between two types, "undirected" means a reverse. Leave out one of the two keys)");
    }
  }

  void add_foreign_keys(const std::string& holder, const PreprocessOptions& options) {
    const std::string place = fmt::format("nodes.{}.{}", holder, kForeignKeysKey);
    for (const auto& [column, type] : options.foreign_keys) {
      check_known(fmt::format("{}.{}", place, column), type, graph_.types, "node type");
      std::string name = fmt::format("{}_{}", holder, column);
      std::ranges::replace_if(name, [](char letter) { return !is_part_name({&letter, 1}); }, '_');
      const GraphDescription::Part relation{
          .options = {.source_type = holder, .target_type = type, .unknown = options.unknown},
          .key_column = column};
      if (!graph_.relations.emplace(name, relation).second)
        fail(place,
             fmt::format(
                 "the key {} would be the relation {}, but another has that name. Rename one",
                 shown(column), name));
    }
  }

  void read_task(const GraphJson& entry) {
    PreprocessOptions task = read_flags(entry, "task", kAnyTask, "");
    const bool is_link = task.link || !task.relation.empty();
    const unsigned scope = is_link ? ImportFlag::link_task : ImportFlag::node_task;
    for (const ImportFlag* flag : flags_within(kAnyTask)) {
      if (!flag->field.is_given(task) ||
          ((flag->scopes & scope) != 0 && !(is_link && flag->key == "kind" && task.task)))
        continue;
      fail("task", fmt::format(R"("{}" does not suit a task on {}. Leave it out)", flag->key,
                               is_link ? "links" : "nodes"));
    }
    auto& parts = is_link ? graph_.relations : graph_.types;
    std::string name = is_link ? task.relation : task.node_type;
    if (name.empty() && parts.size() == 1) name = parts.begin()->first;
    check_known(is_link ? "task.relation" : "task.node_type", name, parts,
                is_link ? "relation" : "node type");
    (is_link ? graph_.link_relation : graph_.labelled_type) = name;
    PreprocessOptions& options = parts.at(name).options;
    // Without a file of their own, the labels' ids are the nodes'.
    if (task.labels.empty() && options.id_column.empty())
      std::swap(options.id_column, task.label_id_column);
    copy_flags(task, options, scope);
  }

  std::string file_;
  std::filesystem::path folder_;
  GraphDescription graph_;
};

using SchemaJson = nlohmann::ordered_json;

SchemaJson schema_of_flag(const ImportFlag& flag) {
  using Kind = ImportFlag::Kind;
  SchemaJson schema = {{"description", flag.help}};
  const SchemaJson scalar = {"string", "number", "boolean"};
  if (!flag.field.choices.empty()) {
    schema["enum"] = flag.field.choices;
    if (flag.name == "--header") schema["enum"] = {"yes", "no", true, false};
    if (flag.name == "--first-id") schema["enum"] = {0, 1};
  } else if (flag.field.kind == Kind::toggle) {
    schema["type"] = "boolean";
  } else if (flag.field.kind == Kind::count) {
    schema.update({{"type", "integer"}, {"minimum", 0}});
  } else if (flag.field.kind == Kind::paths) {
    schema.update({{"type", SchemaJson::array({"string", "array"})},
                   {"items", {{"type", "string"}}},
                   {"minItems", 1}});
  } else if (flag.field.kind == Kind::list) {
    schema.update({{"type", {"string", "number", "boolean", "array"}},
                   {"items", {{"type", scalar}}},
                   {"minItems", 1}});
  } else {
    schema["type"] = flag.field.kind == Kind::path ? SchemaJson("string") : scalar;
  }
  return schema;
}

SchemaJson schema_of_part(unsigned scopes) {
  SchemaJson schema = {{"type", "object"}, {"additionalProperties", false}};
  for (const ImportFlag* flag : flags_within(scopes))
    schema["properties"][flag->key] = schema_of_flag(*flag);
  return schema;
}

SchemaJson schema_of_parts(const SchemaJson& part, const char* description) {
  return {{"description", description},
          {"type", "object"},
          {"propertyNames", {{"pattern", "^[A-Za-z0-9_-]{1,100}$"}}},
          {"additionalProperties", part}};
}

}  // namespace

GraphDescription parse_graph_file(std::string_view text, const std::filesystem::path& path) {
  return GraphFileReader(path).read(text);
}

std::string graph_file_schema() {
  SchemaJson type = schema_of_part(ImportFlag::nodes);
  type["properties"][kForeignKeysKey] = {
      {"description", "For each column that names other nodes, their type"},
      {"type", "object"},
      {"additionalProperties", {{"type", "string"}}}};
  SchemaJson relation = schema_of_part(ImportFlag::edges);
  relation["properties"][kReverseKey] = {
      {"description", "Whether rev_NAME holds the edges turned around"},
      {"type", "boolean"},
      {"default", true}};
  relation["required"] = SchemaJson::array({"edges"});
  const SchemaJson schema = {{"$schema", "https://json-schema.org/draft/2020-12/schema"},
                             {"title", "ginex graph file"},
                             {"type", "object"},
                             {"additionalProperties", false},
                             {"required", SchemaJson::array({"nodes"})},
                             {"properties",
                              {{"$schema", {{"type", "string"}}},
                               {"nodes", schema_of_parts(type, "The node types, by name")},
                               {"edges", schema_of_parts(relation, "The relations, by name")},
                               {"task", schema_of_part(kAnyTask)}}}};
  return schema.dump(2);
}

std::string as_graph_key(std::string_view message) {
  for (std::size_t at = 0; (at = message.find("--", at)) != std::string_view::npos; at += 2) {
    const std::string_view name =
        message.substr(at, message.find_first_not_of("-abcdefghijklmnopqrstuvwxyz", at) - at);
    for (const ImportFlag* flag : flags_within(ImportFlag::nodes | ImportFlag::edges | kAnyTask)) {
      if (flag->name == name)
        return fmt::format(R"( In a graph file, {} is the key "{}".)", name, flag->key);
    }
  }
  return {};
}

}  // namespace ginex
