#include "products.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/products.cpp"
#include <hwy/foreach_target.h>
// It must follow the header above.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ginex::model::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using Floats = hn::CappedTag<float, Panels::kStrip>;
using Vector = hn::Vec<Floats>;

constexpr Floats kFloats;
constexpr size_t kLanes = hn::MaxLanes(kFloats);

// The dense kernel's sums fill three quarters of the registers.
constexpr size_t kDenseRows = 6;
constexpr size_t kDenseVectors = kLanes == 16 ? 4 : 2;
constexpr size_t kDenseColumns = kDenseVectors * kLanes;
constexpr size_t kDenseDepth = 256;

// The sparse kernel reads the right operand at random, so its block must stay in the L1 cache.
constexpr size_t kSparseVectors = std::min<size_t>(8, Panels::kBlock / kLanes);
constexpr size_t kSparseColumns = kSparseVectors * kLanes;
constexpr size_t kSparseDepth = 96;
constexpr size_t kSparseRows = 256;
constexpr size_t kMostNonzeroPercent = 45;
constexpr size_t kMostNonzeros = kSparseRows * kSparseDepth * kMostNonzeroPercent / 100;
constexpr size_t kWordBits = 32;

// Lines are fetched ahead about as fast as the memory delivers them to one core.
constexpr size_t kStepsPerFetchedLine = 192;
constexpr size_t kSparseFetchedLines = 5;

Operand block_of(const Operand& operand, size_t row, size_t most_rows, size_t column,
                 size_t most_columns) {
  return {&operand.at(row, column), std::min(most_rows, operand.rows - row),
          std::min(most_columns, operand.columns - column), operand.row_step, operand.column_step};
}

HWY_INLINE size_t panel_offset(size_t column, size_t strip_floats) {
  return column / Panels::kStrip * strip_floats + column % Panels::kStrip;
}

float bfloat16_pair(float low, float high) {
  const auto bits = [](float value) HWY_ATTR {
    return std::uint32_t{hwy::BitCastScalar<std::uint16_t>(hwy::BF16FromF32(value))};
  };
  return std::bit_cast<float>(bits(low) | bits(high) << 16U);
}

template <Precision kPrecision>
HWY_INLINE Vector multiply_add(Vector left, Vector right, Vector sum) {
  if constexpr (kPrecision == Precision::float32) {
    return hn::MulAdd(left, right, sum);
  } else {
    const hn::Repartition<hwy::bfloat16_t, Floats> halves;
    const auto a = hn::BitCast(halves, left);
    const auto b = hn::BitCast(halves, right);
#if HWY_NATIVE_DOT_BF16
    Vector second = hn::Zero(kFloats);
    sum = hn::ReorderWidenMulAccumulate(kFloats, a, b, sum, second);
    return hn::RearrangeToOddPlusEven(sum, second);
#else
    sum = hn::MulAdd(hn::PromoteEvenTo(kFloats, a), hn::PromoteEvenTo(kFloats, b), sum);
    return hn::MulAdd(hn::PromoteOddTo(kFloats, a), hn::PromoteOddTo(kFloats, b), sum);
#endif
  }
}

/// Adds to a whole block of sums. A left operand with too few rows repeats its last.
template <Precision kPrecision>
HWY_NOINLINE void dense_kernel(const Operand& left, const float* right, size_t strip_floats,
                               float* sums, size_t stride) {
  const float* rows[kDenseRows];
  Vector sum[kDenseRows][kDenseVectors];
  HWY_UNROLL(6)
  for (size_t r = 0; r < kDenseRows; ++r) {
    rows[r] = &left.at(std::min(r, left.rows - 1), 0);
    HWY_UNROLL(4)
    for (size_t v = 0; v < kDenseVectors; ++v) {
      sum[r][v] = hn::LoadU(kFloats, sums + r * stride + v * kLanes);
    }
  }
  const size_t step = left.column_step;
  const size_t end = left.columns * step;
  for (size_t at = 0; at != end; at += step, right += Panels::kStrip) {
    Vector factors[kDenseVectors];
    HWY_UNROLL(4)
    for (size_t v = 0; v < kDenseVectors; ++v) {
      factors[v] = hn::Load(kFloats, right + panel_offset(v * kLanes, strip_floats));
    }
    HWY_UNROLL(6)
    for (size_t r = 0; r < kDenseRows; ++r) {
      const Vector value = hn::Set(kFloats, rows[r][at]);
      HWY_UNROLL(4)
      for (size_t v = 0; v < kDenseVectors; ++v) {
        sum[r][v] = multiply_add<kPrecision>(value, factors[v], sum[r][v]);
      }
    }
  }
  HWY_UNROLL(6)
  for (size_t r = 0; r < kDenseRows; ++r) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kDenseVectors; ++v) {
      hn::StoreU(sum[r][v], kFloats, sums + r * stride + v * kLanes);
    }
  }
}

/// Gives a kernel a whole block of sums, through a copy where the matrix ends too soon.
template <size_t kRows, size_t kColumns, class Kernel>
HWY_INLINE void on_block(const Matrix& sum, size_t row, size_t rows, size_t column,
                         const Kernel& kernel) {
  if (rows == kRows && column + kColumns <= sum.columns) {
    return kernel(sum[row] + column, sum.stride);
  }
  const size_t bytes = std::min(kColumns, sum.columns - column) * sizeof(float);
  float copy[kRows][kColumns] = {};
  for (size_t r = 0; r < rows; ++r) std::memcpy(copy[r], sum[row + r] + column, bytes);
  kernel(&copy[0][0], kColumns);
  for (size_t r = 0; r < rows; ++r) std::memcpy(sum[row + r] + column, copy[r], bytes);
}

/// Where a block of the left operand lies in the whole: its first row, and its first column, which
/// is a row of the panels.
struct Corner {
  size_t row = 0;
  size_t depth = 0;
  Lookahead* lookahead = nullptr;

  void fetch(size_t lines) const {
    if (lookahead != nullptr) lookahead->fetch(lines);
  }

  const float* right(const Panels& panels, size_t column) const {
    return panels.data + panel_offset(column, panels.strip_floats()) + depth * Panels::kStrip;
  }
};

template <Precision kPrecision>
void add_dense(const Operand& left, Corner corner, std::span<const Product> products) {
  for (const Product& product : products) {
    for (size_t column = 0; column < product.sum.columns; column += kDenseColumns) {
      const float* right = corner.right(product.right, column);
      for (size_t row = 0; row < left.rows; row += kDenseRows) {
        const Operand rows = block_of(left, row, kDenseRows, 0, left.columns);
        corner.fetch(divide_up(left.columns * kDenseColumns, kStepsPerFetchedLine));
        on_block<kDenseRows, kDenseColumns>(
            product.sum, corner.row + row, rows.rows, column,
            [&](float* sums, size_t stride) HWY_ATTR {
              dense_kernel<kPrecision>(rows, right, product.right.strip_floats(), sums, stride);
            });
      }
    }
  }
}

void add_bfloat16(const Operand& left, Corner corner, std::span<const Product> products) {
  const hn::Rebind<hwy::bfloat16_t, Floats> halves;
  constexpr size_t kPairs = kDenseDepth / 2;
  HWY_ALIGN float pairs[kTileRows * kPairs];
  const size_t padded = round_up(left.columns, 2 * kLanes);
  for (size_t row = 0; row < left.rows; ++row) {
    for (size_t column = 0; column < padded; column += kLanes) {
      const size_t first = std::min(column, left.columns);
      const Vector values = hn::LoadN(kFloats, &left.at(row, 0) + first, left.columns - first);
      hn::StoreU(hn::DemoteTo(halves, values), halves,
                 reinterpret_cast<hwy::bfloat16_t*>(pairs + row * kPairs) + column);
    }
  }
  add_dense<Precision::bfloat16>({pairs, left.rows, divide_up(left.columns, 2), kPairs, 1},
                                 {corner.row, corner.depth / 2, corner.lookahead}, products);
}

/// The entries of a block of the left operand that are not zero, row by row.
class Nonzeros {
 public:
  /// False if there are too many for the sparse kernel to pay.
  bool collect(const Operand& left) {
    const size_t words = divide_up(left.columns, kWordBits);
    size_t count = 0;
    for (size_t word = 0; word < words; ++word) {
      const Operand part = block_of(left, 0, left.rows, word * kWordBits, kWordBits);
      left.column_step == 1 ? mark_rows(part, marks_[word]) : mark_columns(part, marks_[word]);
      for (size_t row = 0; row < left.rows; ++row) count += std::popcount(marks_[word][row]);
    }
    if (100 * count > kMostNonzeroPercent * left.rows * left.columns) return false;
    list(left, words);
    return true;
  }

  void add(size_t rows, Corner corner, const Product& product) const {
    const size_t strip_floats = product.right.strip_floats();
    for (size_t column = 0; column < product.sum.columns; column += kSparseColumns) {
      const float* right = corner.right(product.right, column);
      for (size_t row = 0; row < rows; ++row) {
        if (starts_[row] == starts_[row + 1]) continue;
        corner.fetch(kSparseFetchedLines);
        on_block<1, kSparseColumns>(product.sum, corner.row + row, 1, column,
                                    [&](float* sums, size_t /*stride*/)
                                        HWY_ATTR { kernel(row, right, strip_floats, sums); });
      }
    }
  }

 private:
  static void mark_rows(const Operand& part, std::uint32_t* marks) {
    for (size_t row = 0; row < part.rows; ++row) {
      std::uint64_t bits = 0;
      for (size_t column = 0; column < part.columns; column += kLanes) {
        const Vector values = load(&part.at(row, column), part.columns - column);
        bits |= hn::BitsFromMask(kFloats, hn::Not(hn::Eq(values, hn::Zero(kFloats)))) << column;
      }
      marks[row] = static_cast<std::uint32_t>(bits);
    }
  }

  /// For a transpose, whose columns are contiguous.
  static void mark_columns(const Operand& part, std::uint32_t* marks) {
    const hn::RebindToUnsigned<Floats> words;
    for (size_t row = 0; row < part.rows; row += kLanes) {
      auto zeros = hn::Set(words, ~0U);
      for (size_t column = part.columns; column-- > 0;) {
        const Vector values = load(&part.at(row, column), part.rows - row);
        const auto zero = hn::RebindMask(words, hn::Eq(values, hn::Zero(kFloats)));
        zeros = hn::Sub(hn::Add(zeros, zeros), hn::VecFromMask(words, zero));
      }
      hn::StoreU(hn::Not(zeros), words, marks + row);
    }
  }

  static HWY_INLINE Vector load(const float* from, size_t left) {
    return left >= kLanes ? hn::LoadU(kFloats, from) : hn::LoadN(kFloats, from, left);
  }

  void list(const Operand& left, size_t words) {
    size_t count = 0;
    const size_t step = left.column_step;
    for (size_t row = 0; row < left.rows; ++row) {
      starts_[row] = static_cast<std::uint32_t>(count);
      const float* values = &left.at(row, 0);
      for (size_t word = 0; word < words; ++word) {
        for (std::uint32_t bits = marks_[word][row]; bits != 0; bits &= bits - 1, ++count) {
          const size_t column = word * kWordBits + std::countr_zero(bits);
          offsets_[count] = static_cast<std::uint16_t>(column * Panels::kStrip);
          values_[count] = values[column * step];
        }
      }
    }
    starts_[left.rows] = static_cast<std::uint32_t>(count);
  }

  HWY_INLINE void kernel(size_t row, const float* right, size_t strip_floats, float* sums) const {
    Vector sum[kSparseVectors];
    HWY_UNROLL(8)
    for (size_t v = 0; v < kSparseVectors; ++v) sum[v] = hn::LoadU(kFloats, sums + v * kLanes);
    const size_t end = starts_[row + 1];
    for (size_t entry = starts_[row]; entry < end; ++entry) {
      const Vector value = hn::Set(kFloats, values_[entry]);
      const float* factors = right + offsets_[entry];
      HWY_UNROLL(8)
      for (size_t v = 0; v < kSparseVectors; ++v) {
        const Vector factor = hn::Load(kFloats, factors + panel_offset(v * kLanes, strip_floats));
        sum[v] = hn::MulAdd(value, factor, sum[v]);
      }
    }
    HWY_UNROLL(8)
    for (size_t v = 0; v < kSparseVectors; ++v) hn::StoreU(sum[v], kFloats, sums + v * kLanes);
  }

  std::uint32_t marks_[kSparseDepth / kWordBits][kSparseRows];
  std::uint32_t starts_[kSparseRows + 1];
  std::uint16_t offsets_[kMostNonzeros];  ///< Of an entry's row within a strip.
  float values_[kMostNonzeros];
};

void add_maybe_sparse(const Operand& left, Corner corner, std::span<const Product> products) {
  Nonzeros nonzeros;
  if (!nonzeros.collect(left)) return add_dense<Precision::float32>(left, corner, products);
  for (const Product& product : products) nonzeros.add(left.rows, corner, product);
}

}  // namespace

void pack(const Operand& operand, const Panels& panels) {
  const bool paired = panels.precision == Precision::bfloat16;
  const auto value = [&](size_t row, size_t column) HWY_ATTR {
    return row < operand.rows && column < operand.columns ? operand.at(row, column) : 0.0F;
  };
  const size_t padded = round_up(operand.columns, Panels::kBlock);
  for (size_t row = 0; row < divide_up(operand.rows, paired ? 2 : 1); ++row) {
    float* line = panels.data + row * Panels::kStrip;
    size_t column = 0;
    for (; !paired && operand.column_step == 1 && column + kLanes <= operand.columns;
         column += kLanes) {
      hn::Store(hn::LoadU(kFloats, &operand.at(row, column)), kFloats,
                line + panel_offset(column, panels.strip_floats()));
    }
    for (; column < padded; ++column) {
      line[panel_offset(column, panels.strip_floats())] =
          paired ? bfloat16_pair(value(2 * row, column), value(2 * row + 1, column))
                 : value(row, column);
    }
  }
}

void add_products(const Operand& left, std::span<const Product> products, Zeros zeros,
                  Lookahead* lookahead) {
  const auto in_blocks = [&](size_t rows, size_t depth, auto* add) HWY_ATTR {
    for (size_t column = 0; column < left.columns; column += depth) {
      for (size_t row = 0; row < left.rows; row += rows) {
        add(block_of(left, row, rows, column, depth), Corner{row, column, lookahead}, products);
      }
    }
  };
  if (products.empty()) return;
  if (products[0].right.precision == Precision::bfloat16) {
    in_blocks(kTileRows, kDenseDepth, add_bfloat16);
  } else if (zeros == Zeros::maybe_many) {
    in_blocks(kSparseRows, kSparseDepth, add_maybe_sparse);
  } else {
    in_blocks(kTileRows, kDenseDepth, add_dense<Precision::float32>);
  }
}

}  // namespace ginex::model::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ginex::model {

HWY_EXPORT(pack);
HWY_EXPORT(add_products);

void pack(const Operand& operand, const Panels& panels) {
  HWY_DYNAMIC_DISPATCH(pack)(operand, panels);
}

void add_products(const Operand& left, std::span<const Product> products, Zeros zeros,
                  Lookahead* lookahead) {
  HWY_DYNAMIC_DISPATCH(add_products)(left, products, zeros, lookahead);
}

}  // namespace ginex::model
#endif
