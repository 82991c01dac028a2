#include "ginex/run/experiment_record.hpp"

#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/storage/artifact.hpp"
#include "ginex/storage/checked_text.hpp"
#include "ginex/storage/json_text.hpp"

namespace ginex {

std::vector<PlannedRun> read_planned_runs(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kExperimentRecordName;
  if (!std::filesystem::exists(path)) return {};
  constexpr std::string_view kRemedy =
      "Move it away; the runs are kept, and `ginex sweep` writes it again.";
  const std::string text = read_checked(path, 64 * kMiB, kRemedy);
  check_nesting(text, path.string());
  const auto document = nlohmann::ordered_json::parse(text, nullptr, false);
  try {
    if (document.at("creator") == "ginex" && document.at("format_version") <= kFormatVersion) {
      std::vector<PlannedRun> runs;
      for (const nlohmann::ordered_json& run : document.at("runs")) {
        runs.push_back({run.at("name"), run.at("config").dump(), run.value("error", ""),
                        run.value("defaults", 1U)});
      }
      return runs;
    }
  } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): refused below.
  }
  throw InputError("{}: it is damaged, or not a sweep's record that this ginex can read. {}",
                   path.string(), kRemedy);
}

void write_planned_runs(const std::filesystem::path& folder, const std::vector<PlannedRun>& runs) {
  using nlohmann::ordered_json;
  ordered_json document = {{"creator", "ginex"}, {"format_version", kFormatVersion}};
  for (const PlannedRun& run : runs) {
    ordered_json entry = {{"name", run.name},
                          {"config", ordered_json::parse(run.config)},
                          {"defaults", run.defaults}};
    if (!run.error.empty()) entry["error"] = run.error;
    document["runs"].push_back(std::move(entry));
  }
  write_checked(folder / kExperimentRecordName,
                document.dump(1, ' ', false, ordered_json::error_handler_t::replace) + "\n");
}

}  // namespace ginex
