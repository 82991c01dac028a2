#pragma once

#include <optional>

#include "layout.hpp"

namespace ginex {

/// The memory that each layout takes, for one request and shape.
class LayoutSizes {
 public:
  /// The request must outlive it.
  LayoutSizes(const LoadRequest& request, const BatchShape& shape);

  const BatchShape& shape() const { return shape_; }
  Bytes row_bytes() const { return row_bytes_; }

  /// The cache that the user asked for, if they did.
  std::optional<Slot> given_rows() const;

  /// With the least of everything.
  Layout smallest(ReadStrategy strategy) const;

  MemoryNeeds needs(const Layout& layout) const;

 private:
  const LoadRequest& request_;
  BatchShape shape_;
  Row nodes_;
  Bytes row_bytes_;
  Bytes step_bytes_;
};

/// What the smallest layout needs for batches within `shape`.
MemoryNeeds least_feed_needs(const LoadRequest& request, const BatchShape& shape);

}  // namespace ginex
