#include "trained_run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/dataset/times.hpp"
#include "ginex/prepare/feature_survey.hpp"
#include "ginex/run/automatic_settings.hpp"
#include "ginex/run/output_file.hpp"
#include "ginex/run/run_checks.hpp"
#include "ginex/run/run_folder.hpp"
#include "ginex/runtime/ranks.hpp"
#include "ginex/runtime/runtime.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

void check_override(const std::string& assignment) {
  if (assignment.starts_with("train.precision=")) return;
  for (const char* fixed : {"dataset", "output", "model", "link", "train", "sampling.temporal",
                            "sampling.time_window", "cluster", "sampling=", "sampling.fanouts"}) {
    if (!assignment.starts_with(fixed)) continue;
    throw UsageError(
        "--set {}: the run has settled that. Prediction takes memory, threads, device, seed, "
        "train.precision, sampling.eval_fanouts, the sizes of batches, and the keys of cache and "
        "io; for another graph, pass --dataset.",
        assignment);
  }
}

bool has_dataset_per_rank(const ConfigSource& source) {
  return source.rank > 0 &&
         parse_config(source).written.at("dataset").find("{rank}") != std::string::npos;
}

bool can_hold_scratch(const fs::path& folder) {
  fs::path existing = fs::absolute(folder);
  for (std::error_code ignored; !fs::exists(existing, ignored);) existing = existing.parent_path();
  return ::access(existing.c_str(), W_OK | X_OK) == 0;
}

/// The run may be read-only, or come from a machine with other disks. The output's folder is the
/// one place that is sure to be writable, though only on rank 0.
void find_writable_scratch(Config& config, const PredictOptions& options) {
  const bool is_given = std::ranges::any_of(options.overrides, [](const std::string& assignment) {
    return assignment.starts_with("io.scratch=");
  });
  if (is_given || can_hold_scratch(config.io.scratch)) return;
  config.io.scratch = world().leads() ? fs::absolute(output_target(options.out)).parent_path()
                                      : fs::temp_directory_path();
}

/// A relation that a hop passes over stays so.
void take_all_neighbors(Config::Sampling& sampling) {
  const auto widen = [](Fanouts& fanouts) {
    for (int& fanout : fanouts) fanout = fanout == 0 ? 0 : kAllNeighbors;
  };
  widen(sampling.eval_fanouts);
  widen(sampling.given_eval_fanouts.all);
  for (auto& [relation, fanouts] : sampling.given_eval_fanouts.named) widen(fanouts);
}

Dataset scorable_dataset(const Config& config, const RunRecord& record) {
  Dataset dataset = open_for_rank(config.dataset);
  check_scorable(record, dataset);
  return dataset;
}

/// The run and its dataset may have been moved since, or be named from another working directory.
Config config_for(const PredictOptions& options, const RunRecord& record) {
  if (world().leads()) check_config(options.run, record);
  const fs::path file = fs::path(options.run) / kConfigName;
  ConfigSource source{.file = file,
                      .text = read_file(LeadersFile(file).path()),
                      .overrides = options.overrides,
                      .rank = world().rank(),
                      .defaults = record.defaults};
  for (const std::string& assignment : options.overrides) check_override(assignment);
  // Under `auto` the layers would follow an overridden `sampling.eval_fanouts`.
  if (const auto fanouts = record.settings.find("sampling.fanouts");
      fanouts != record.settings.end())
    source.overrides.push_back("sampling.fanouts=" + fanouts->second);
  source.overrides.push_back("output=" + options.run);
  // Its path may hold a variable that is not set here.
  source.overrides.emplace_back("train.init=null");
  if (!options.dataset.empty()) {
    source.overrides.push_back("dataset=" + options.dataset);
  } else if (Artifact::exists(record.dataset_path) && !has_dataset_per_rank(source)) {
    source.overrides.push_back("dataset=" + record.dataset_path.string());
  }
  Config config = parse_config(source);
  find_writable_scratch(config, options);
  if (options.exact) take_all_neighbors(config.sampling);
  return fitted_to_dataset(fitted_to_machine(config), record.dataset, record.ranks);
}

}  // namespace

TrainedRun::TrainedRun(const PredictOptions& options)
    : record(read_leaders_record(options.run)),
      config(config_for(options, record)),
      dataset(scorable_dataset(config, record)),
      model(learner_options(config, dataset.info(), record.dataset)),
      weights(fs::path(options.run) / kModelName) {
  expect_same_settings(config);
  if (world().leads() && !fs::exists(weights)) {
    throw InputError(
        "{}: it has no {}, which comes with the first epoch. Go on with `train --resume`.",
        options.run, kModelName);
  }
  if (world().leads()) check_model(options.run, record);
  for (std::size_t type = 0; type < model.inputs.size(); ++type) {
    FeaturePreparation& preparation = model.inputs[type].preparation = record.preparations[type];
    preparation.marks = marks_for(dataset, type, preparation.marks);
  }
  if (!options.at.empty()) {
    if (!dataset.info().time)
      throw UsageError("--at is given, but the graph has no times. Remove it.");
    at = parse_time(options.at, *dataset.info().time);
  }
  model.targets = record.targets;

  if (options.dataset.empty() && dataset.info().fingerprints != record.dataset.fingerprints) {
    note(fmt::format("{} has changed since the run was trained on it.", config.dataset.string()));
  }
  if (record.dataset.labels && dataset.info().labels && !can_be_judged()) {
    note("The dataset's labels are not those that the model predicts, so there are no metrics.");
  }
}

void TrainedRun::set_times(std::size_t seeds, std::vector<Time>& times) const {
  if (!at) return;
  if (!times.empty())
    throw UsageError(
        "--at is given, but each row has a time of its own. Remove the flag or the column.");
  times.assign(seeds, *at);
}

bool TrainedRun::has_other_features() const {
  return record.dataset.fingerprints.features != dataset.info().fingerprints.features;
}

void TrainedRun::expect_same_run() const {
  if (!world().leads()) return;
  const RunRecord now = read_record(weights.parent_path());
  if (now.settings == record.settings && now.dataset.fingerprints == record.dataset.fingerprints)
    return;
  throw RunError("{}: another run has just replaced it. Run the command again.",
                 weights.parent_path().string());
}

bool TrainedRun::can_be_judged() const {
  const std::optional<LabelInfo>& found = dataset.info().labels;
  return found && record.dataset.labels && found->node_type == labels().node_type &&
         found->task == labels().task && found->names == labels().names &&
         found->logarithm == labels().logarithm;
}

}  // namespace ginex
