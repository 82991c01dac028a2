#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ginex/config/config.hpp"
#include "ginex/dataset/dataset.hpp"
#include "ginex/model/preparation.hpp"
#include "ginex/run/findings.hpp"

namespace ginex {

/// A run's `run.json`: what it was trained on and with, as `--resume` and `predict` need to know.
struct RunRecord {
  ConfigValues settings;  ///< `values_behind_losses`.
  std::uint32_t defaults = kLatestDefaults;
  std::uint32_t epochs = 0;
  bool open_ended = false;
  std::uint32_t threads = 0;
  std::uint32_t ranks = 1;
  std::filesystem::path dataset_path;  ///< Absolute.
  DatasetInfo dataset;
  std::string recipe;  ///< The dataset's, as JSON text.
  TargetScaling targets;

  // By node type.
  std::vector<FeaturePreparation> preparations;
  std::vector<FeatureScales> scales;  ///< Each may be empty.
};

std::string format_record(const RunRecord& record);

/// Whether the folder has a record that `ginex` wrote, whole or not.
bool is_run(const std::filesystem::path& folder);

/// A folder that is no run, a damaged record and one of a later version are InputErrors.
RunRecord read_record(const std::filesystem::path& folder);

/// As rank 0 reads it, on every rank.
RunRecord read_leaders_record(const std::filesystem::path& folder);

/// Whether the run was to train as long as this config, which is fitted to its dataset, does.
bool has_same_length(const RunRecord& record, const Config& config);

/// Throws a UsageError that lists what keeps the run from going on exactly under this config, which
/// is fitted to the dataset.
void check_resumable(const RunRecord& record, const Config& config, const DatasetInfo& dataset);

/// Throws an InputError unless the dataset's features and edges mean what those of the run did.
void check_scorable(const RunRecord& record, const Dataset& dataset);

/// For a dataset whose drawn splits may hold out what the run has trained on. Splits that the user
/// gave are not compared.
std::optional<std::string> warning_of_other_draw(const RunRecord& record, const Dataset& dataset);

}  // namespace ginex
