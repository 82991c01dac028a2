#include "ginex/dataset/node_ids.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "ginex/base/error.hpp"
#include "ginex/base/number.hpp"
#include "pick_rows.hpp"
#include "roles.hpp"

namespace ginex {
namespace {

constexpr Row kIdsPerRead = 4096;

bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

[[noreturn]] void throw_damaged(const ArrayFile& array) {
  throw InputError("{}: an entry is out of range. The dataset is damaged; import it again.",
                   array.file().path().string());
}

/// Looks rows up in a stored permutation, if there is one.
std::vector<Row> permute(const std::optional<ArrayFile>& table, std::span<const Row> rows) {
  if (!table) return {rows.begin(), rows.end()};
  std::vector<Row> found = pick_rows<Row>(*table, rows, 1, 1);
  if (std::ranges::any_of(found, [&](Row row) { return row >= table->size(); })) {
    throw_damaged(*table);
  }
  return found;
}

std::vector<Row> row_range(Row first, Row end) {
  std::vector<Row> rows(end - first);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

}  // namespace

std::string canonical_id(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return std::string(text);
  const std::string_view sign = text.substr(0, text.starts_with('-') ? 1 : 0);
  const std::string_view whole = text.substr(sign.size(), point - sign.size());
  std::string_view fraction = text.substr(point + 1);
  std::optional<std::size_t> shift = 0;
  if (const std::size_t mark = fraction.find_first_of("eE"); mark != std::string_view::npos) {
    const std::string_view exponent = fraction.substr(mark + 1);
    shift =
        exponent.starts_with('+') ? parse_exactly<std::size_t>(exponent.substr(1)) : std::nullopt;
    fraction = fraction.substr(0, mark);
  }
  const bool is_integer = all_digits(whole) && all_digits(fraction) && shift &&
                          *shift <= fraction.size() &&
                          fraction.find_first_not_of('0', *shift) == std::string_view::npos;
  if (!is_integer || (whole.starts_with('0') && whole.size() + *shift > 1)) {
    return std::string(text);
  }
  return std::string(sign).append(whole).append(fraction.substr(0, *shift));
}

std::optional<Row> id_as_row(std::string_view id, Row nodes) {
  const std::optional<Row> row = parse_exactly<Row>(id);
  const bool padded = id.size() > 1 && id.starts_with('0');
  return row && *row < nodes && !padded ? row : std::nullopt;
}

NodeIds::NodeIds(const Dataset& dataset, std::size_t type)
    : start_(dataset.info().type_start(type)),
      nodes_(dataset.info().node_types[type].nodes),
      offsets_(dataset.array(roles::of_type(dataset.info(), type, roles::kIdOffsets))),
      text_(dataset.array(roles::of_type(dataset.info(), type, roles::kIdText))),
      original_rows_(dataset.original_rows()),
      current_rows_(dataset.array(roles::kCurrentRows)) {}

std::vector<std::string> NodeIds::ids_of(std::span<const Row> rows) const {
  std::vector<Row> positions = permute(original_rows_, rows);
  for (Row& position : positions) position -= start_;
  return ids_at(positions);
}

std::vector<std::string> NodeIds::ids_at(std::span<const Row> positions) const {
  std::vector<std::string> ids;
  ids.reserve(positions.size());
  if (!offsets_ || !text_) {
    for (const Row position : positions) ids.push_back(std::to_string(position));
    return ids;
  }
  const std::vector<Bytes> bounds = pick_rows<Bytes>(*offsets_, positions, 1, 2);
  std::vector<std::uint8_t> stretch;
  for (std::size_t begin = 0, end = 0; begin < bounds.size(); begin = end) {
    // Ids that follow one another in the file share a read.
    do {
      if (bounds[end] > bounds[end + 1] || bounds[end + 1] > text_->size()) {
        throw_damaged(*offsets_);
      }
      end += 2;
    } while (end < bounds.size() && bounds[end] == bounds[end - 1]);
    stretch.resize(bounds[end - 1] - bounds[begin]);
    text_->read(bounds[begin], std::span(stretch));
    for (std::size_t at = begin; at < end; at += 2) {
      const std::uint8_t* id = stretch.data() + (bounds[at] - bounds[begin]);
      ids.emplace_back(id, id + (bounds[at + 1] - bounds[at]));
    }
  }
  return ids;
}

std::vector<std::optional<Row>> NodeIds::positions_of(std::span<const std::string> ids) const {
  std::vector<std::optional<Row>> positions;
  positions.reserve(ids.size());
  if (!offsets_) {
    for (const std::string& id : ids) positions.push_back(id_as_row(canonical_id(id), nodes_));
    return positions;
  }
  std::unordered_map<std::string, std::optional<Row>> wanted;
  for (const std::string& id : ids) wanted.try_emplace(canonical_id(id));
  for (Row position = 0; position < nodes_;) {
    const Row end = position + std::min(kIdsPerRead, nodes_ - position);
    for (const std::string& id : ids_at(row_range(position, end))) {
      if (const auto entry = wanted.find(id); entry != wanted.end()) entry->second = position;
      ++position;
    }
  }
  for (const std::string& id : ids) positions.push_back(wanted.at(canonical_id(id)));
  return positions;
}

std::vector<std::optional<Row>> NodeIds::rows_of(std::span<const std::string> ids) const {
  std::vector<std::optional<Row>> rows = positions_of(ids);
  std::vector<Row> known;
  for (const std::optional<Row>& position : rows) {
    if (position) known.push_back(start_ + *position);
  }
  known = permute(current_rows_, known);
  auto next = known.begin();
  for (std::optional<Row>& row : rows) {
    if (row) row = *next++;
  }
  return rows;
}

std::vector<Row> NodeIds::rows_in_order(Row first, Row end) const {
  return permute(current_rows_, row_range(start_ + first, start_ + end));
}

}  // namespace ginex
