#pragma once

#include <string_view>

namespace ginex {

bool stderr_is_terminal();

/// Draws a line on stderr that the next one, or a note, replaces. Empty text clears it.
void show_status_line(std::string_view text);

}  // namespace ginex
