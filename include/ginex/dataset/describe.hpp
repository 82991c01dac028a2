#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "ginex/dataset/dataset.hpp"

namespace ginex {

/// Adds a dataset's counts to `json`, an object, and appends the same to `text` as whole lines.
void describe(const Dataset& dataset, nlohmann::ordered_json& json, std::string& text);

}  // namespace ginex
