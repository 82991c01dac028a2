#include "ginex/base/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "ginex/base/log.hpp"
#include "ginex/base/size.hpp"
#include "ginex/base/stopwatch.hpp"
#include "terminal.hpp"

namespace ginex {
namespace {

constexpr double kRedrawSeconds = 0.25;
constexpr double kPlainLineSeconds = 10;
constexpr std::size_t kBarWidth = 16;

std::string format_duration(double seconds) {
  const auto whole = static_cast<std::uint64_t>(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

struct Progress::State {
  std::string label;
  std::uint64_t total = 0;
  std::string unit;
  bool on_terminal = stderr_is_terminal();
  std::mutex mutex;
  std::uint64_t done = 0;
  Stopwatch since_start;
  Stopwatch since_shown;

  std::string amount(std::uint64_t value) const {
    return unit == "bytes" ? format_size(value) : format_count(value);
  }

  std::string figures() const {
    const double rate = static_cast<double>(done) / since_start.seconds();
    std::string text = amount(done);
    if (total > 0) text += "/" + amount(total);
    if (unit != "bytes") text += " " + unit;
    text += rate < 100 ? fmt::format(", {:.2f}/s", rate)
                       : fmt::format(", {}/s", amount(static_cast<std::uint64_t>(rate)));
    if (done > 0 && total > done) {
      text += fmt::format(", {} left", format_duration(static_cast<double>(total - done) / rate));
    }
    return text;
  }

  std::string bar() const {
    if (total == 0) return "";
    const std::size_t filled = kBarWidth * std::min(done, total) / total;
    return fmt::format("[{:<{}}] ", std::string(filled, '#'), kBarWidth);
  }
};

Progress::Progress(std::string label, std::uint64_t total, std::string unit)
    : state_(std::make_unique<State>()) {
  state_->label = std::move(label);
  state_->total = total;
  state_->unit = std::move(unit);
}

Progress::~Progress() { show_status_line(""); }

void Progress::advance(std::uint64_t amount) {
  State& state = *state_;
  const std::scoped_lock lock(state.mutex);
  state.done += amount;
  if (state.since_shown.seconds() < (state.on_terminal ? kRedrawSeconds : kPlainLineSeconds))
    return;
  state.since_shown.lap();
  if (state.on_terminal) {
    // Wrapping is off meanwhile: a line that wrapped could not be erased.
    show_status_line(
        fmt::format("\033[?7l{} {}{}\033[?7h", state.label, state.bar(), state.figures()));
  } else {
    note(fmt::format("{}: {}", state.label, state.figures()));
  }
}

}  // namespace ginex
