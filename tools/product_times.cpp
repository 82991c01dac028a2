#include "product_times.hpp"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/mm.h>
#include <fmt/format.h>

#include <algorithm>

#include "cpu/products.hpp"
#include "cpu/row_kernels.hpp"
#include "ginex/base/buffer.hpp"
#include "ginex/base/random.hpp"
#include "median_time.hpp"
#include "onednn_product.hpp"

namespace ginex {
namespace {

using namespace model;

Buffer<float> random_floats(std::size_t size, double share_of_zeros) {
  Buffer<float> values(size);
  Random random{RandomKey(size)};
  for (float& value : values) {
    value = random.unit() < share_of_zeros ? 0 : static_cast<float>(random.unit() - 0.5);
  }
  return values;
}

at::Tensor tensor_of(const float* data, const Operand& shape) {
  const auto wide = [](std::size_t size) { return static_cast<std::int64_t>(size); };
  return at::from_blob(const_cast<float*>(data), {wide(shape.rows), wide(shape.columns)},
                       {wide(shape.row_step), wide(shape.column_step)}, at::kFloat);
}

class ProductTimes {
 public:
  ProductTimes(std::size_t width, std::uint32_t repeats)
      : repeats_(repeats),
        width_(width),
        tall_(random_floats(kRows * width_, 0)),
        sparse_(random_floats(kRows * width_, 0.75)),
        square_(random_floats(width_ * width_, 0)),
        sums_(std::max(kLibraryRows, width_) * width_),
        packed_(Panels::floats_needed(std::max(kTileRows, width_), width_)) {}

  /// Returns LibTorch's operations a second.
  double forward() {
    fmt::print("\n{:<40}{:>10}{:>14}\n", "Rows times weights", "GFLOP/s", "of LibTorch");
    const Operand weights = transposed({square_.data(), width_, width_, width_});
    libraries(plain(rows_of(tall_, 0, kLibraryRows)), weights, true);
    for (const Precision precision : {Precision::float32, Precision::bfloat16}) {
      const Panels panels{packed_.data(), width_, width_, precision};
      pack(weights, panels);
      report(precision == Precision::float32 ? "ginex" : "ginex, bfloat16", kSmallTileRows,
             [&](std::size_t first) {
               const Matrix sum = rows_of(sums_, 0, kSmallTileRows);
               Lookahead lookahead;
               lookahead.add(rows_of(tall_, 0, kRows), first + sum.rows, sum.rows);
               clear(sum);
               add_product(plain(rows_of(tall_, first, sum.rows)), {panels, sum}, Zeros::few,
                           &lookahead);
             });
    }
    return floor_;
  }

  void weight_gradient() {
    fmt::print("\n{:<40}{:>10}{:>14}\n", "Weight gradient, 75% zeros", "GFLOP/s", "of LibTorch");
    libraries(transposed(rows_of(sparse_, 0, kLibraryRows)), plain(rows_of(tall_, 0, kLibraryRows)),
              false);
    for (const Zeros zeros : {Zeros::few, Zeros::maybe_many}) {
      report(zeros == Zeros::few ? "ginex, dense" : "ginex, passing over zeros", kTileRows,
             [&](std::size_t first) {
               Lookahead lookahead;
               lookahead.add(rows_of(tall_, 0, kRows), first + kTileRows, kTileRows);
               lookahead.add(rows_of(sparse_, 0, kRows), first + kTileRows, kTileRows);
               const Panels panels{packed_.data(), kTileRows, width_};
               pack(plain(rows_of(tall_, first, kTileRows)), panels);
               add_product(transposed(rows_of(sparse_, first, kTileRows)),
                           {panels, rows_of(sums_, 0, width_)}, zeros, &lookahead);
             });
    }
  }

 private:
  /// Libraries do better with larger tiles than ours.
  static constexpr std::size_t kLibraryRows = 8 * kTileRows;
  static constexpr std::size_t kRows = 40 * kLibraryRows;

  Matrix rows_of(Buffer<float>& values, std::size_t first, std::size_t count) const {
    return {&values[first * width_], count, width_, width_};
  }

  void libraries(const Operand& left, const Operand& right, bool constant_right) {
    const auto right_at = [&](std::size_t first) {
      return right.data + (constant_right ? 0 : first * width_);
    };
    floor_ = 0;
    at::Tensor sum = tensor_of(sums_.data(), plain(rows_of(sums_, 0, left.rows)));
    report("LibTorch", kLibraryRows, [&](std::size_t first) {
      at::mm_out(sum, tensor_of(left.data + first * width_, left),
                 tensor_of(right_at(first), right));
    });
    if (const OnednnProduct product = prepare_onednn_product(left, right, constant_right)) {
      report("oneDNN", kLibraryRows, [&](std::size_t first) {
        product(left.data + first * width_, right_at(first), sums_.data());
      });
    }
  }

  void report(std::string_view name, std::size_t tile,
              const std::function<void(std::size_t)>& work) {
    const Seconds seconds = time_of(repeats_, [&] {
      for (std::size_t first = 0; first < kRows; first += tile) work(first);
    });
    const double rate = static_cast<double>(2 * kRows * width_ * width_) / seconds.cpu;
    if (floor_ == 0) floor_ = rate;
    fmt::print("  {:<38}{:>10.1f}{:>13.2f}x\n", name, rate / 1e9, rate / floor_);
  }

  std::uint32_t repeats_;
  std::size_t width_;
  Buffer<float> tall_;
  Buffer<float> sparse_;
  Buffer<float> square_;
  Buffer<float> sums_;
  Buffer<float> packed_;
  double floor_ = 0;
};

}  // namespace

double time_products(std::size_t width, std::uint32_t repeats) {
  ProductTimes products(width, repeats);
  const double library_rate = products.forward();
  products.weight_gradient();
  return library_rate;
}

}  // namespace ginex
