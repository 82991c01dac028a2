// Whether a stored run fits a config or a dataset.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/base/number.hpp"
#include "ginex/cluster/world.hpp"
#include "ginex/run/run_record.hpp"
#include "type_place.hpp"

namespace ginex {
namespace {

using nlohmann::json;

std::vector<std::string> changed_parts(const Fingerprints& was, const Fingerprints& is) {
  std::vector<std::string> parts;
  if (was.topology != is.topology) parts.emplace_back("edges");
  if (was.features != is.features) parts.emplace_back("features");
  if (was.labels != is.labels) parts.emplace_back("labels");
  if (was.splits != is.splits) parts.emplace_back("splits");
  return parts;
}

std::string_view direction(const DatasetInfo& info) {
  return info.undirected() ? "undirected" : "directed";
}

/// All of a schema that a model's layers follow, as words.
std::string outline_of(const Schema& schema) {
  std::vector<std::string> parts;
  for (const NodeType& type : schema.node_types) {
    if (schema.is_typed()) parts.push_back("the type " + type.name);
  }
  for (const Relation& relation : schema.relations) {
    const std::string& source = schema.node_types[relation.source_type].name;
    std::string& part = parts.emplace_back(
        relation.name.empty() ? "edges"
                              : fmt::format("{} from {} to {}", relation.name, source,
                                            schema.node_types[relation.target_type].name));
    const char* times = schema.time && schema.time->dates ? "dates" : "times";
    part += fmt::format(" ({}, {} features)", relation.timed ? times : "no times",
                        relation.edge_features);
  }
  return fmt::format("{}{}", fmt::join(parts, ", "), schema.weighted ? ", with weights" : "");
}

/// Empty if each type's features mean what they did in the run.
std::string fault_in_features(const RunRecord& record, const Dataset& dataset) {
  const json recipe = json::parse(record.recipe);
  for (std::size_t index = 0; index < record.dataset.node_types.size(); ++index) {
    const NodeType& type = record.dataset.node_types[index];
    const std::string owner = type.name.empty() ? "it" : "its type " + type.name;
    if (const std::uint32_t width = dataset.info().node_types[index].features.width;
        width != type.features.width) {
      return fmt::format("{} has {} features, and the model takes {}", owner, width,
                         type.features.width);
    }
    if (dataset.recipe_of(index).value("columns", json()) !=
        recipe.value(place_of(type) / "columns", json())) {
      return "its features come from other columns than those that the model was trained on";
    }
  }
  if (dataset.recipe().value("edge_columns", json()) == recipe.value("edge_columns", json()))
    return {};
  return "its edges' features are not scaled as those that the model was trained on";
}

/// Such as "--split 0.6,0.2,0.2 --seed 0". Empty unless the splits were drawn.
std::string draw_in(const json& recipe) {
  return recipe.is_object() ? recipe.value("drawn_split", "") : "";
}

/// One seed puts the examples in one order, and training takes the first share of them.
bool holds_out_less(std::string_view draw, std::string_view earlier) {
  const auto seed = [](std::string_view text) { return text.substr(text.rfind(' ') + 1); };
  const auto share = [](std::string_view text) {
    text = text.substr(0, text.find(','));
    return parse_exactly<double>(text.substr(text.rfind(' ') + 1)).value_or(NAN);
  };
  return seed(draw) == seed(earlier) && share(draw) >= share(earlier);
}

}  // namespace

bool has_same_length(const RunRecord& record, const Config& config) {
  return record.epochs == config.train.epochs && record.open_ended == config.train.open_ended;
}

void check_resumable(const RunRecord& record, const Config& config, const DatasetInfo& dataset) {
  std::vector<std::string> changes;
  const auto parts = changed_parts(record.dataset.fingerprints, dataset.fingerprints);
  if (!parts.empty()) {
    changes.push_back(fmt::format("the dataset {} has other {}", config.dataset.string(),
                                  fmt::join(parts, ", ")));
  }
  // A key that the record lacks came with a later ginex, whose default keeps the old behaviour.
  const ConfigValues now = values_behind_losses(config);
  for (const auto& [key, was] : record.settings) {
    const auto found = now.find(key);
    if (found != now.end() && found->second == was) continue;
    changes.push_back(fmt::format(R"("{}" was {} and is now {})", key, was,
                                  found == now.end() ? "unknown" : found->second));
  }
  if (!record.open_ended && !config.train.open_ended && config.train.epochs < record.epochs) {
    changes.push_back(fmt::format(R"("train.epochs" was {} and is now {}, though it may only grow)",
                                  record.epochs, config.train.epochs.value()));
  }
  if (record.ranks != world().size()) {
    changes.push_back(
        fmt::format("it had {} rank(s) and now has {}", record.ranks, world().size()));
  }
  if (changes.empty()) return;
  throw UsageError(
      R"({}: cannot resume, since {}. Undo that, set another "output", or start over with --force.)",
      config.output.string(), fmt::join(changes, "; "));
}

void check_scorable(const RunRecord& record, const Dataset& dataset) {
  const DatasetInfo& info = dataset.info();
  std::string fault;
  if (outline_of(info) != outline_of(record.dataset)) {
    fault = fmt::format("it has {}, and the model was trained on {}", outline_of(info),
                        outline_of(record.dataset));
  } else {
    fault = fault_in_features(record, dataset);
  }
  if (fault.empty() && info.undirected() != record.dataset.undirected()) {
    fault = fmt::format("it is {}, and the model was trained on a graph that is {}",
                        direction(info), direction(record.dataset));
  }
  if (fault.empty()) return;
  throw InputError("{}: {}. Import it with `ginex preprocess --like RUN`.",
                   dataset.artifact().folder().string(), fault);
}

std::optional<std::string> warning_of_other_draw(const RunRecord& record, const Dataset& dataset) {
  const std::string now = draw_in(dataset.recipe());
  const std::string was = draw_in(json::parse(record.recipe, nullptr, false));
  if (now.empty() || holds_out_less(now, was)) return std::nullopt;
  return fmt::format(
      "The splits of {} were not drawn as those of {} were. If the two graphs share nodes, the "
      "model "
      "has trained on some of what is now held out, and the scores are too good. {}.",
      dataset.artifact().folder().string(), record.dataset_path.string(),
      was.empty() ? "Give splits that hold out only what it has not seen"
                  : "Import it with " + was);
}

}  // namespace ginex
