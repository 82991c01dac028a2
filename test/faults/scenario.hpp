#pragma once

#include <set>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "snapshot.hpp"

namespace ginex::test {

/// A command to be disturbed.
struct Scenario {
  std::vector<std::string> earlier;  ///< Commands that have run before it.
  std::string command;
  std::string again = command;  ///< What a user would run after it has failed.
  Kernel kernel = Kernel::modern;

  /// It differs from another scenario only in how it reads, so calls on the run's own files need
  /// no second look.
  bool only_loading = false;
};

/// Every command, in each of its ways of using files.
const std::vector<Scenario>& scenarios();

/// A folder with a tiny graph as `raw` and as the dataset `data`, and the config `job.json`, whose
/// output is `run` and whose scratch is `scratch`.
class Bench : public TempFolder {
 public:
  explicit Bench(const std::string& graph = "--nodes 40 --edges 90 --train-nodes 20 --features 64");

  Outcome run(const std::string& line, Disk& disk) const;

  /// The command must succeed. Returns what it prints, without costs.
  std::string result(const std::string& line, Kernel kernel = Kernel::modern) const;
};

/// Knows the files before a scenario and after an undisturbed run, and judges disturbed ones.
class Trial {
 public:
  explicit Trial(const Scenario& scenario);

  const Bench& bench() const { return bench_; }

  /// Whether the scenario is there to have this call disturbed.
  bool covers(const Call& call) const;

  /// Puts the files back as they were before the command.
  void reset() const { restore(bench_.path(), before_); }

  /// The command printed the right result, and left the right files and no others.
  void expect_done(const Outcome& outcome) const;
  void expect_final_files() const;

  /// Each output is whole, as it was or as it should be, and running again completes the rest.
  void expect_recovery();

 private:
  void expect_whole(const Snapshot& found) const;
  void expect_whole_run(const Snapshot& found) const;

  const Scenario& scenario_;
  Bench bench_;
  Snapshot before_;
  Snapshot after_;
  std::string printed_;
  std::set<Snapshot> recovered_from_;
};

}  // namespace ginex::test
