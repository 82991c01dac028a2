#include "ginex/base/machine.hpp"

#include <sched.h>

#include <catch2/catch_test_macros.hpp>
#include <thread>

#include "ginex/storage/file.hpp"
#include "support/workspace.hpp"

namespace ginex::test {
namespace {

/// The `proc` and `sys` of a machine with 5,000,000 KiB free.
struct Machine {
  Machine(const std::string& cgroups, const std::string& mounts) {
    put("proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable:  5000000 kB");
    put("proc/self/cgroup", cgroups);
    put("proc/self/mountinfo", "27 1 254:0 / / rw shared:1 - ext4 /dev/vda rw\n" + mounts);
  }

  void put(const std::string& name, const std::string& text) const {
    write_file(root / name, text + "\n");
  }

  Bytes memory() const { return automatic_memory(root.path()); }
  unsigned threads() const { return automatic_threads(root.path()); }

  TempFolder root;
};

unsigned allowed_cpus() {
  cpu_set_t mask;
  REQUIRE(::sched_getaffinity(0, sizeof mask, &mask) == 0);
  return CPU_COUNT(&mask);
}

TEST_CASE("auto follows the tightest of the nested cgroups of v2") {
  const Machine machine("0::/job/step/task",
                        "36 27 0:32 / /sys/fs/cgroup rw shared:4 master:2 - cgroup2 cgroup2 rw");
  machine.put("sys/fs/cgroup/other/memory.max", "1000");
  machine.put("sys/fs/cgroup/job/step/task/memory.max", "max");
  machine.put("sys/fs/cgroup/job/step/task/cpu.max", "max 100000");
  CHECK(machine.memory() == 4'000'000 * kKiB);
  CHECK(machine.threads() == allowed_cpus());

  machine.put("sys/fs/cgroup/job/step/memory.max", "2000000000");
  machine.put("sys/fs/cgroup/job/step/cpu.max", "150000 100000");
  CHECK(machine.memory() == 1'600'000'000);
  CHECK(machine.threads() == std::min(allowed_cpus(), 2U));

  machine.put("sys/fs/cgroup/job/memory.high", "1000000000");
  machine.put("sys/fs/cgroup/job/cpu.max", "5000 100000");
  CHECK(machine.memory() == 800'000'000);
  CHECK(machine.threads() == 1);
}

TEST_CASE("auto finds the hierarchies of v1 wherever they are mounted") {
  const Machine machine("4:memory:/job/step\n3:cpuset:/\n2:cpuacct,cpu:/job\n0::/",
                        "37 27 0:33 / /cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpuacct,cpu\n"
                        "38 27 0:34 / /cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
                        "39 27 0:35 / /cgroup/of\\040memory rw - cgroup cgroup rw,memory\n"
                        "40 27 0:36 / /cgroup/unified rw - cgroup2 cgroup2 rw");
  machine.put("cgroup/of memory/job/step/memory.limit_in_bytes", "9223372036854771712");
  machine.put("cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1");
  machine.put("cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000");
  CHECK(machine.memory() == 4'000'000 * kKiB);
  CHECK(machine.threads() == allowed_cpus());

  machine.put("cgroup/of memory/job/memory.limit_in_bytes", "500000000");
  machine.put("cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "100000");
  CHECK(machine.memory() == 400'000'000);
  CHECK(machine.threads() == 1);
}

TEST_CASE("in a container, auto follows the cgroups below its mount and those hidden above") {
  const Machine machine(
      "4:memory:/docker/box/job",
      "39 27 0:35 /docker/box /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
      "41 27 0:35 /docker/other /other ro - cgroup cgroup rw,memory");
  machine.put("other/memory.limit_in_bytes", "1000");
  machine.put("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000000000");
  CHECK(machine.memory() == 2'400'000'000);
  machine.put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "2000000000");
  CHECK(machine.memory() == 1'600'000'000);
  machine.put("sys/fs/cgroup/memory/memory.stat", "rss 4096\nhierarchical_memory_limit 1000000000");
  CHECK(machine.memory() == 800'000'000);
}

TEST_CASE("auto takes no more threads than CPU affinity allows") {
  unsigned threads = 0;
  std::jthread([&] {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(::sched_getcpu(), &mask);
    if (::sched_setaffinity(0, sizeof mask, &mask) == 0) threads = automatic_threads();
  }).join();
  CHECK(threads == 1);
}

}  // namespace
}  // namespace ginex::test
