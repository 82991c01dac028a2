#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

#include "ginex/base/types.hpp"
#include "ginex/storage/row_set.hpp"

namespace ginex {

/// Consecutive rows that lie one after another in memory.
struct RowExtent {
  Row first = 0;
  Row end = 0;
  const std::byte* data = nullptr;
};

/// One stretch of a scan: ascending extents that hold every wanted row from the end of the piece
/// before up to `end()`, and perhaps some that were not wanted. Never empty.
struct RowPiece {
  std::span<const RowExtent> extents;
  Bytes row_bytes = 0;

  Row end() const { return extents.back().end; }
};

/// Finds wanted rows in a piece, asked for in ascending order.
class PieceCursor {
 public:
  explicit PieceCursor(const RowPiece& piece) : left_(piece.extents), row_bytes_(piece.row_bytes) {}

  const std::byte* find(Row row) {
    if (row >= left_.front().end) {
      left_ = {std::ranges::upper_bound(left_, row, {}, &RowExtent::end), left_.end()};
    }
    return left_.front().data + (row - left_.front().first) * row_bytes_;
  }

 private:
  std::span<const RowExtent> left_;
  Bytes row_bytes_;
};

using PieceVisitor = std::function<void(const RowPiece&)>;

/// Delivers any subset of a table's rows in ascending order. One scan at a time.
class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual Row rows() const = 0;
  virtual Bytes row_bytes() const = 0;

  /// Calls `visit` on this thread while later pieces are being fetched. A piece is valid until the
  /// call returns. Returns the bytes that the device delivered.
  virtual Bytes scan(const RowSet& wanted, const PieceVisitor& visit) = 0;
};

}  // namespace ginex
