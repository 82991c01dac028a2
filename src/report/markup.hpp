#pragma once

#include <string>
#include <string_view>

#include "tables.hpp"

namespace ginex {

/// Text as HTML or SVG, for an element's content or a quoted attribute.
inline std::string escaped(std::string_view text) {
  std::string markup;
  for (const char letter : printable(text)) {
    const bool is_special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    markup += is_special ? "&#" + std::to_string(letter) + ";" : std::string(1, letter);
  }
  return markup;
}

}  // namespace ginex
