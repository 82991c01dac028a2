#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "ginex/base/size.hpp"
#include "ginex/ingest/preprocess.hpp"

namespace ginex {

void describe(const ImportReport& report, nlohmann::ordered_json& json, std::string& text) {
  json["edges_read"] = report.edges_read;
  json["repeated_edges"] = report.repeated_edges;
  json["dropped_edges"] = report.dropped_edges;
  json["added_nodes"] = report.added_nodes;
  json["filled_values"] = report.filled_values;
  json["unseen_categories"] = report.unseen_categories;
  json["skipped_columns"] = nlohmann::ordered_json::array();
  json["notes"] = report.notes;
  json["warnings"] = report.warnings;

  const auto line = [&](std::string_view name, const std::string& value) {
    text += fmt::format("{:<10}{}\n", name, value);
  };
  const auto count = [&](std::string_view name, std::uint64_t number, std::string_view what) {
    if (number > 0) line(name, fmt::format("{} {}", format_count(number), what));
  };
  line("read", fmt::format("{} edges, of which {} repeated an earlier one",
                           format_count(report.edges_read), format_count(report.repeated_edges)));
  count("dropped", report.dropped_edges, "edges that name an unknown node");
  count("added", report.added_nodes, "nodes that only edges name, with no label");
  count("filled", report.filled_values, "missing feature values");
  count("unseen", report.unseen_categories, "cells with a new category, left all zeros");

  std::map<std::string, std::vector<std::string>> skipped;
  for (const auto& [file, column, reason] : report.skipped_columns) {
    json["skipped_columns"].push_back({{"file", file}, {"column", column}, {"reason", reason}});
    skipped[file].push_back(fmt::format("\"{}\" ({})", column, reason));
  }
  for (const auto& [file, columns] : skipped) {
    line("skipped", fmt::format("{}: column {}", file, fmt::join(columns, ", ")));
  }
  for (const std::string& note : report.notes) line("note", note);
}

}  // namespace ginex
