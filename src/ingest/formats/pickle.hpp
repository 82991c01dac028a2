#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ginex {

/// A pickle read as plain data: a call is recorded, and never made. Objects refer to each other by
/// their index.
struct Pickle {
  struct Object {
    enum class Kind { other, integer, text, global, sequence, call };

    Kind kind = Kind::other;
    std::int64_t integer = 0;
    std::string text;  ///< A global's is "module.name".
    /// A tuple's or a list's items, a dict's keys and values in turn, or a call's function and its
    /// tuple of arguments, followed by any keys and values that were then set.
    std::vector<std::size_t> items;
  };

  std::vector<Object> objects;
  std::size_t root = 0;
};

/// Knows the opcodes of protocols 2 to 4 that plain data needs. Anything else is an InputError that
/// starts with `name`.
Pickle read_pickle(std::string_view bytes, const std::string& name);

}  // namespace ginex
