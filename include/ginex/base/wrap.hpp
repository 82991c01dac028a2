#pragma once

#include <cstddef>
#include <string>

namespace ginex {

/// Breaks the lines that are wider than `kLineColumns` after a comma, or else between words, and
/// indents what follows each break.
std::string wrapped(std::string text, std::size_t indent = 0);

/// Wraps only for a terminal. A log keeps each message on one line, where it can be searched for.
std::string for_terminal(std::string text, int descriptor, std::size_t indent = 0);

}  // namespace ginex
