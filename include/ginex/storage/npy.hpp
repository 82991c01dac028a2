#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "ginex/base/types.hpp"

namespace ginex {

static_assert(std::endian::native == std::endian::little, "stored arrays are little-endian");

/// A NumPy scalar type.
struct NpyType {
  char kind = 'f';          ///< NumPy's letter: b, i, u and f are numbers; S and U are text.
  std::uint32_t bytes = 4;  ///< Of one element.
  bool big_endian = false;

  /// As NumPy names it: "float32".
  std::string name() const;

  bool operator==(const NpyType&) const = default;
};

template <class T>
constexpr NpyType npy_type() {
  static_assert(std::is_arithmetic_v<T>);
  const char integer_kind = std::is_signed_v<T> ? 'i' : 'u';
  return {.kind = std::is_floating_point_v<T> ? 'f' : integer_kind, .bytes = sizeof(T)};
}

using Shape = std::vector<std::uint64_t>;

/// As Python prints it: "(2, 10)".
std::string format_shape(const Shape& shape);

struct NpyHeader {
  NpyType type;
  Shape shape;
  bool fortran_order = false;
  Bytes data_offset = kPageBytes;

  std::uint64_t elements() const;
  Bytes data_bytes() const { return elements() * type.bytes; }
};

/// Fills its argument with a stream's next bytes, or throws.
using ByteSource = std::function<void(std::span<std::byte>)>;

/// Reads a header of format version 1, 2 or 3, and leaves `source` at the data. What is not one, or
/// describes objects or records, is an InputError that starts with `name`.
NpyHeader read_npy_header(const ByteSource& source, const std::string& name);

class File;

/// Reads a file's header, and checks that the file holds all the data that it claims.
NpyHeader read_npy_header(const File& file);

/// A header for C-ordered data, padded to `kPageBytes`.
std::string encode_npy_header(NpyType type, const Shape& shape);

}  // namespace ginex
