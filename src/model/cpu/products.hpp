#pragma once

#include <cstddef>
#include <span>

#include "ginex/base/types.hpp"
#include "lookahead.hpp"
#include "matrix.hpp"

// Matrix products on one thread, for operands that fit the cache.

namespace ginex::model {

/// What a product's operands are rounded to. Sums are always float32.
enum class Precision { float32, bfloat16 };

/// The right operand of a product, in strips of columns one cache line wide, padded with zeros. In
/// bfloat16, each word of a strip holds two consecutive rows.
struct Panels {
  static constexpr std::size_t kStrip = 16;
  static constexpr std::size_t kBlock = 64;  ///< The most columns that a kernel takes at once.

  float* data = nullptr;  ///< Aligned to a cache line.
  std::size_t rows = 0;
  std::size_t columns = 0;
  Precision precision = Precision::float32;

  static std::size_t floats_needed(std::size_t rows, std::size_t columns) {
    return rows * round_up(columns, kBlock);
  }

  std::size_t strip_floats() const { return rows * kStrip; }

  /// `first` is a multiple of `kBlock`.
  Panels slice_columns(std::size_t first, std::size_t count) const {
    return {advanced(data, first * rows), rows, count, precision};
  }
};

/// Fills `panels`, which have the operand's shape.
void pack(const Operand& operand, const Panels& panels);

struct Product {
  Panels right;
  Matrix sum;
};

/// Whether to look for blocks of the left operand that are mostly zeros, and pass over those zeros.
/// Finite results are the same either way.
enum class Zeros { few, maybe_many };

/// `sum += left * right` for each product. All have one precision, and for bfloat16 `left` is not a
/// transpose.
void add_products(const Operand& left, std::span<const Product> products, Zeros zeros,
                  Lookahead* lookahead = nullptr);

inline void add_product(const Operand& left, const Product& product, Zeros zeros,
                        Lookahead* lookahead = nullptr) {
  add_products(left, {&product, 1}, zeros, lookahead);
}

}  // namespace ginex::model
