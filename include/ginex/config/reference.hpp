#pragma once

#include <string>

// Descriptions of the config's keys, all made from their one declaration.

namespace ginex {

/// The Markdown table in `docs/config.md`.
std::string config_table();

/// For a terminal: each key with its default, what it takes and what it means.
std::string config_help();

/// A JSON Schema, for editors.
std::string config_schema();

}  // namespace ginex
