#include "ginex/cluster/world.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <thread>

#include "ginex/base/log.hpp"
#include "ginex/base/wrap.hpp"
#include "ginex/cluster/host.hpp"
#include "ginex/cluster/transport.hpp"
#include "launch.hpp"

namespace ginex {
namespace {

std::optional<Group> joined;

constexpr int kSignalExitCodes = 128;

}  // namespace

const Group& world() {
  static const Group alone;
  return joined ? *joined : alone;
}

void join_world() {
  const std::optional<Launch> launch = joined ? std::nullopt : find_launch();
  if (!launch) return;
  const Group& group = joined.emplace(start_mpi());
  // `start_mpi` removes PMIx's variables where MPI cannot use them, and each task is then alone.
  const bool is_unheard =
      launch->only_pmix && group.size() == 1 && std::getenv("PMIX_RANK") == nullptr;
  if (group.size() < launch->tasks || is_unheard) throw_not_joined(*launch, group.size());
  if (group.leads()) note(fmt::format("MPI is {}", group.transport().library()));
  note(fmt::format("rank {} of {} runs on {} with PID {}", group.rank(), group.size(), host_name(),
                   ::getpid()));
  if (!group.leads()) silence_log();
}

void leave_world() {
  if (!joined) return;
  joined->barrier();
  joined->transport().finish(0);
  joined.reset();
}

void abandon_world(ExitCode code, const std::string& message) {
  using namespace std::chrono_literals;
  const auto report = [&](std::string_view place) {
    std::fputs(for_terminal(fmt::format("ginex: {}{}\n", place, message), STDERR_FILENO).c_str(),
               stderr);
  };
  const Group& group = world();
  const int signal = static_cast<int>(code) - kSignalExitCodes;
  if (signal > 0 && group.size() > 1) {
    if (group.leads()) report("");
    joined->transport().stop(signal);
    joined.reset();
    return;
  }
  // A fault that all ranks meet is reported once: the first to report it ends the others.
  if (!group.leads()) std::this_thread::sleep_for(1s + 250ms * std::min(group.rank(), 16U));
  report(group.size() > 1 ? fmt::format("rank {} on {}: ", group.rank(), host_name()) : "");
  if (!joined) return;
  // The launcher may drop output that it has not passed on when the job ends.
  std::this_thread::sleep_for(100ms);
  joined->transport().finish(group.size() > 1 ? static_cast<int>(code) : 0);
  joined.reset();
}

}  // namespace ginex
