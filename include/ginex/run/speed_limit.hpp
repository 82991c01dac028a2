#pragma once

#include <string>

#include "ginex/run/summary.hpp"

namespace ginex {

struct SpeedLimit {
  std::string stage;    ///< As in `stage_seconds`: sample, inspect, read or compute.
  std::string setting;  ///< The config key to change first.
  std::string text;     ///< Both, as a line for people.
};

/// The stage that set the pace of a finished run's training batches, and what would help.
SpeedLimit speed_limit_of(const Summary& summary, unsigned ranks);

}  // namespace ginex
