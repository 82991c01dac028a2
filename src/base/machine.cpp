#include "ginex/base/machine.hpp"

#include <malloc.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "cgroups.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

/// The whole numbers that a file starts with. "max" and "-1", which mean no limit, end them.
std::vector<std::uint64_t> leading_numbers(const fs::path& path) {
  std::vector<std::uint64_t> numbers;
  std::ifstream file(path);
  for (std::int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

/// The number on the line that starts with `name`, as in "VmHWM:  1234 kB".
std::optional<std::uint64_t> number_after(const fs::path& path, const std::string& name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name)) return std::strtoull(&line[name.size()], nullptr, 10);
  }
  return {};
}

unsigned cpus_in_affinity_mask() {
  // One set holds 1,024 CPUs, and the call refuses a mask that is shorter than the kernel's.
  std::array<cpu_set_t, 16> mask{};
  return ::sched_getaffinity(0, sizeof mask, mask.data()) == 0
             ? CPU_COUNT_S(sizeof mask, mask.data())
             : std::thread::hardware_concurrency();
}

}  // namespace

Bytes automatic_memory(const fs::path& root) {
  Bytes least = number_after(root / "proc/meminfo", "MemAvailable:").value_or(2 * kMiB) * kKiB;
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      for (const Bytes limit : leading_numbers(folder / name)) least = std::min(least, limit);
    }
    // In v1 this covers the ancestors that a container cannot see.
    least = std::min(
        least, number_after(folder / "memory.stat", "hierarchical_memory_limit").value_or(least));
  }
  return least / 5 * 4;
}

unsigned automatic_threads(const fs::path& root) {
  std::uint64_t threads = cpus_in_affinity_mask();
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    std::vector<std::uint64_t> quota_and_period = leading_numbers(folder / "cpu.max");
    for (const char* name : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const std::uint64_t value : leading_numbers(folder / name)) {
        quota_and_period.push_back(value);
      }
    }
    if (quota_and_period.size() == 2) {
      threads = std::min(threads, divide_up(quota_and_period[0], quota_and_period[1]));
    }
  }
  return static_cast<unsigned>(std::max<std::uint64_t>(threads, 1));
}

Bytes peak_resident_memory() {
  return number_after("/proc/self/status", "VmHWM:").value_or(0) * kKiB;
}

void keep_heap_tight() {
  // Setting the threshold also stops glibc from raising it, up to 32 MiB, as blocks are freed.
  ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(kMiB));
  ::mallopt(M_TRIM_THRESHOLD, static_cast<int>(2 * kMiB));
  ::mallopt(M_ARENA_MAX, 4);
}

}  // namespace ginex
