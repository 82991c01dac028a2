#include "pandas_index.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace ginex {

std::optional<IndexRange> read_pandas_index(const std::string& metadata, TableInfo& table) {
  const auto is_unnamed = [](const std::string& name) {
    return name.starts_with("__index_level_") || name == "__null_dask_index__";
  };
  for (Column& column : table.columns) {
    if (is_unnamed(column.name)) column.declared = Declared::index;
  }
  const auto pandas = nlohmann::json::parse(metadata, nullptr, /*allow_exceptions=*/false);
  if (!pandas.contains("index_columns")) return std::nullopt;
  for (const nlohmann::json& index : pandas["index_columns"]) {
    for (Column& column : table.columns) {
      if (index == column.name && column.declared == Declared::nothing)
        column.declared = Declared::id;
    }
    const auto has_integer = [&](const char* key) {
      return index.contains(key) && index[key].is_number_integer();
    };
    if (!has_integer("start") || !has_integer("stop") || !has_integer("step")) continue;
    const std::string name =
        index.contains("name") && index["name"].is_string() ? index["name"].get<std::string>() : "";
    const double steps =
        (index["stop"].get<double>() - index["start"].get<double>()) / index["step"].get<double>();
    const IndexRange range{.start = index["start"], .step = index["step"]};
    // A table that was filtered or split outside pandas keeps the range of the whole.
    if (std::ceil(steps) != static_cast<double>(table.rows.value_or(0))) continue;
    table.counts_rows = name.empty() && range.start == 0 && range.step == 1;
    const std::string title = name.empty() ? "__index_level_0__" : name;
    if (table.counts_rows || std::ranges::count(table.columns, title, &Column::name) > 0) continue;
    table.columns.push_back({.name = title,
                             .type = "int64",
                             .declared = name.empty() ? Declared::index : Declared::id,
                             .id_type = IdType::int64});
    return range;
  }
  return std::nullopt;
}

}  // namespace ginex
