#include "ginex/dataset/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "ginex/base/size.hpp"
#include "ginex/dataset/feature_names.hpp"
#include "ginex/dataset/node_ids.hpp"
#include "ginex/dataset/times.hpp"

namespace ginex {
namespace {

constexpr std::size_t kNamesShown = 10;

std::string edges_line(const DatasetInfo& info) {
  return fmt::format("{} stored, {}; {} self-loops; at most {} into one node",
                     format_count(info.edges()), info.undirected() ? "undirected" : "directed",
                     format_count(info.self_loops), format_count(info.largest_degree));
}

std::string features_line(const NodeType& type, const std::vector<std::string>& columns) {
  const FeatureInfo& features = type.features;
  if (features.width == 0) return "none";
  std::string line = fmt::format("{} {} ({})", format_count(features.width), name_of(features.type),
                                 format_size(type.nodes * features.row_bytes()));
  if (columns.empty()) return line;
  const std::span shown(columns.data(), std::min(kNamesShown, columns.size()));
  return fmt::format("{}, from {} column(s): {}{}", line, format_count(columns.size()),
                     fmt::join(shown, ", "), shown.size() < columns.size() ? ", ..." : "");
}

std::string labels_line(const LabelInfo& labels) {
  const std::span shown(labels.names.data(), std::min(kNamesShown, labels.names.size()));
  const bool has_classes = labels.task == TaskKind::classification;
  std::string line =
      fmt::format("{}, {} {}; {} {}: {}{}", name_of(labels.task), format_count(labels.labelled),
                  labels.timed ? "labels with times" : "nodes labelled",
                  format_count(labels.names.size()), has_classes ? "classes" : "column(s)",
                  fmt::join(shown, ", "), shown.size() < labels.names.size() ? ", ..." : "");
  if (has_classes && labels.names.size() == 2) {
    line += fmt::format("; positive: {}", labels.names.at(labels.positive_class));
  }
  return labels.logarithm ? line + "; stored as logarithms" : line;
}

using Description = nlohmann::ordered_json;

void add_line(std::string& text, std::string_view name, const std::string& value) {
  text += fmt::format("{:<10}{}\n", name, value);
}

bool has_id_map(const Dataset& dataset, std::size_t type) {
  return NodeIds(dataset, type).mapped_bytes().has_value();
}

std::string_view kind_of_ids(const Dataset& dataset, std::size_t type) {
  return has_id_map(dataset, type) ? "ids of their own" : "ids counted from 0";
}

void describe_types(const Dataset& dataset, Description& json, std::string& text) {
  const DatasetInfo& info = dataset.info();
  for (std::size_t index = 0; const NodeType& type : info.node_types) {
    const std::vector<std::string> columns = feature_columns(dataset, index);
    json["node_types"][type.name] = {{"nodes", type.nodes},
                                     {"features", type.features.width},
                                     {"feature_columns", columns},
                                     {"id_type", name_of(type.id_type)}};
    add_line(text, "type",
             fmt::format("{}: {} nodes, with {}; features: {}", type.name, format_count(type.nodes),
                         kind_of_ids(dataset, index), features_line(type, columns)));
    ++index;
  }
  for (const Relation& relation : info.relations) {
    const std::string& source = info.node_types[relation.source_type].name;
    const std::string& target = info.node_types[relation.target_type].name;
    json["relations"][relation.name] = {{"edges", relation.edges},
                                        {"source_type", source},
                                        {"target_type", target},
                                        {"edge_features", relation.edge_features}};
    add_line(text, "relation",
             fmt::format("{}: {} edges from {} to {}", relation.name, format_count(relation.edges),
                         source, target));
  }
}

void describe_columns(const DatasetInfo& info, Description& json, std::string& text) {
  json["edge_features"] = info.most_edge_features();
  json["weighted"] = info.weighted;
  json["time"] = nullptr;
  std::vector<std::string> columns;
  if (info.weighted) columns.emplace_back("a weight");
  if (info.most_edge_features() > 0)
    columns.push_back(fmt::format("{} feature(s)", info.most_edge_features()));
  if (!columns.empty()) add_line(text, "on edges", fmt::format("{}", fmt::join(columns, " and ")));
  if (!info.time) return;
  const std::string first = format_time(info.time->first, *info.time);
  const std::string last = format_time(info.time->last, *info.time);
  json["time"] = {
      {"first", first}, {"last", last}, {"cut", nullptr}, {"column", info.time->column}};
  std::string line = fmt::format("from {} to {}", first, last);
  if (info.time->cut != kAfterAll) {
    const std::string cut = format_time(info.time->cut, *info.time);
    json["time"]["cut"] = cut;
    line += "; training is before " + cut;
  }
  add_line(text, "times", line);
}

/// Adds the counts to `json`, and returns them as a line.
template <class Count>
std::string count_splits(const std::array<Count, 3>& counts, Description& json) {
  std::vector<std::string> parts;
  for (const Split split : kAllSplits) {
    const Count count = counts[static_cast<std::size_t>(split)];
    json[name_of(split)] = count;
    parts.push_back(fmt::format("{} {}", format_count(count), name_of(split)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void describe_task(const DatasetInfo& info, Description& json, std::string& text) {
  const LabelInfo labels = info.labels.value_or(LabelInfo{});
  json["task"] = info.labels ? Description(name_of(labels.task)) : nullptr;
  json["classes"] = labels.task == TaskKind::regression ? 0 : labels.names.size();
  json["label_names"] = labels.names;
  json["labelled"] = labels.labelled;
  if (!info.links) {
    const std::string& type = info.node_types[labels.node_type].name;
    if (info.labels && info.is_typed()) json["node_type"] = type;
    add_line(text, "labels",
             info.labels ? (type.empty() ? "" : type + ": ") + labels_line(labels) : "none");
    add_line(text, "splits", count_splits(info.split_sizes, json["splits"]));
    return;
  }
  const std::string& relation = info.relations[info.links->relation].name;
  json["task"] = "link";
  if (info.is_typed()) json["relation"] = relation;
  add_line(text, "task", info.is_typed() ? "link, of " + relation : "link");
  add_line(text, "splits", count_splits(info.links->pairs, json["splits"]) + " pairs");
  const std::string negatives = count_splits(info.links->negatives, json["negatives"]);
  if (std::ranges::max(info.links->negatives) > 0) add_line(text, "negatives", negatives);
}

}  // namespace

void describe(const Dataset& dataset, nlohmann::ordered_json& json, std::string& text) {
  const DatasetInfo& info = dataset.info();
  const std::size_t type = seed_type(info);
  const std::vector<std::string> columns = feature_columns(dataset, type);
  json["dataset"] = dataset.artifact().folder().string();
  json["nodes"] = info.nodes();
  json["edges"] = info.edges();
  json["undirected"] = info.undirected();
  json["self_loops"] = info.self_loops;
  json["without_in_neighbors"] = info.without_in_neighbors;
  json["largest_degree"] = info.largest_degree;
  json["features"] = info.node_types[type].features.width;
  json["feature_columns"] = columns;
  json["dtype"] = name_of(info.features().type);

  add_line(text, "dataset", dataset.artifact().folder().string());
  const std::string kinds = info.is_typed() ? fmt::format("of {} type(s)", info.node_types.size())
                                            : fmt::format("with {}", kind_of_ids(dataset, 0));
  add_line(text, "nodes",
           fmt::format("{}, {}; {} have no in-neighbour", format_count(info.nodes()), kinds,
                       format_count(info.without_in_neighbors)));
  add_line(text, "edges", edges_line(info));
  if (info.is_typed()) {
    describe_types(dataset, json, text);
  } else {
    add_line(text, "features", features_line(info.node_types.front(), columns));
  }
  describe_columns(info, json, text);
  describe_task(info, json, text);
  if (!info.part_ends().empty()) add_line(text, "parts", format_count(info.part_ends().size()));

  json["part_ends"] = info.part_ends();
  json["id_type"] = name_of(info.node_types[type].id_type);
  json["ids_mapped"] = has_id_map(dataset, type);
  json["fingerprint"] = dataset.artifact().fingerprint();
}

}  // namespace ginex
