#pragma once

#include <cstddef>

namespace ginex::model {

/// The rows that are worked on together. Results depend on it, and on no other cut.
inline constexpr std::size_t kTileRows = 96;

/// For work whose result does not depend on the cut.
inline constexpr std::size_t kSmallTileRows = 24;

/// Matrices have no memory while a step is only being measured.
template <class T>
T* advanced(T* data, std::size_t count) {
  return data == nullptr ? nullptr : data + count;
}

/// A view of row-major floats.
struct Matrix {
  float* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = 0;

  float* operator[](std::size_t row) const { return data + row * stride; }

  Matrix slice_rows(std::size_t first, std::size_t count) const {
    return {advanced(data, first * stride), count, columns, stride};
  }

  Matrix slice_columns(std::size_t first, std::size_t count) const {
    return {advanced(data, first), rows, count, stride};
  }
};

/// A view of a matrix or of its transpose, to be read.
struct Operand {
  const float* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_step = 0;
  std::size_t column_step = 1;

  const float& at(std::size_t row, std::size_t column) const {
    return data[row * row_step + column * column_step];
  }
};

inline Operand plain(const Matrix& matrix) {
  return {matrix.data, matrix.rows, matrix.columns, matrix.stride, 1};
}

inline Operand transposed(const Matrix& matrix) {
  return {matrix.data, matrix.columns, matrix.rows, 1, matrix.stride};
}

}  // namespace ginex::model
