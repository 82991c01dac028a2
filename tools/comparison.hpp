#pragma once

#include <fmt/format.h>

#include <ctime>
#include <functional>
#include <string_view>

#include "ginex/base/stopwatch.hpp"

namespace ginex {

/// A group of ways to do one amount of work. The first is the floor for the others.
class Comparison {
 public:
  Comparison(std::string_view title, double amount, std::string_view unit) : amount_(amount) {
    fmt::print("\n{:<32}{:>16}{:>12}{:>12}\n", title, unit, "of plain", "cores busy");
  }

  void time(std::string_view name, const std::function<void()>& work) {
    const std::clock_t cpu_start = std::clock();
    const Stopwatch watch;
    work();
    const double seconds = watch.seconds();
    const double cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
    if (floor_seconds_ == 0) floor_seconds_ = seconds;
    fmt::print("  {:<30}{:>16.2f}{:>11.2f}x{:>12.2f}\n", name, amount_ / seconds,
               floor_seconds_ / seconds, cpu_seconds / seconds);
  }

 private:
  double amount_;
  double floor_seconds_ = 0;
};

}  // namespace ginex
