#pragma once

#include <nlohmann/json.hpp>

#include "ginex/dataset/schema.hpp"

namespace ginex {

/// Where a type's entries stand in a record or a recipe: at the top for a graph without types.
inline nlohmann::json::json_pointer place_of(const NodeType& type) {
  using Pointer = nlohmann::json::json_pointer;
  return type.name.empty() ? Pointer() : Pointer("/node_types") / type.name;
}

}  // namespace ginex
