#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace ginex {

/// Empty unless the whole text is one number, as `std::from_chars` reads it, that fits the type.
template <class Number>
std::optional<Number> parse_exactly(std::string_view text) {
  Number value{};
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), value);
  return fault == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace ginex
