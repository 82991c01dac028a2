#include "ginex/base/machine.hpp"

#include <malloc.h>
#include <sched.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <thread>
#include <vector>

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

/// A line such as "VmHWM:  1234 kB".
std::optional<Bytes> kibibyte_field(const fs::path& path, const std::string& name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + ":")) return std::stoull(line.substr(name.size() + 1)) * kKiB;
  }
  return {};
}

/// This process's cgroup and its ancestors, in v2 and in the v1 hierarchy of `controller`.
std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(file, id, ':') &&
                                           std::getline(file, controllers, ':') &&
                                           std::getline(file, group);) {
    fs::path folder = root / "sys/fs/cgroup";
    if (!controllers.empty()) {
      if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
      folder /= controllers;
    }
    folders.push_back(folder);
    for (const fs::path& name : fs::path(group).relative_path()) folders.push_back(folder /= name);
  }
  return folders;
}

}  // namespace

Bytes automatic_memory(const fs::path& root) {
  Bytes least = kibibyte_field(root / "proc/meminfo", "MemAvailable").value_or(2 * kGiB);
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      for (const Bytes limit : leading_numbers(folder / name)) least = std::min(least, limit);
    }
  }
  return least / 5 * 4;
}

unsigned automatic_threads(const fs::path& root) {
  cpu_set_t mask;
  std::uint64_t threads = ::sched_getaffinity(0, sizeof mask, &mask) == 0
                              ? CPU_COUNT(&mask)
                              : std::thread::hardware_concurrency();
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

Bytes peak_resident_memory() { return kibibyte_field("/proc/self/status", "VmHWM").value_or(0); }

void keep_heap_tight() {
  // Setting the threshold also stops glibc from raising it, up to 32 MiB, as blocks are freed.
  ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(kMiB));
  ::mallopt(M_TRIM_THRESHOLD, static_cast<int>(2 * kMiB));
  ::mallopt(M_ARENA_MAX, 4);
}

}  // namespace ginex
