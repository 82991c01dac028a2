#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace ginex::model {

struct StoredTensor {
  std::string name;
  std::vector<std::size_t> shape;
  std::span<float> values;
  bool integer = false;  ///< One whole number, stored as I64. The others are F32.
};

/// The file is complete or absent.
void write_safetensors(const std::filesystem::path& path, std::span<const StoredTensor> tensors);

/// Fills the tensors' values. A file that holds anything else, or is damaged, is an InputError and
/// changes none of them.
void read_safetensors(const std::filesystem::path& path, std::span<const StoredTensor> tensors);

}  // namespace ginex::model
