#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ginex/cli/config_flags.hpp"

namespace ginex {

/// The flags of the commands that do part of a run ahead of time: a config, and `--epochs`.
class StagingFlags {
 public:
  void declare(Flags& flags) {
    config_.declare(flags);
    flags.add("--epochs", epochs_, "Go up to the last training batch of this epoch (default 1)");
  }

  /// The positional argument, if nothing else was given.
  std::optional<std::string> lone_argument() const { return epochs_ ? std::nullopt : config_.lone_argument(); }

  Config load() const { return config_.load({"train.epochs=" + std::to_string(epochs_.value_or(1))}); }

 private:
  ConfigFlags config_;
  std::optional<std::uint64_t> epochs_;
};

}  // namespace ginex
