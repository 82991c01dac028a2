#pragma once

#include <cstdint>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace ginex {

/// Nesting past the limit is an InputError that starts with `name`. Copying or printing a value
/// that deep would overflow the stack.
void check_nesting(std::string_view text, const std::string& name);

/// Parses a stored file's JSON after that check. Any other fault throws nlohmann's exceptions.
nlohmann::json parse_stored_json(std::string_view text, const std::string& name);

/// A whole number from 0 to `most`. Anything else, which `get` would cut to fit, throws one of
/// nlohmann's exceptions.
std::uint64_t count_up_to(const nlohmann::json& value, std::uint64_t most);

template <class Count>
Count count_in(const nlohmann::json& value, Count most = std::numeric_limits<Count>::max()) {
  return static_cast<Count>(count_up_to(value, most));
}

}  // namespace ginex
