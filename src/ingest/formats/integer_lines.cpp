#include "integer_lines.hpp"

#include <cstdint>
#include <utility>
#include <vector>

namespace ginex {
namespace {

constexpr std::ptrdiff_t kMostDigits = 18;

/// Returns where the digits end, or null if they are no plain integer.
const char* take_integer(const char* start, std::vector<std::int64_t>& values) {
  const char* end = start;
  std::uint64_t value = 0;
  for (unsigned digit = 0; (digit = *end - '0') <= 9; ++end) value = value * 10 + digit;
  if (end == start || end - start > kMostDigits || (*start == '0' && end - start > 1))
    return nullptr;
  values.push_back(static_cast<std::int64_t>(value));
  return end;
}

const char* pass_cell(const char* next, char delimiter) {
  while (*next != delimiter && *next != '\n' && *next != '"') ++next;
  return next;
}

}  // namespace

std::size_t read_integer_lines(std::string_view lines, const TableInfo& table,
                               const Selection& selection, TableBatch& batch) {
  const std::size_t width = table.columns.size();
  std::vector<std::vector<std::int64_t>*> destinations(width);
  for (std::size_t index = 0; index < selection.columns.size(); ++index) {
    Cells& cells = batch.columns[index];
    cells.reset(Cells::Form::integers);
    if (std::exchange(destinations[selection.columns[index]], &cells.integers) != nullptr) return 0;
  }
  std::size_t count = 0;
  for (const char* next = lines.begin(); next != lines.end(); ++count) {
    for (std::size_t column = 0; column < width; ++column) {
      auto* values = destinations[column];
      next = values != nullptr ? take_integer(next, *values) : pass_cell(next, table.delimiter);
      if (next == nullptr || *next != (column + 1 < width ? table.delimiter : '\n')) return 0;
      ++next;
    }
  }
  return count;
}

}  // namespace ginex
