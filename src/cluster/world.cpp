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
#include "ginex/cluster/transport.hpp"
#include "host.hpp"

namespace ginex {
namespace {

std::optional<Group> joined;

struct Announcement {
  const char* variable = "";
  unsigned long tasks = 0;
};

/// The task count that a launcher has put into the environment: MPICH's, Open MPI's or Slurm's.
Announcement announced_tasks() {
  for (const char* variable : {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* text = std::getenv(variable))
      return {variable, std::strtoul(text, nullptr, 10)};
  }
  return {};
}

/// These launchers leave the count for MPI to ask.
bool launched_without_count() {
  return std::getenv("PMI_PORT") != nullptr || std::getenv("PMIX_RANK") != nullptr;
}

}  // namespace

const Group& world() {
  static const Group alone;
  return joined ? *joined : alone;
}

void join_world() {
  const Announcement announced = announced_tasks();
  if (joined || announced.tasks == 1 || (announced.tasks == 0 && !launched_without_count())) return;
  const Group& group = joined.emplace(start_mpi());
  if (group.size() < announced.tasks) {
    throw UsageError(
        "the launcher started {} tasks ({}), but MPI sees {}, so each would work alone. Use the "
        "mpiexec of the MPICH that ginex was built with, or srun --mpi=pmi2.",
        announced.tasks, announced.variable, group.size());
  }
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
  const Group& group = world();
  // A fault that all ranks meet is reported once: the first to report it ends the others.
  if (!group.leads()) std::this_thread::sleep_for(1s + 250ms * std::min(group.rank(), 16U));
  const std::string place =
      group.size() > 1 ? fmt::format("rank {} on {}: ", group.rank(), host_name()) : "";
  std::fputs(fmt::format("ginex: {}{}\n", place, message).c_str(), stderr);
  if (!joined) return;
  // The launcher may drop output that it has not passed on when the job ends.
  std::this_thread::sleep_for(100ms);
  joined->transport().finish(group.size() > 1 ? static_cast<int>(code) : 0);
  joined.reset();
}

}  // namespace ginex
