#pragma once

#include <algorithm>
#include <cstdint>

#include "ginex/base/random.hpp"
#include "ginex/sample/schedule.hpp"

namespace ginex::model {

/// Which entries one layer drops from one batch. A draw follows from a row's key and a column, in
/// 32-bit arithmetic, so that any vector width and any device make the same one.
class Dropout {
 public:
  static constexpr std::uint32_t kColumnStep = 0x9e3779b9U;
  static constexpr std::uint32_t kFirstMultiplier = 0x7feb352dU;
  static constexpr std::uint32_t kSecondMultiplier = 0x846ca68bU;

  /// Drops nothing.
  Dropout() = default;

  Dropout(float rate, std::uint64_t seed, const BatchDescriptor& batch, std::uint32_t layer)
      : key_(RandomKey(seed)
                 .with("dropout")
                 .with(batch.epoch)
                 .with(batch.part)
                 .with(batch.index)
                 .with(layer)),
        threshold_(static_cast<std::uint32_t>(std::min(rate * 0x1p31, 0x1p31 - 1))),
        scale_(rate < 1 ? 1 / (1 - rate) : 0) {}

  bool drops() const { return threshold_ != 0; }

  /// What the kept entries are multiplied by.
  float scale() const { return scale_; }

  /// An entry is kept if its 31-bit draw is at least this.
  std::uint32_t threshold() const { return threshold_; }

  /// Nodes are given by `Graph::key_of`. An edge's columns are its heads.
  std::uint64_t node_key(Row node) const { return key_.with(node).bits(); }
  std::uint64_t edge_key(Row source, Row target) const {
    return key_.with(target).with(source).bits();
  }

  /// 0 or `scale()`.
  float factor(std::uint64_t key, std::uint32_t column) const {
    std::uint32_t bits = static_cast<std::uint32_t>(key) + column * kColumnStep;
    bits = (bits ^ (bits >> 16U)) * kFirstMultiplier + static_cast<std::uint32_t>(key >> 32U);
    bits = (bits ^ (bits >> 15U)) * kSecondMultiplier;
    return (bits >> 1U) >= threshold_ ? scale_ : 0;
  }

 private:
  RandomKey key_{0};
  std::uint32_t threshold_ = 0;
  float scale_ = 1;
};

}  // namespace ginex::model
