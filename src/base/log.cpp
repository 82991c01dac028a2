#include "ginex/base/log.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <mutex>
#include <set>
#include <string>

#include "ginex/base/wrap.hpp"
#include "terminal.hpp"

namespace ginex {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

std::atomic<bool> silent = false;
std::mutex stderr_mutex;
bool status_line_shown = false;

void write_over_status_line(std::string_view text, bool is_status_line) {
  if (silent) return;
  const std::scoped_lock lock(stderr_mutex);
  std::string output(status_line_shown ? kEraseLine : "");
  output += text;
  std::fwrite(output.data(), 1, output.size(), stderr);
  status_line_shown = is_status_line;
}

}  // namespace

void note(std::string_view text) {
  write_over_status_line(for_terminal(std::string(text), STDERR_FILENO) + '\n', false);
}

void note_once(std::string_view text) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  if (said.emplace(text).second) note(text);
}

void warn(std::string_view text) { note("warning: " + std::string(text)); }

void silence_log() { silent = true; }

bool log_is_silent() { return silent; }

bool stderr_is_terminal() { return ::isatty(STDERR_FILENO) == 1; }

void show_status_line(std::string_view text) { write_over_status_line(text, !text.empty()); }

}  // namespace ginex
