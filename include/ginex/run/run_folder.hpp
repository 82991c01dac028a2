#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "ginex/storage/file.hpp"

namespace ginex {

inline constexpr std::string_view kRunRecordName = "run.json";
inline constexpr std::string_view kConfigName = "config.json";
inline constexpr std::string_view kMetricsName = "metrics.jsonl";
inline constexpr std::string_view kSummaryName = "summary.json";
inline constexpr std::string_view kModelName = "model.safetensors";
inline constexpr std::string_view kCheckpointsName = "checkpoints";
inline constexpr std::string_view kLearnedFolderName = "learned_rows";
inline constexpr std::array kRunFileNames = {kRunRecordName,    kConfigName, kMetricsName,
                                             kSummaryName,      kModelName,  kCheckpointsName,
                                             kLearnedFolderName};

inline constexpr const char* kLearnedKind = "table of learned rows";
inline constexpr const char* kCheckpointKind = "checkpoint";
inline constexpr const char* kCheckpointLearnerName = "learner.safetensors";
inline constexpr const char* kCheckpointHistoryName = "history.json";

/// For a reader, which takes no lock.
std::optional<std::filesystem::path> latest_checkpoint_in(const std::filesystem::path& run);

/// The folder of a run, locked for writing. It knows which files are the run's, and leaves alone
/// all others, saved traces and plans among them.
class RunFolder {
 public:
  /// Throws a UsageError if another process holds the folder, or if a run would overwrite files
  /// that `ginex` did not write.
  explicit RunFolder(std::filesystem::path path);

  /// Takes back a run that was begun and has no results, and the folder if it was made for that.
  ~RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  /// Whether it holds a checkpoint, a model or a summary.
  bool has_results() const;

  /// Replaces any earlier run by one that has only these two files.
  void begin(std::string_view record, std::string_view config);

  std::optional<std::filesystem::path> latest_checkpoint() const {
    return latest_checkpoint_in(path_);
  }
  std::filesystem::path next_checkpoint() const;
  void remove_older_checkpoints() const;

 private:
  void remove_results() const;

  std::filesystem::path path_;
  bool existed_;
  File lock_;
  bool owns_record_ = false;
};

}  // namespace ginex
