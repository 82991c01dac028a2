#include "ginex/run/run_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "ginex/base/error.hpp"
#include "ginex/base/interrupt.hpp"
#include "ginex/base/number.hpp"
#include "ginex/gather/learned_rows.hpp"
#include "ginex/run/run_record.hpp"
#include "ginex/storage/artifact.hpp"
#include "ginex/storage/checked_text.hpp"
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
  return name.size() == kSerialDigits ? parse_exactly<std::uint64_t>(name) : std::nullopt;
}

/// A folder of the user's may have such a name too, a date for one. A damaged checkpoint counts.
bool is_checkpoint(const fs::path& entry) {
  return serial_in(entry.filename().string()) &&
         (fs::exists(entry / kCheckpointLearnerName) || Artifact::exists(entry));
}

std::vector<fs::path> checkpoints_in(const fs::path& run) {
  // A run that is stopping asks too.
  const Uninterruptible while_reading;
  std::vector<fs::path> entries = entries_of(run / kCheckpointsName);
  std::erase_if(entries, std::not_fn(is_checkpoint));
  return entries;
}

/// By way of another name, so that a kill leaves it whole or gone.
void remove_own_folder(const fs::path& folder,
                       const std::function<bool(const fs::path& name)>& is_own) {
  std::vector<fs::path> own = entries_of(folder);
  const std::size_t others =
      std::erase_if(own, [&](const fs::path& file) { return !is_own(file.filename()); });
  if (fs::is_symlink(folder) || others == 0) {
    rename_path(folder, partial_name(folder));
    sync_name(folder);
    fs::remove_all(partial_name(folder));
  } else {
    // The folder stays for the files that the user put there.
    std::ranges::partition(own,
                           [](const fs::path& file) { return file.filename() == kManifestName; });
    for (const fs::path& file : own) fs::remove(file);
  }
}

void remove_checkpoint(const fs::path& checkpoint) {
  const std::array<std::string_view, 5> own = {kManifestName, kCheckpointLearnerName,
                                               kCheckpointHistoryName, kLearnedRowsName,
                                               kLearnedNodesName};
  remove_own_folder(
      checkpoint, [&](const fs::path& name) { return std::ranges::count(own, name.string()) > 0; });
}

void remove_learned_rows(const fs::path& folder) {
  fs::remove_all(partial_name(folder));
  if (!Artifact::exists(folder)) return;
  remove_own_folder(folder, [&](const fs::path& name) {
    return name == kModelName || Artifact::lists(folder, name);
  });
}

/// Oldest first.
void remove_checkpoints(const fs::path& run, const std::optional<fs::path>& kept) {
  for (const fs::path& entry : entries_of(run / kCheckpointsName)) {
    if (is_partial_name(entry) && serial_in(entry.stem().string().substr(1))) fs::remove_all(entry);
  }
  for (const fs::path& checkpoint : checkpoints_in(run)) {
    if (checkpoint != kept) remove_checkpoint(checkpoint);
  }
}

void remove_if_empty(const fs::path& folder) {
  std::error_code not_empty;
  if (fs::is_directory(fs::symlink_status(folder))) fs::remove(folder, not_empty);
}

}  // namespace

std::optional<fs::path> latest_checkpoint_in(const fs::path& run) {
  const std::vector<fs::path> checkpoints = checkpoints_in(run);
  return checkpoints.empty() ? std::nullopt : std::optional(checkpoints.back());
}

RunFolder::RunFolder(fs::path path)
    : path_(std::move(path)), existed_(fs::exists(path_)), lock_(lock_folder(path_)) {
  if (is_run(path_)) return;
  const auto expect_absent = [&](std::string_view name) {
    if (!fs::exists(fs::symlink_status(path_ / name))) return;
    throw UsageError(
        R"({}: it holds {}, but is not a run that ginex wrote. Set "output" to another folder.)",
        path_.string(), name);
  };
  std::ranges::for_each(kRunFileNames, expect_absent);
  expect_absent(kManifestName);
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
  return latest_checkpoint() || fs::exists(path_ / kModelName) || fs::exists(path_ / kSummaryName);
}

void RunFolder::begin(std::string_view record, std::string_view config) {
  const Uninterruptible together;
  // A config that was here before may be the user's only copy.
  owns_record_ = !fs::exists(path_ / kConfigName);
  remove_results();
  write_checked(path_ / kRunRecordName, record);
  write_file(path_ / kConfigName, config);
}

// The checkpoints go first, since resuming from one needs the best model too.
void RunFolder::remove_results() const {
  remove_checkpoints(path_, std::nullopt);
  remove_if_empty(path_ / kCheckpointsName);
  for (const std::string_view name : {kSummaryName, kMetricsName, kModelName}) {
    fs::remove(path_ / name);
    fs::remove(partial_name(path_ / name));
  }
  remove_learned_rows(path_ / kLearnedFolderName);
}

fs::path RunFolder::next_checkpoint() const {
  const std::optional<fs::path> latest = latest_checkpoint();
  for (std::uint64_t serial = latest ? serial_in(latest->filename().string()).value() + 1 : 1;;
       ++serial) {
    fs::path next = path_ / kCheckpointsName / fmt::format("{:0{}}", serial, kSerialDigits);
    if (!fs::exists(fs::symlink_status(next))) return next;
  }
}

void RunFolder::remove_older_checkpoints() const { remove_checkpoints(path_, latest_checkpoint()); }

}  // namespace ginex
