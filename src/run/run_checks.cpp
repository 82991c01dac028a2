#include "ginex/run/run_checks.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/gather/learned_rows.hpp"
#include "ginex/run/run_folder.hpp"
#include "ginex/run/summary.hpp"
#include "ginex/storage/checked_text.hpp"
#include "ginex/storage/json_text.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// Null where the config has no value of its own to compare.
json written_value(const json& config, const std::string& key) {
  std::string pointer = "/" + key;
  std::ranges::replace(pointer, '.', '/');
  const json value = config.value(json::json_pointer(pointer), json());
  // The record has what "same" stands for, and zeros for a model that takes no neighbours.
  const bool is_mlp = config.value(json::json_pointer("/model/type"), json()) == "mlp";
  if (key == "sampling.eval_fanouts" && (!value.is_array() || is_mlp)) return {};
  return key == "device" || value == "auto" ? json() : value;
}

}  // namespace

void check_config(const fs::path& run, const RunRecord& record) {
  if (!fs::exists(run / kModelName)) return;
  const std::string written = read_file(run / kConfigName);
  check_nesting(written, (run / kConfigName).string());
  const json config = json::parse(written, nullptr, /*allow_exceptions=*/false,
                                  /*ignore_comments=*/true);
  // Whoever parses it as a config says where it is malformed.
  if (!config.is_object()) return;
  for (const auto& [key, text] : record.settings) {
    const json value = written_value(config, key);
    if (value.is_null() || value == json::parse(text)) continue;
    throw InputError(
        R"({}: "{}" is {}, but {} says that the run was trained with {}. One of them is damaged or )"
        "was edited; restore it.",
        (run / kConfigName).string(), key, value.dump(), kRunRecordName, text);
  }
}

std::optional<Artifact> hold_latest_checkpoint(const fs::path& run) {
  while (const std::optional<fs::path> latest = latest_checkpoint_in(run)) {
    try {
      return Artifact::hold(*latest, kCheckpointKind);
    } catch (const InputError&) {
      if (latest_checkpoint_in(run) == latest) throw;
    }
  }
  return std::nullopt;
}

Artifact hold_learned_rows(const fs::path& run) {
  const fs::path folder = run / kLearnedFolderName;
  if (!fs::exists(folder)) {
    throw InputError(
        "{}: it is missing, and this model has learned rows. Copy the run's whole folder, or train "
        "it with model.embedding.",
        folder.string());
  }
  return Artifact::hold(folder, kLearnedKind);
}

std::string read_summary(const fs::path& run) {
  std::string text = read_checked(run / kSummaryName, kGiB,
                                  "Delete it, and `ginex train --resume` will write it again.");
  check_nesting(text, (run / kSummaryName).string());
  return text;
}

std::optional<std::vector<EpochRecord>> read_saved_epochs(const fs::path& run) {
  const std::optional<Artifact> checkpoint = hold_latest_checkpoint(run);
  if (!checkpoint) return std::nullopt;
  return parse_history(read_file(checkpoint->file(kCheckpointHistoryName), kGiB)).finished;
}

void verify_run(const fs::path& run) {
  const RunRecord record = read_record(run);
  const std::optional<Artifact> checkpoint = hold_latest_checkpoint(run);
  if (checkpoint) checkpoint->verify();
  const bool needs_rows =
      checkpoint && checkpoint->files().contains(kLearnedRowsName) && fs::exists(run / kModelName);
  if (needs_rows || fs::exists(run / kLearnedFolderName)) hold_learned_rows(run).verify();
  if (fs::exists(run / kSummaryName)) read_summary(run);
  check_config(run, record);
  check_model(run, record);
}

}  // namespace ginex
