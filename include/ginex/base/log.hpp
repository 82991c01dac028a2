#pragma once

#include <string_view>

namespace ginex {

/// Writes a line to stderr, above any progress bar. Thread-safe, as are the others.
void note(std::string_view text);

/// A note that is dropped if this process has already written the same text.
void note_once(std::string_view text);

/// A note that starts with "warning: ".
void warn(std::string_view text);

/// Drops notes, warnings and progress from now on: for every rank but the first.
void silence_log();

bool log_is_silent();

}  // namespace ginex
