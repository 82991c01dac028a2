#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <chrono>
#include <csignal>
#include <thread>

#include "ginex/base/random.hpp"
#include "ginex/base/stopwatch.hpp"
#include "scenario.hpp"

namespace ginex::test {
namespace {

/// False if the command ended before the kill.
bool judge_killed(Trial& trial, Invocation& invocation) {
  const Outcome outcome = invocation.wait().value();
  if (outcome.exit_code != -SIGKILL) {
    trial.expect_done(outcome);
    return false;
  }
  trial.expect_recovery();
  return true;
}

TEST_CASE("after SIGKILL at any step, outputs are complete or absent, and the next run clears up") {
  const Scenario& scenario = GENERATE(from_range(scenarios()));
  CAPTURE(scenario.command);
  Trial trial(scenario);

  double seconds = 0;
  for (int nth = 0, killed = 1; killed != 0; ++nth) {
    CAPTURE(nth);
    std::atomic<int> left = nth;
    const auto kill = [&](const Call& call) {
      const bool is_step = call.operation == Operation::sync || call.operation == Operation::rename;
      if (is_step && trial.covers(call) && left-- == 0) std::raise(SIGKILL);
      return Fault{};
    };
    Disk disk(kill, scenario.kernel);
    trial.reset();
    Invocation invocation(trial.bench().path(), scenario.command);
    const Stopwatch watch;
    invocation.start(disk);
    killed = judge_killed(trial, invocation);
    seconds = watch.seconds();
  }

  Random random{RandomKey(scenario.command.size())};
  for (int kills = 0; kills < 8; ++kills) {
    Disk disk({}, scenario.kernel);
    trial.reset();
    Invocation invocation(trial.bench().path(), scenario.command);
    invocation.start(disk);
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds * random.unit()));
    invocation.signal(SIGKILL);
    judge_killed(trial, invocation);
  }
}

TEST_CASE("a limit on a file's size is an error, and not SIGXFSZ") {
  const Bench bench;
  const Outcome outcome = run_program(
      {"sh", "-c", "ulimit -f 4; exec \"$0\" preprocess raw --out out", ginex_program()},
      bench.path());
  CHECK(outcome.exit_code == 1);
  CHECK(outcome.err.find("ulimit -f") != std::string::npos);
  CHECK_FALSE(std::filesystem::exists(bench / ".out.partial"));
}

}  // namespace
}  // namespace ginex::test
