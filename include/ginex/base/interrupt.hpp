#pragma once

#include "ginex/base/error.hpp"

namespace ginex {

/// The command is stopping for SIGINT or SIGTERM. Its exit code is 128 plus the signal.
class Interrupted : public Error {
 public:
  explicit Interrupted(int signal);
};

/// From now on the first SIGINT or SIGTERM is only recorded, so that the command can save its state
/// and clean up. A second one ends the process at once.
void catch_stop_signals();

/// The signal recorded, or 0.
int stop_signal();

/// Throws Interrupted if a signal was recorded. Reads and writes of files call it, so only a long
/// computation needs to.
void throw_if_interrupted();

/// While one lives, `throw_if_interrupted` does nothing on any thread: for ranks that must first
/// agree on the step at which to stop.
class DeferredSignals {
 public:
  DeferredSignals();
  ~DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
};

/// While one lives, `throw_if_interrupted` does nothing on this thread: for saving a checkpoint.
class Uninterruptible {
 public:
  Uninterruptible();
  ~Uninterruptible();
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
};

}  // namespace ginex
