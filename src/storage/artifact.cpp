#include "ginex/storage/artifact.hpp"

#include <utility>

#include "ginex/base/error.hpp"
#include "ginex/base/progress.hpp"
#include "ginex/base/size.hpp"
#include "manifest.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRemedy = "Copy the folder again, or make it anew.";

void check_size(const fs::path& path, Bytes expected) {
  std::error_code error;
  const Bytes found = fs::file_size(path, error);
  if (error) {
    throw InputError("{}: the manifest lists it, but it cannot be read: {}. {}", path.string(),
                     error.message(), kRemedy);
  }
  if (found != expected) {
    throw InputError("{}: it has {} bytes, where the manifest says {}. {}", path.string(),
                     format_count(found), format_count(expected), kRemedy);
  }
}

}  // namespace

Artifact Artifact::open(const fs::path& folder, std::string_view kind) {
  Artifact artifact = open_manifest(folder, kind);
  artifact.keep_only([](const std::string& /*name*/) { return true; });
  return artifact;
}

void Artifact::keep_only(const std::function<bool(const std::string&)>& needed) {
  std::erase_if(files_, [&](const auto& file) { return !needed(file.first); });
  for (const auto& [name, record] : files_) check_size(folder_ / name, record.bytes);
}

Artifact Artifact::open_manifest(const fs::path& folder, std::string_view kind) {
  if (!fs::exists(folder)) {
    throw InputError("{}: there is no such folder. Check the path.", folder.string());
  }
  if (!fs::exists(folder / kManifestName)) {
    throw InputError("{}: it has no {}, so it is not a {} that ginex wrote.{}", folder.string(),
                     kManifestName, kind.empty() ? "folder" : kind,
                     kind == "dataset" ? " Run ginex preprocess on raw files first." : "");
  }
  Manifest manifest = read_manifest(folder / kManifestName);
  if (!kind.empty() && manifest.kind != kind) {
    throw InputError("{}: this is a {}, where a {} is needed. Check the path.", folder.string(),
                     manifest.kind, kind);
  }

  Artifact artifact;
  artifact.folder_ = folder;
  artifact.kind_ = std::move(manifest.kind);
  artifact.fingerprint_ = std::move(manifest.fingerprint);
  artifact.files_ = std::move(manifest.files);
  artifact.details_ = std::make_shared<const nlohmann::json>(std::move(manifest.details));
  return artifact;
}

bool Artifact::exists(const fs::path& folder) {
  return looks_like_manifest(folder / kManifestName);
}

fs::path Artifact::path_of(const std::string& name) const {
  if (!files_.contains(name)) {
    throw InputError("{}: its manifest does not list {}. {}", folder_.string(), name, kRemedy);
  }
  return folder_ / name;
}

ArrayFile Artifact::array(const std::string& name) const {
  ArrayFile array(File::open(path_of(name)));
  const NpyHeader& header = array.header();
  if (header.data_offset != kPageBytes || kPageBytes + header.data_bytes() != array.file().size()) {
    throw InputError("{}: its header is damaged: it does not describe the whole file. {}",
                     array.file().path().string(), kRemedy);
  }
  return array;
}

void Artifact::verify() const {
  Progress progress("verifying", files_.size(), "files");
  for (const auto& [name, record] : files_) {
    const std::string found = format_checksum(file_checksum(File::open(folder_ / name)));
    if (found != record.checksum) {
      throw InputError("{}: it is damaged: its checksum is {}, where the manifest says {}. {}",
                       (folder_ / name).string(), found, record.checksum, kRemedy);
    }
    progress.advance();
  }
}

}  // namespace ginex
