#include "import.hpp"

#include "formats/spelling.hpp"

namespace ginex {

void Import::skip_column(const Table& table, std::size_t column, std::string reason) {
  report.skipped_columns.push_back({.file = table.info().name,
                                    .column = table.info().columns[column].name,
                                    .reason = std::move(reason)});
}

void Import::adopt(const Table& table) {
  const TableInfo& info = table.info();
  report.notes.insert(report.notes.end(), info.notes.begin(), info.notes.end());
  budget = budget.without({{"reading " + info.name, info.memory + info.columns.size() * kKiB}});
}

std::vector<std::string> list_items(std::string_view list) {
  std::vector<std::string> items;
  for (std::size_t at = 0, end = 0; at < list.size(); at = end + 1) {
    end = std::min(list.find(',', at), list.size());
    items.emplace_back(trimmed(list.substr(at, end - at)));
  }
  return items;
}

std::vector<std::size_t> listed_columns(const Table& table, std::string_view list,
                                        std::string_view flag) {
  if (list.empty()) return {};
  if (const std::optional<std::size_t> whole = table.find(list)) return {*whole};
  std::vector<std::size_t> columns;
  for (const std::string& name : list_items(list)) columns.push_back(table.require(name, flag));
  return columns;
}

}  // namespace ginex
