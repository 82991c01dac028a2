#include "ginex/config/reference.hpp"

#include <fmt/format.h>

#include "keys.hpp"

namespace ginex {

using config::Json;
using config::Key;

std::string config_table() {
  Config unused;
  std::string table = "| Key | Default | Takes | Meaning |\n|---|---|---|---|\n";
  for (const Key& key : config::keys_of(unused)) {
    table += fmt::format("| `{}`{} | {} | {} | {} |\n", key.name,
                         key.bearing == config::Bearing::losses ? " †" : "",
                         key.default_text.empty() ? "required" : "`" + key.default_text + "`",
                         key.domain.words, key.meaning);
  }
  return table;
}

std::string config_help() {
  Config unused;
  std::string text;
  for (const Key& key : config::keys_of(unused)) {
    text += fmt::format("{} = {}\n    {}\n    Takes {}.\n", key.name,
                        key.default_text.empty() ? "(required)" : key.default_text, key.meaning,
                        key.domain.words);
  }
  return text;
}

std::string config_schema() {
  const Json closed = {{"type", "object"}, {"additionalProperties", false}};
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "ginex config"}};
  schema.update(closed);
  schema["properties"]["$schema"] = {{"type", "string"}};
  Config unused;
  for (const Key& key : config::keys_of(unused)) {
    Json entry = key.domain.schema;
    entry["description"] = key.meaning;
    if (key.default_text.empty()) {
      schema["required"].push_back(key.name);
    } else {
      entry["default"] = Json::parse(key.default_text);
    }
    const std::size_t dot = key.name.find('.');
    Json& parent =
        dot == std::string::npos ? schema : schema["properties"][key.name.substr(0, dot)];
    parent.update(closed);
    parent["properties"][key.name.substr(dot + 1)] = entry;
  }
  return schema.dump(2) + "\n";
}

}  // namespace ginex
