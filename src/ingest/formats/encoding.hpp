#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "input.hpp"

namespace ginex {

/// Opens a text as UTF-8 without a byte order mark. One that has UTF-16's mark is converted.
std::unique_ptr<Stream> open_text(const Input& input);

/// Converts from an encoding as iconv names it. What is not valid there is an InputError that
/// starts with `place`.
std::string to_utf8(std::string_view text, const char* encoding, const std::string& place);

}  // namespace ginex
