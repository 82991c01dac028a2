#include "arrow_cells.hpp"

#include <arrow/array.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include <cmath>

#include "raw_array.hpp"
#include "spelling.hpp"

namespace ginex {
namespace {

using arrow::Type;

template <class Array>
const Array& as(const arrow::Array& array) {
  return static_cast<const Array&>(array);
}

bool is_number(const arrow::DataType& type) {
  return arrow::is_integer(type.id()) || arrow::is_floating(type.id());
}

bool is_list_of_numbers(const arrow::DataType& type) {
  const Type::type id = type.id();
  if (id != Type::LIST && id != Type::LARGE_LIST && id != Type::FIXED_SIZE_LIST) return false;
  const arrow::DataType& item = *type.field(0)->type();
  return is_number(item) || item.id() == Type::BOOL;
}

/// Spark ML writes a vector as its kind (0 for sparse, 1 for dense), size, indices and values.
bool is_spark_vector(const arrow::DataType& type) {
  return type.id() == Type::STRUCT && type.num_fields() == 4 && type.field(0)->name() == "type" &&
         type.field(1)->name() == "size" && is_list_of_numbers(*type.field(2)->type()) &&
         is_list_of_numbers(*type.field(3)->type());
}

void numbers_to_cells(const arrow::Array& array, Cells& cells) {
  const Type::type id = array.type_id();
  const char integer_kind = arrow::is_signed_integer(id) ? 'i' : 'u';
  const NpyType type{.kind = arrow::is_floating(id) ? 'f' : integer_kind,
                     .bytes = static_cast<std::uint32_t>(array.type()->byte_width())};
  const auto count = static_cast<std::size_t>(array.length());
  const auto* data = array.data()->GetValues<std::byte>(1, array.offset() * type.bytes);
  Elements{.type = type, .bytes = {data, count * type.bytes}, .count = count}.to_cells(cells, "");
  if (array.null_count() == 0) return;
  if (cells.form == Cells::Form::integers) {
    for (const std::int64_t value : cells.integers) cells.add_text(std::to_string(value));
    cells.form = Cells::Form::text;
  }
  for (std::int64_t row = 0; row < array.length(); ++row) {
    if (array.IsValid(row)) continue;
    if (cells.form == Cells::Form::text) {
      cells.texts[row] = {};
    } else {
      cells.reals[row] = NAN;
    }
  }
}

template <class List>
void lists_to_cells(const List& lists, Cells& cells) {
  cells.reset(Cells::Form::vectors);
  cells.vectors.resize(lists.length());
  Cells items;
  for (std::int64_t row = 0; row < lists.length(); ++row) {
    VectorCell& cell = cells.vectors[row];
    cell.missing = lists.IsNull(row);
    if (cell.missing) continue;
    to_cells(*lists.value_slice(row), items);
    cell.reals = items.form == Cells::Form::reals;
    cell.values.resize(lists.value_length(row));
    for (std::size_t at = 0; at < cell.values.size(); ++at) {
      cell.values[at] = items.number(at, '.').value_or(NAN);
    }
  }
}

void spark_vectors_to_cells(const arrow::StructArray& vectors, Cells& cells) {
  Cells kinds;
  Cells sizes;
  Cells indices;
  to_cells(*vectors.field(0), kinds);
  to_cells(*vectors.field(1), sizes);
  to_cells(*vectors.field(2), indices);
  to_cells(*vectors.field(3), cells);
  for (std::int64_t row = 0; row < vectors.length(); ++row) {
    VectorCell& cell = cells.vectors[row];
    cell.missing = cell.missing || vectors.IsNull(row);
    if (cell.missing || kinds.integer_id(row) != 0) continue;
    cell.sparse_size = sizes.integer_id(row).value_or(0);
    for (const double index : indices.vectors[row].values) {
      cell.positions.push_back(index >= 0 && index < 0x1p53 ? static_cast<std::int64_t>(index)
                                                            : -1);
    }
    cell.positions.resize(cell.values.size(), -1);
  }
}

void add_text(const arrow::Array& array, std::int64_t row, Cells& cells) {
  const Type::type id = array.type_id();
  if (array.IsNull(row)) {
    cells.texts.emplace_back();
  } else if (id == Type::STRING || id == Type::BINARY) {
    cells.texts.push_back(trimmed(as<arrow::BinaryArray>(array).GetView(row)));
  } else if (id == Type::LARGE_STRING || id == Type::LARGE_BINARY) {
    cells.texts.push_back(trimmed(as<arrow::LargeBinaryArray>(array).GetView(row)));
  } else if (id == Type::BOOL) {
    cells.texts.emplace_back(as<arrow::BooleanArray>(array).Value(row) ? "True" : "False");
  } else if (id == Type::DICTIONARY) {
    const auto& coded = as<arrow::DictionaryArray>(array);
    add_text(*coded.dictionary(), coded.GetValueIndex(row), cells);
  } else {
    const auto scalar = array.GetScalar(row);
    cells.add_text(scalar.ok() ? (*scalar)->ToString() : array.type()->ToString());
  }
}

}  // namespace

Column column_of(const arrow::Field& field) {
  Column column{.name = field.name(), .id_type = choice_named<IdType>(field.type()->ToString())};
  const Type::type id = field.type()->id();
  if (arrow::is_string(id) || id == Type::STRING_VIEW) column.id_type = IdType::text;
  return column;
}

void to_cells(const arrow::Array& array, Cells& cells) {
  const arrow::DataType& type = *array.type();
  if (is_number(type)) {
    numbers_to_cells(array, cells);
  } else if (is_spark_vector(type)) {
    spark_vectors_to_cells(as<arrow::StructArray>(array), cells);
  } else if (!is_list_of_numbers(type)) {
    cells.reset(Cells::Form::text);
    for (std::int64_t row = 0; row < array.length(); ++row) add_text(array, row, cells);
  } else if (type.id() == Type::LIST) {
    lists_to_cells(as<arrow::ListArray>(array), cells);
  } else if (type.id() == Type::LARGE_LIST) {
    lists_to_cells(as<arrow::LargeListArray>(array), cells);
  } else {
    lists_to_cells(as<arrow::FixedSizeListArray>(array), cells);
  }
}

}  // namespace ginex
