#pragma once

#include "dropout.hpp"
#include "summation.hpp"
#include "uploader.hpp"

namespace ginex::model {

/// The mode in which `embedding_bag` adds its rows up.
inline constexpr std::int64_t kBagSum = 0;

/// One layer's edges on a device. Its entries are each target's own row, in the targets' order, and
/// then the drawn edges by target. No size here depends on what only the device knows, so nothing
/// waits for it.
class Hop {
 public:
  /// What it refers to must outlive it.
  Hop(const SampledBatch& batch, std::uint32_t layer, const Graph& graph, Uploader& uploader);

  std::int64_t target_count() const { return target_count_; }

  /// For each entry, its source's position among the layer's input rows, and its target's.
  at::Tensor sources() const;
  at::Tensor targets() const;

  /// The targets' own rows, out of a row for each source.
  at::Tensor own(const at::Tensor& rows) const;

  /// For each target, the sum over its drawn edges. `weights` has one for each entry, if defined.
  at::Tensor sum_drawn(const at::Tensor& rows, const at::Tensor& weights) const;

  /// Of each entry.
  at::Tensor weights(const Summation& summation) const;
  at::Tensor dropout_keys(const Dropout& dropout) const;

  /// (targets, 1).
  at::Tensor scales(const Summation& summation) const;

 private:
  struct Entry {
    Row source = 0;
    std::uint32_t target = 0;  ///< Its position.
    bool own = false;
  };

  std::uint32_t drawn(std::size_t target) const;

  /// Visits a stretch of the entries in the host's order.
  template <class Visit>
  void visit_entries(std::size_t first, std::size_t count, const Visit& visit) const;

  template <class T, class Value>
  at::Tensor for_each_entry(const Value& value) const;

  const SampledBatch& batch_;
  const Block* block_;  ///< Null for the first layer.
  const Graph& graph_;
  Uploader& uploader_;
  std::int64_t target_count_;
  at::Tensor own_;      ///< The own entries' sources. Undefined where they are the first rows.
  at::Tensor drawn_;    ///< The other entries' sources.
  at::Tensor offsets_;  ///< Into `drawn_`, for each target and one more.
  at::Tensor order_;    ///< Each entry's place in the host's order. Undefined if that is the same.
};

}  // namespace ginex::model
