#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <functional>
#include <vector>

#include "ginex/base/stopwatch.hpp"

namespace ginex {

struct Seconds {
  double wall = 0;
  double cpu = 0;
};

/// The run of median CPU time, after one to warm up.
inline Seconds time_of(
    std::uint32_t repeats, const std::function<void()>& work,
    const std::function<void()>& prepare = [] {}) {
  std::vector<Seconds> runs;
  for (std::uint32_t run = 0; run <= repeats; ++run) {
    prepare();
    const std::clock_t start = std::clock();
    const Stopwatch watch;
    work();
    if (run == 0) continue;
    runs.push_back({watch.seconds(), static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC});
  }
  std::ranges::sort(runs, {}, &Seconds::cpu);
  return runs[runs.size() / 2];
}

}  // namespace ginex
