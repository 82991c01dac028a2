#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ginex/cli/command.hpp"
#include "ginex/config/config.hpp"

namespace ginex {

/// The flags of every command that takes a config: CONFIG or `--config`, and `--set`.
class ConfigFlags {
 public:
  void declare(Flags& flags);

  /// The file's text and the overrides. No file, two, or one that cannot be read is a UsageError.
  ConfigSource source() const;

  Config load() const { return parse_config(source()); }

  /// The positional argument, if nothing else was given.
  std::optional<std::string> lone_argument() const {
    if (positional_.empty() || !named_.empty() || !overrides_.empty()) return std::nullopt;
    return positional_;
  }

 private:
  std::string positional_;
  std::string named_;
  std::vector<std::string> overrides_;
};

}  // namespace ginex
