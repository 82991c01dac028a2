#include "warm_start.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/cluster/world.hpp"
#include "ginex/prepare/feature_survey.hpp"
#include "ginex/run/run_checks.hpp"
#include "ginex/run/run_folder.hpp"

namespace ginex {
namespace {

std::size_t layers_in(const ConfigValues& settings) {
  const auto fanouts = nlohmann::json::parse(settings.at("sampling.fanouts"));
  return fanouts.is_object() ? fanouts.front().size() : fanouts.size();
}

/// The widths of learned rows are compared as those are loaded, since `auto` may stand for them.
void check_same_network(const RunRecord& record, const Config& config) {
  const ConfigValues now = values_behind_losses(config);
  std::vector<std::string> changes;
  for (const auto& [key, was] : record.settings) {
    if (!key.starts_with("model.") || key == "model.dropout" || key == "model.embedding") continue;
    if (now.contains(key) && now.at(key) != was)
      changes.push_back(fmt::format(R"("{}" was {} and is now {})", key, was, now.at(key)));
  }
  if (layers_in(record.settings) != layers_in(now)) {
    changes.push_back(fmt::format(R"(it has {} layers and "sampling.fanouts" gives {})",
                                  layers_in(record.settings), layers_in(now)));
  }
  if (changes.empty()) return;
  throw UsageError(R"({}: cannot start from it, since {}. Undo that, or remove "train.init".)",
                   config.train.init->string(), fmt::join(changes, "; "));
}

bool has_same_targets(const DatasetInfo& one, const DatasetInfo& other) {
  if (!one.labels || !other.labels) return one.links.has_value() == other.links.has_value();
  return one.labels->task == other.labels->task && one.labels->names == other.labels->names &&
         one.labels->logarithm == other.labels->logarithm &&
         one.labels->node_type == other.labels->node_type;
}

}  // namespace

RunRecord record_to_start_from(const Config& config, const Dataset& dataset) {
  const std::filesystem::path& run = config.train.init.value();
  if (std::error_code absent; std::filesystem::equivalent(run, config.output, absent)) {
    throw UsageError(
        R"({}: "train.init" names this run's own folder, which it would replace. Set another "output".)",
        run.string());
  }
  RunRecord record = read_leaders_record(run);
  if (world().leads()) {
    if (!std::filesystem::exists(run / kModelName)) {
      throw InputError(
          R"({}: it has no {} to start from. Finish an epoch of that run, or remove "train.init".)",
          run.string(), kModelName);
    }
    check_model(run, record);
  }
  check_same_network(record, config);
  check_scorable(record, dataset);
  if (!has_same_targets(record.dataset, dataset.info())) {
    throw InputError(
        R"({}: its task or its labels are not those that {} learned. Import it with `ginex preprocess --like RUN`, or remove "train.init".)",
        config.dataset.string(), run.string());
  }
  for (const char* key : {"train.standardize", "train.scale_targets"}) {
    if (is_given(config, key) && record.settings.contains(key) &&
        record.settings.at(key) != values_behind_losses(config).at(key))
      warn(fmt::format("{} has no effect, since the scaling of {} is kept.", key, run.string()));
  }
  for (std::size_t type = 0; FeaturePreparation& preparation : record.preparations) {
    preparation.marks = marks_for(dataset, type++, preparation.marks);
  }
  return record;
}

}  // namespace ginex
