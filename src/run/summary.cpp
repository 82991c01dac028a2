#include "ginex/run/summary.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ginex/cluster/world.hpp"
#include "ginex/run/speed_limit.hpp"

namespace ginex {
namespace {

using Json = nlohmann::ordered_json;

/// Calls `visit(place, field)` for each plain figure, so that writing and reading cannot disagree.
template <class Epoch, class Visit>
void for_each_figure(Epoch& epoch, const Visit& visit) {
  visit("/epoch", epoch.epoch);
  visit("/loss", epoch.loss);
  visit("/batches", epoch.batches);
  visit("/seeds", epoch.seeds);
  visit("/seconds", epoch.seconds);
  visit("/lr", epoch.learning_rate);
  visit("/stage_seconds/sample", epoch.costs.sample_seconds);
  visit("/stage_seconds/inspect", epoch.costs.plan_seconds);
  visit("/stage_seconds/read", epoch.costs.read_seconds);
  visit("/stage_seconds/compute", epoch.compute_seconds);
  visit("/stage_seconds/wait", epoch.wait_seconds);
  visit("/io/rows_needed", epoch.costs.rows_needed);
  visit("/io/rows_read", epoch.costs.rows_read);
  visit("/io/rows_remote", epoch.costs.rows_remote);
  visit("/io/bytes_read", epoch.costs.bytes_read);
  visit("/io/bytes_written", epoch.costs.bytes_written);
}

void put_scores(Json& parent, const std::string& name, const Scores& scores) {
  if (!scores.empty()) parent[name] = scores_json(scores);
}

Json epoch_json(const EpochRecord& epoch) {
  Json json;
  for_each_figure(epoch,
                  [&](const char* place, auto value) { json[Json::json_pointer(place)] = value; });
  put_scores(json, "train", epoch.train);
  put_scores(json, "valid", epoch.valid);
  return json;
}

Json epochs_json(const std::vector<EpochRecord>& epochs) {
  Json json = Json::array();
  for (const EpochRecord& epoch : epochs) json.push_back(epoch_json(epoch));
  return json;
}

Json choices_json(const LoaderChoices& used) {
  return {{"strategy", name_of(used.strategy)},
          {"engine", name_of(used.engine)},
          {"cache_rows", used.cache_rows},
          {"superbatch_size", used.superbatch_size},
          {"window", used.window},
          {"neighbor_cache_bytes", used.neighbor_cache_bytes},
          {"summed_last_hop", used.summed_last_hop}};
}

template <class Choice>
Choice choice_at(const Json& json, const char* name) {
  return choice_named<Choice>(json.at(name).get<std::string>()).value_or(Choice::automatic);
}

LoaderChoices choices_from(const Json& json) {
  return {.strategy = choice_at<ReadStrategy>(json, "strategy"),
          .engine = choice_at<IoEngine>(json, "engine"),
          .cache_rows = json.at("cache_rows"),
          .superbatch_size = json.at("superbatch_size"),
          .window = json.at("window"),
          .neighbor_cache_bytes = json.at("neighbor_cache_bytes"),
          .summed_last_hop = json.value("summed_last_hop", false)};
}

std::vector<EpochRecord> epochs_from(const Json& json) {
  std::vector<EpochRecord> epochs;
  for (const Json& epoch : json) epochs.push_back(epoch_from(epoch));
  return epochs;
}

/// What `auto` stood for in the keys of links and learned rows.
void put_task_settings(Json& used, const Config& config) {
  const ByName<std::uint32_t> widths = config.model.embedding.value_or(ByName<std::uint32_t>{});
  for (const auto& [type, width] : widths.named) {
    (type.empty() ? used["embedding"] : used["embedding"][type]) = width;
  }
  const Config::Link& link = config.link;
  if (!link.loss) return;
  used["link"] = {{"loss", name_of(*link.loss)},
                  {"negative_sampler", name_of(link.negative_sampler.value())},
                  {"negatives", link.negatives.value()},
                  {"score", name_of(link.score.value())},
                  {"temperature", std::stod(fmt::format("{}", link.temperature.value()))}};
}

}  // namespace

Json scores_json(const Scores& scores) {
  Json json = Json::object();
  for (const auto& [metric, score] : scores) json[name_of(metric)] = score;
  return json;
}

Scores scores_at(const Json& parent, const std::string& name) {
  const Json found = parent.value(name, Json::object());
  Scores scores;
  for (const auto& [metric, score] : found.items()) {
    if (score.is_null()) continue;
    if (const auto known = metric_named(metric)) scores[*known] = score.get<double>();
  }
  return scores;
}

EpochRecord epoch_from(const Json& json) {
  EpochRecord epoch{.train = scores_at(json, "train"), .valid = scores_at(json, "valid")};
  for_each_figure(epoch, [&](const char* place, auto& field) {
    json.at(Json::json_pointer(place)).get_to(field);
  });
  return epoch;
}

EpochRecord total_of(const std::vector<EpochRecord>& epochs) {
  EpochRecord total;
  for (const EpochRecord& epoch : epochs) {
    total.batches += epoch.batches;
    total.seconds += epoch.seconds;
    total.compute_seconds += epoch.compute_seconds;
    total.wait_seconds += epoch.wait_seconds;
    total.costs += epoch.costs;
  }
  return total;
}

std::string format_metrics(const std::vector<EpochRecord>& epochs) {
  std::string lines;
  for (const EpochRecord& epoch : epochs) lines += epoch_json(epoch).dump() + "\n";
  return lines;
}

std::string format_summary(const Summary& summary) {
  const std::vector<EpochRecord>& epochs = summary.history.finished;
  Json json = {{"epochs", epochs_json(epochs)}, {"best_epoch", summary.best_epoch}};
  put_scores(json, "valid", epochs.at(summary.best_epoch - 1).valid);
  put_scores(json, "test", summary.test);
  put_scores(json, "baseline", summary.baseline);
  json["warnings"] = summary.warnings;
  json["peak_memory"] = summary.peak_memory;
  json["resumed_from"] = summary.resumed_from;
  json["used"] = choices_json(summary.history.used);
  json["used"]["metric"] = name_of(summary.metric);
  json["used"]["epochs"] = epochs.size();
  json["used"]["batch_size"] = summary.config.sampling.batch_size.value();
  json["used"]["standardize"] = summary.prepared;
  json["used"]["norm"] = summary.config.model.norm;
  json["used"]["jk"] = summary.config.model.jk;
  json["used"]["lr"] = Json::parse(values_behind_losses(summary.config).at("train.lr"));
  put_task_settings(json["used"], summary.config);
  json["used"]["threads"] = summary.threads;
  json["used"]["ranks"] = world().size();
  json["used"]["memory"] = summary.memory;
  json["used"]["device"] = summary.device;
  json["used"]["device_rows"] = summary.device_rows;
  const SpeedLimit limit = speed_limit_of(summary, world().size());
  json["limited_by"] = {{"stage", limit.stage}, {"setting", limit.setting}, {"text", limit.text}};
  if (Json details = details_json(summary.details); !details.empty())
    json["test_details"] = std::move(details);
  // A warning may quote a name, which need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::vector<std::string> warnings_in(const Json& summary) {
  return summary.value("warnings", std::vector<std::string>());
}

std::string format_history(const History& history) {
  const Json json = {{"finished", epochs_json(history.finished)},
                     {"current", epoch_json(history.current)},
                     {"loss_sum", history.loss_sum},
                     {"loss_weight", history.loss_weight},
                     {"tally", history.tally},
                     {"used", choices_json(history.used)}};
  return json.dump() + "\n";
}

History parse_history(const std::string& text) {
  const Json json = Json::parse(text);
  return {.finished = epochs_from(json.at("finished")),
          .current = epoch_from(json.at("current")),
          .loss_sum = json.at("loss_sum"),
          .loss_weight = json.at("loss_weight"),
          .tally = json.at("tally"),
          .used = choices_from(json.at("used"))};
}

}  // namespace ginex
