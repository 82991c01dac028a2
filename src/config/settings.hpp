#pragma once

#include <map>
#include <string>
#include <vector>

#include "keys.hpp"

namespace ginex::config {

struct Setting {
  Json value;
  std::string origin;  ///< For messages: the file, or the `--set` that gave it.
};

/// By the dotted name of a known key.
using Settings = std::map<std::string, Setting>;

/// What the file and then the overrides say. Bad syntax and unknown keys are UsageErrors.
Settings read_settings(const ConfigSource& source, const std::vector<Key>& keys);

}  // namespace ginex::config
