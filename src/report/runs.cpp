#include "ginex/report/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ginex/base/error.hpp"
#include "ginex/run/experiment_record.hpp"
#include "ginex/run/run_checks.hpp"
#include "ginex/run/run_folder.hpp"
#include "ginex/run/run_record.hpp"
#include "ginex/run/summary.hpp"
#include "ginex/storage/checksum.hpp"
#include "ginex/storage/json_text.hpp"
#include "ginex/task/task.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;
using nlohmann::ordered_json;

/// 1e3 and 1000.0 read as 1000.
std::string setting_text(const ordered_json& value) {
  if (value.is_string()) return value;
  return value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump();
}

RunSettings settings_in(const std::string& config) {
  const ordered_json document =
      ordered_json::parse(config, nullptr, true, /*ignore_comments=*/true);
  RunSettings settings{{"ranks", "1"}};
  for (const auto& [name, value] : document.items()) {
    if (!value.is_object()) {
      settings[name] = setting_text(value);
      continue;
    }
    for (const auto& [inner, leaf] : value.items())
      settings[fmt::format("{}.{}", name, inner)] = setting_text(leaf);
  }
  settings.erase("output");
  return settings;
}

template <class Use>
void use_run_file(const fs::path& path, const std::string& text, const Use& use) {
  check_nesting(text, path.string());
  try {
    use(text);
  } catch (const nlohmann::json::exception&) {
    throw InputError("{}: the file is damaged. Restore it, or leave the run out.", path.string());
  }
}

void take_record(const RunRecord& record, ReportedRun& run) {
  run.settings["ranks"] = std::to_string(record.ranks);
  run.loss_keys = {"dataset", "ranks", "train.epochs"};
  for (const auto& [key, value] : record.settings) run.loss_keys.insert(key);
  const auto& [topology, features, labels, splits] = record.dataset.fingerprints;
  run.dataset_print = fingerprint_of(topology + features + labels + splits);
  run.metric = deciding_metric(metric_named(run.settings["train.metric"]), record.dataset);
}

void take_summary(const ordered_json& summary, ReportedRun& run) {
  run.state = RunState::finished;
  for (const ordered_json& epoch : summary.at("epochs")) run.epochs.push_back(epoch_from(epoch));
  run.best_epoch = summary.at("best_epoch");
  run.valid = scores_at(summary, "valid");
  run.test = scores_at(summary, "test");
  run.baseline = scores_at(summary, "baseline");
  run.details = details_from(summary.value("test_details", ordered_json::object()));
  run.warnings = warnings_in(summary);
  run.peak_memory = summary.at("peak_memory");
  run.strategy = summary.at("used").at("strategy");
  const ordered_json limit = summary.value("limited_by", ordered_json::object());
  run.limiting_stage = limit.value("stage", "");
  run.advice = limit.value("text", "");
  if (!run.valid.empty() && !run.valid.contains(run.metric)) run.metric = Metric::loss;
}

ReportedRun read_run(const fs::path& folder) {
  ReportedRun run{.folder = folder};
  const RunRecord record = read_record(folder);
  use_run_file(folder / kConfigName, read_file(folder / kConfigName),
               [&](const std::string& text) { run.settings = settings_in(text); });
  check_config(folder, record);
  take_record(record, run);
  if (fs::exists(folder / kSummaryName)) {
    use_run_file(folder / kSummaryName, read_summary(folder),
                 [&](const std::string& text) { take_summary(ordered_json::parse(text), run); });
  } else if (std::optional<std::vector<EpochRecord>> saved = read_saved_epochs(folder)) {
    // Unlike `metrics.jsonl`, these have a checksum.
    run.epochs = std::move(*saved);
  } else if (fs::exists(folder / kMetricsName)) {
    use_run_file(folder / kMetricsName, read_file(folder / kMetricsName, kGiB),
                 [&](const std::string& text) {
                   std::istringstream lines(text);
                   for (std::string line; std::getline(lines, line);) {
                     check_nesting(line, (folder / kMetricsName).string());
                     run.epochs.push_back(epoch_from(ordered_json::parse(line)));
                   }
                 });
  }
  return run;
}

ReportedRun read_member(const fs::path& folder, const PlannedRun& planned) {
  const RunSettings asked = settings_in(planned.config);
  ReportedRun run{.folder = folder, .settings = asked};
  std::string error = planned.error;
  try {
    if (is_run(folder)) run = read_run(folder);
  } catch (const InputError& damage) {
    error = damage.what();
  }
  // It may have been finished by hand since, or have failed to go on from an earlier end.
  if (error.empty() || (run.state == RunState::finished && run.settings == asked)) return run;
  run.state = RunState::failed;
  run.error = error;
  return run;
}

std::vector<ReportedRun> planned_members(const fs::path& folder) {
  std::vector<ReportedRun> runs;
  for (const PlannedRun& planned : read_planned_runs(folder))
    runs.push_back(read_member(folder / planned.name, planned));
  return runs;
}

std::vector<ReportedRun> runs_in(const fs::path& folder) {
  if (is_run(folder)) return {read_run(folder)};
  std::vector<ReportedRun> runs;
  if (fs::is_directory(folder)) {
    runs = planned_members(folder);
    std::set<fs::path> others(fs::directory_iterator(folder), {});
    for (const ReportedRun& run : runs) others.erase(run.folder);
    for (const fs::path& other : others) {
      if (is_run(other)) runs.push_back(read_member(other, {.config = "{}"}));
    }
  }
  if (!runs.empty()) return runs;
  throw InputError("{}: {}. Give a folder that `ginex train` or `ginex sweep` wrote.",
                   folder.string(),
                   fs::exists(folder) ? "it is not a run, and holds none" : "it does not exist");
}

fs::path whole_path(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path();
}

void name_runs(std::vector<ReportedRun>& runs) {
  fs::path shared = whole_path(runs.front().folder).parent_path();
  for (const ReportedRun& run : runs) {
    const fs::path parent = whole_path(run.folder).parent_path();
    while (std::ranges::mismatch(shared, parent).in1 != shared.end()) shared = shared.parent_path();
  }
  for (ReportedRun& run : runs) run.name = whole_path(run.folder).lexically_relative(shared);
}

/// So that runs on different data never pass for repeats of one another.
void tell_datasets_apart(std::vector<ReportedRun>& runs) {
  std::map<std::string, std::set<std::string>> prints;
  for (ReportedRun& run : runs) {
    if (!run.dataset_print.empty()) prints[run.settings["dataset"]].insert(run.dataset_print);
  }
  for (ReportedRun& run : runs) {
    std::string& dataset = run.settings["dataset"];
    if (prints[dataset].size() > 1 && !run.dataset_print.empty())
      dataset += fmt::format(" ({:.8})", run.dataset_print);
  }
}

std::vector<ReportedRun> as_one_list(std::vector<ReportedRun> runs) {
  if (!runs.empty()) name_runs(runs);
  tell_datasets_apart(runs);
  return runs;
}

}  // namespace

std::vector<ReportedRun> read_runs(const std::vector<fs::path>& folders) {
  std::vector<ReportedRun> runs;
  std::set<fs::path> seen;
  for (const fs::path& folder : folders) {
    for (ReportedRun& run : runs_in(folder)) {
      if (seen.insert(fs::weakly_canonical(whole_path(run.folder))).second)
        runs.push_back(std::move(run));
    }
  }
  return as_one_list(std::move(runs));
}

std::vector<ReportedRun> read_sweep(const fs::path& folder) {
  return as_one_list(planned_members(folder));
}

}  // namespace ginex
