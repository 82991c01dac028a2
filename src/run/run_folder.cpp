#include "ginex/run/run_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "ginex/base/error.hpp"
#include "ginex/base/interrupt.hpp"
#include "ginex/run/run_record.hpp"
#include "ginex/storage/artifact.hpp"
#include "ginex/storage/folder.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSerialDigits = 8;

File lock_folder(const fs::path& path) {
  if (fs::exists(path) && !fs::is_directory(path)) {
    throw UsageError(R"({}: it is a file. Set "output" to a folder.)", path.string());
  }
  std::optional<File> lock = File::claim_folder(path);
  if (!lock) {
    throw UsageError(R"({}: another process is training there. Wait, or set another "output".)",
                     path.string());
  }
  return std::move(*lock);
}

std::optional<std::uint64_t> serial_in(std::string_view name) {
  std::uint64_t serial = 0;
  const char* const end = name.data() + name.size();
  const bool whole =
      name.size() == kSerialDigits && std::from_chars(name.data(), end, serial).ptr == end;
  return whole ? std::optional(serial) : std::nullopt;
}

/// Oldest first, and each by way of another name, so that a kill leaves the newest whole or none.
void remove_checkpoints(const fs::path& folder, std::optional<std::uint64_t> kept) {
  for (const fs::path& entry : entries_of(folder)) {
    if (is_partial_name(entry) && serial_in(entry.stem().string().substr(1))) fs::remove_all(entry);
    if (const auto serial = serial_in(entry.filename().string()); serial && serial != kept) {
      rename_path(entry, partial_name(entry));
      sync_name(entry);
      fs::remove_all(partial_name(entry));
    }
  }
}

void remove_if_empty(const fs::path& folder) {
  std::error_code not_empty;
  if (fs::is_directory(fs::symlink_status(folder))) fs::remove(folder, not_empty);
}

}  // namespace

RunFolder::RunFolder(fs::path path)
    : path_(std::move(path)), existed_(fs::exists(path_)), lock_(lock_folder(path_)) {
  if (is_run(path_)) return;
  for (const std::string_view name : {kRunRecordName, kConfigName, kMetricsName, kSummaryName,
                                      kModelName, kCheckpointsName, kManifestName}) {
    if (!fs::exists(path_ / name)) continue;
    throw UsageError(
        R"({}: it holds {}, but is not a run that ginex wrote. Set "output" to another folder.)",
        path_.string(), name);
  }
}

RunFolder::~RunFolder() {
  try {
    if (owns_record_ && !has_results()) {
      remove_results();
      fs::remove(path_ / kConfigName);
      fs::remove(path_ / kRunRecordName);
    }
    remove_if_empty(path_ / "scratch");
    if (!existed_) remove_if_empty(path_);
  } catch (const std::runtime_error&) {
    return;  // What is left holds no results, so the next run replaces it.
  }
}

bool RunFolder::has_results() const {
  return latest_serial() || fs::exists(path_ / kModelName) || fs::exists(path_ / kSummaryName);
}

void RunFolder::begin(std::string_view record, std::string_view config) {
  const Uninterruptible together;
  // A config that was here before may be the user's only copy.
  owns_record_ = !fs::exists(path_ / kConfigName);
  remove_results();
  write_file(path_ / kRunRecordName, record);
  write_file(path_ / kConfigName, config);
}

// The checkpoints go first, since resuming from one needs the best model too.
void RunFolder::remove_results() const {
  remove_checkpoints(path_ / kCheckpointsName, std::nullopt);
  remove_if_empty(path_ / kCheckpointsName);
  for (const std::string_view name : {kSummaryName, kMetricsName, kModelName}) {
    fs::remove(path_ / name);
    fs::remove(partial_name(path_ / name));
  }
}

std::optional<std::uint64_t> RunFolder::latest_serial() const {
  std::optional<std::uint64_t> latest;
  for (const fs::path& entry : entries_of(path_ / kCheckpointsName)) {
    latest = std::max(latest, serial_in(entry.filename().string()));
  }
  return latest;
}

fs::path RunFolder::checkpoint(std::uint64_t serial) const {
  return path_ / kCheckpointsName / fmt::format("{:0{}}", serial, kSerialDigits);
}

std::optional<fs::path> RunFolder::latest_checkpoint() const {
  const auto serial = latest_serial();
  return serial ? std::optional(checkpoint(*serial)) : std::nullopt;
}

fs::path RunFolder::next_checkpoint() const { return checkpoint(latest_serial().value_or(0) + 1); }

void RunFolder::remove_older_checkpoints() const {
  remove_checkpoints(path_ / kCheckpointsName, latest_serial());
}

}  // namespace ginex
