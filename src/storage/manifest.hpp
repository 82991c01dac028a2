#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "ginex/storage/artifact.hpp"

namespace ginex {

struct Manifest {
  std::string kind;
  std::string fingerprint;
  FileRecords files;
  nlohmann::json details;
};

/// The text of `manifest.json`, with the format version and a checksum of the text itself.
std::string encode_manifest(const Manifest& manifest);

/// A manifest that is damaged, or of a later version, is an InputError.
Manifest read_manifest(const std::filesystem::path& path);

/// Whether the file begins as `encode_manifest` makes them begin.
bool looks_like_manifest(const std::filesystem::path& path);

}  // namespace ginex
