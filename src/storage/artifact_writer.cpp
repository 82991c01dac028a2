#include <utility>
#include <vector>

#include "ginex/base/error.hpp"
#include "ginex/base/interrupt.hpp"
#include "ginex/storage/artifact.hpp"
#include "manifest.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

/// Without links, dots or a closing slash, so that it has a name of its own to stand beside.
fs::path resolved(const fs::path& folder) {
  const fs::path path = fs::weakly_canonical(fs::absolute(folder));
  return path.has_filename() ? path : path.parent_path();
}

fs::path beside(const fs::path& folder, const std::string& suffix) {
  return folder.parent_path() / ("." + folder.filename().string() + suffix);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

/// What a manifest says, or nothing where it is damaged: such an artifact can still be replaced.
Manifest manifest_or_blank(const fs::path& folder) {
  try {
    return read_manifest(folder / kManifestName);
  } catch (const InputError&) {
    return {};
  }
}

/// Deletes what ginex wrote in a replaced artifact, and moves the rest to its successor.
void retire(const fs::path& replaced, const fs::path& successor) {
  for (const auto& [name, record] : manifest_or_blank(replaced).files) fs::remove(replaced / name);
  const std::vector<fs::directory_entry> left(fs::recursive_directory_iterator(replaced), {});
  for (const fs::directory_entry& entry : left) {
    const fs::path kept = successor / entry.path().lexically_relative(replaced);
    if ((entry.is_directory() && !entry.is_symlink()) || fs::exists(kept)) continue;
    make_folders(kept.parent_path());
    fs::rename(entry.path(), kept);
  }
  fs::remove_all(replaced);
}

/// Undoes or completes a replacement that stopped between its steps.
void settle_replacement(const fs::path& folder) {
  const fs::path replaced = beside(folder, ".replaced");
  if (!fs::exists(replaced)) return;
  if (fs::exists(folder)) {
    retire(replaced, folder);
  } else {
    fs::rename(replaced, folder);
  }
}

void check_may_write(const fs::path& folder, const std::string& kind, Overwrite overwrite) {
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return;
  const std::string found = Artifact::exists(folder) ? manifest_or_blank(folder).kind : "other";
  if (!found.empty() && found != kind) {
    throw UsageError("{}: it exists, and is not a {} that ginex wrote. Choose another folder.",
                     folder.string(), kind);
  }
  if (overwrite == Overwrite::no) {
    throw UsageError("{}: it exists already. Choose another folder, or pass --force to replace it.",
                     folder.string());
  }
}

File lock_staging(const fs::path& staging, const fs::path& folder) {
  make_folders(staging);
  File lock = File::open_folder(staging);
  // The second test catches a writer that finished, and so moved the folder, just now.
  if (!lock.try_lock() || !fs::exists(staging)) {
    throw UsageError(
        "{}: another process is writing it. Wait for that one, or choose another name.",
        folder.string());
  }
  return lock;
}

}  // namespace

ArtifactWriter::ArtifactWriter(const fs::path& folder, std::string kind, Overwrite overwrite)
    : folder_(resolved(folder)),
      staging_(beside(folder_, ".partial")),
      kind_(std::move(kind)),
      lock_(lock_staging(staging_, folder)) {
  try {
    for (const fs::path& left_over : entries_of(staging_)) fs::remove_all(left_over);
    settle_replacement(folder_);
    check_may_write(folder, kind_, overwrite);
  } catch (...) {
    std::error_code ignored;
    fs::remove(staging_, ignored);
    throw;
  }
}

ArtifactWriter::~ArtifactWriter() {
  std::error_code ignored;
  if (!committed_) fs::remove_all(staging_, ignored);
}

ArrayWriter ArtifactWriter::start_array(const std::string& name, NpyType type, Shape inner) {
  make_folders((staging_ / name).parent_path());
  return {File::create(staging_ / name), type, std::move(inner)};
}

void ArtifactWriter::finish(ArrayWriter& array) {
  array.finish();
  array.file().sync();
  files_[array.file().path().lexically_relative(staging_).string()] = {
      .bytes = array.file().size(), .checksum = format_checksum(array.checksum())};
}

void ArtifactWriter::add_file(const std::string& name) {
  const File file = File::open(staging_ / name);
  file.sync();
  files_[name] = {.bytes = file.size(), .checksum = format_checksum(file_checksum(file))};
}

void ArtifactWriter::commit(const std::string& fingerprint, const nlohmann::json& details) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging_)) {
    if (entry.is_directory()) File::open_folder(entry.path()).sync();
  }
  Manifest manifest{.kind = kind_, .fingerprint = fingerprint, .files = files_};
  manifest.details = details;
  write_file(staging_ / kManifestName, encode_manifest(manifest));

  const Uninterruptible to_the_end;
  try {
    if (fs::exists(folder_)) rename_durably(folder_, beside(folder_, ".replaced"));
    rename_durably(staging_, folder_);
  } catch (const Error&) {
    settle_replacement(folder_);
    throw;
  }
  committed_ = true;
  settle_replacement(folder_);
}

}  // namespace ginex
