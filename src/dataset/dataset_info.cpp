#include <nlohmann/json.hpp>

#include "ginex/dataset/dataset.hpp"

namespace ginex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fingerprints, topology, features, labels, splits)

namespace {

template <class Choice>
Choice choice_at(const nlohmann::json& json, const char* key) {
  const auto name = json.at(key).get<std::string>();
  const std::optional<Choice> choice = choice_named<Choice>(name);
  if (!choice) throw nlohmann::json::other_error::create(501, "unknown " + name, &json);
  return *choice;
}

LabelInfo label_info_of(const nlohmann::json& json) {
  return {.task = choice_at<Task>(json, "task"),
          .width = json.at("width"),
          .names = json.at("names"),
          .positive_class = json.at("positive_class"),
          .logarithm = json.at("logarithm"),
          .labelled = json.at("labelled")};
}

}  // namespace

void to_json(nlohmann::json& json, const DatasetInfo& info) {
  json = {{"nodes", info.nodes},
          {"edges", info.edges},
          {"undirected", info.undirected},
          {"self_loops", info.self_loops},
          {"without_in_neighbors", info.without_in_neighbors},
          {"largest_degree", info.largest_degree},
          {"id_type", name_of(info.id_type)},
          {"features", {{"width", info.features.width}, {"type", name_of(info.features.type)}}},
          {"labels", nullptr},
          {"fingerprints", info.fingerprints}};
  for (const Split split : kAllSplits) {
    json["splits"][name_of(split)] = info.split_sizes[static_cast<std::size_t>(split)];
  }
  if (!info.part_ends.empty()) json["part_ends"] = info.part_ends;
  if (const auto& labels = info.labels) {
    json["labels"] = {{"task", name_of(labels->task)},  {"width", labels->width},
                      {"names", labels->names},         {"positive_class", labels->positive_class},
                      {"logarithm", labels->logarithm}, {"labelled", labels->labelled}};
  }
}

void from_json(const nlohmann::json& json, DatasetInfo& info) {
  info = {.nodes = json.at("nodes"),
          .edges = json.at("edges"),
          .undirected = json.at("undirected"),
          .self_loops = json.at("self_loops"),
          .without_in_neighbors = json.at("without_in_neighbors"),
          .largest_degree = json.at("largest_degree"),
          .id_type = choice_at<IdType>(json, "id_type"),
          .features = {.width = json.at("features").at("width"),
                       .type = choice_at<ElementType>(json.at("features"), "type")},
          .fingerprints = json.at("fingerprints"),
          .part_ends = json.value("part_ends", std::vector<Row>())};
  for (const Split split : kAllSplits) {
    info.split_sizes[static_cast<std::size_t>(split)] = json.at("splits").at(name_of(split));
  }
  if (!json.at("labels").is_null()) info.labels = label_info_of(json.at("labels"));
}

}  // namespace ginex
