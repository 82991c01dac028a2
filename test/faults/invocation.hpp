#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "disk.hpp"
#include "ginex/storage/file.hpp"
#include "support/workspace.hpp"

namespace ginex::test {

/// One command of `ginex`, run through this program's own copy of the code so that a Disk can be
/// put under it. Its words are parted by spaces, and one with "=" stands for `--set` and itself.
/// A command that hangs ends its process by SIGALRM.
class Invocation {
 public:
  Invocation(std::filesystem::path folder, std::string line);
  /// Kills the process of `start`, if it was not waited for.
  ~Invocation();
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// In this process.
  Outcome run(Disk& disk);

  /// In a process of its own, which has a copy of `disk`.
  void start(Disk& disk);

  void signal(int signal) const;

  /// Empty if the process has only stopped, by SIGSTOP.
  std::optional<Outcome> wait();

  /// What it has written to stderr so far.
  std::string notes() const;

 private:
  int execute(Disk& disk) const;
  Outcome outcome(int exit_code) const;

  std::filesystem::path folder_;
  std::string line_;
  File out_;
  File err_;
  pid_t child_ = 0;
};

}  // namespace ginex::test
