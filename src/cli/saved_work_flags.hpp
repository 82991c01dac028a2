#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "ginex/base/error.hpp"
#include "ginex/cli/config_flags.hpp"
#include "ginex/run/automatic_settings.hpp"

namespace ginex {

/// The flags of the commands that do part of a run ahead of time: a config, and `--epochs`.
class SavedWorkFlags {
 public:
  void declare(Flags& flags) {
    config_.declare(flags);
    flags.add("--epochs", epochs_, "Go up to the last training batch of this epoch (default 1)");
  }

  /// The positional argument, if nothing else was given.
  std::optional<std::string> lone_argument() const {
    return epochs_ ? std::nullopt : config_.lone_argument();
  }

  std::uint32_t epochs() const {
    constexpr std::uint64_t kMost = 1'000'000;
    if (epochs_ == 0U || epochs_ > kMost) throw UsageError("--epochs must be from 1 to {}.", kMost);
    return static_cast<std::uint32_t>(epochs_.value_or(1));
  }

  /// The run keeps its own length, on which `auto` choices depend, unless it is shorter.
  Config load() const {
    Config config = config_.load();
    const std::uint32_t least = epochs();
    config = fitted_to_dataset(config, Dataset::open(config.dataset).info(), 1);
    config.train.epochs = std::max(config.train.epochs.value(), least);
    return config;
  }

 private:
  ConfigFlags config_;
  std::optional<std::uint64_t> epochs_;
};

}  // namespace ginex
