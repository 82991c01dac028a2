#include "hop.hpp"

#include <ATen/ops/_embedding_bag.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/searchsorted.h>

#include <algorithm>
#include <vector>

namespace ginex::model {
namespace {

/// For each place, the list that holds it.
at::Tensor lists_of(const at::Tensor& offsets, const at::Tensor& places) {
  return at::searchsorted(offsets, places, /*out_int32=*/false, /*right=*/true).sub_(1);
}

std::size_t list_of(std::span<const std::uint32_t> offsets, std::size_t place) {
  return std::ranges::upper_bound(offsets, place) - offsets.begin() - 1;
}

}  // namespace

Hop::Hop(const SampledBatch& batch, std::uint32_t layer, const Graph& graph, Uploader& uploader)
    : batch_(batch),
      block_(layer == 0 ? nullptr : &batch.blocks[layer - 1]),
      graph_(graph),
      uploader_(uploader),
      target_count_(layer == 0 ? std::ssize(batch.nodes) : block_->target_count()) {
  if (block_ != nullptr) {
    drawn_ = uploader.send(block_->sources);
    offsets_ = uploader.send(block_->offsets);
    return;
  }
  // As signed numbers, the uses marked `kOwnRow` come first.
  const auto [uses, order] =
      uploader.send(batch.input.uses).to(at::kInt).sort(/*stable=*/true, 0, false);
  order_ = order;
  const at::Tensor sources = lists_of(uploader.send(batch.input.offsets), order);
  own_ = sources.slice(0, 0, target_count_);
  drawn_ = sources.slice(0, target_count_);
  offsets_ =
      at::searchsorted(uses.slice(0, target_count_), at::arange(target_count_ + 1, uses.options()));
}

at::Tensor Hop::sources() const {
  return at::cat({own_.defined() ? own_ : at::arange(target_count_, drawn_.options()), drawn_});
}

at::Tensor Hop::targets() const {
  return at::cat({at::arange(target_count_, drawn_.options()),
                  lists_of(offsets_, at::arange(drawn_.numel(), drawn_.options()))});
}

at::Tensor Hop::own(const at::Tensor& rows) const {
  return own_.defined() ? rows.index_select(0, own_) : rows.slice(0, 0, target_count_);
}

at::Tensor Hop::sum_drawn(const at::Tensor& rows, const at::Tensor& weights) const {
  if (drawn_.numel() == 0) return rows.new_zeros({target_count_, rows.size(1)});
  const at::Tensor of_drawn =
      weights.defined() ? weights.slice(0, target_count_).contiguous() : weights;
  // Before 2025, `at::embedding_bag` fails where the weights need a gradient and the rows do not.
  return std::get<0>(
      at::_embedding_bag(rows.contiguous(), drawn_, offsets_.slice(0, 0, target_count_),
                         /*scale_grad_by_freq=*/false, kBagSum, /*sparse=*/false, of_drawn));
}

std::uint32_t Hop::drawn(std::size_t target) const {
  if (block_ == nullptr) return batch_.input.drawn[target];
  return block_->offsets[target + 1] - block_->offsets[target];
}

template <class Visit>
void Hop::visit_entries(std::size_t first, std::size_t count, const Visit& visit) const {
  const std::size_t end = first + count;
  if (block_ == nullptr) {
    const InputBlock& input = batch_.input;
    for (std::size_t row = list_of(input.offsets, first); first < end; ++first) {
      if (first == input.offsets[row + 1]) ++row;
      visit(Entry{input.rows[row], input.uses[first] & ~kOwnRow, input.uses[first] >= kOwnRow});
    }
    return;
  }
  const std::size_t owns = block_->target_count();
  for (; first < std::min(end, owns); ++first) {
    visit(Entry{batch_.nodes[first], static_cast<std::uint32_t>(first), true});
  }
  if (first == end) return;
  auto target = static_cast<std::uint32_t>(list_of(block_->offsets, first - owns));
  for (std::size_t edge = first - owns; edge < end - owns; ++edge) {
    while (edge == block_->offsets[target + 1]) ++target;
    visit(Entry{batch_.nodes[block_->sources[edge]], target, false});
  }
}

template <class T, class Value>
at::Tensor Hop::for_each_entry(const Value& value) const {
  const at::Tensor values =
      uploader_.driver().room({target_count_ + drawn_.numel()}, c10::CppTypeToScalarType<T>::value);
  uploader_.send(values, [&](std::size_t first, std::size_t count, std::byte* into) {
    auto* next = reinterpret_cast<T*>(into);
    visit_entries(first, count, [&](const Entry& entry) { *next++ = value(entry); });
  });
  return order_.defined() ? values.index_select(0, order_) : values;
}

at::Tensor Hop::weights(const Summation& summation) const {
  return for_each_entry<float>([&](const Entry& entry) {
    return entry.own ? summation.own(entry.source, drawn(entry.target))
                     : summation.edge(entry.source, batch_.nodes[entry.target]);
  });
}

at::Tensor Hop::dropout_keys(const Dropout& dropout) const {
  return for_each_entry<std::int64_t>([&](const Entry& entry) {
    const Row target = batch_.nodes[entry.target];
    return static_cast<std::int64_t>(
        dropout.edge_key(graph_.key_of(entry.source), graph_.key_of(target)));
  });
}

at::Tensor Hop::scales(const Summation& summation) const {
  std::vector<float> scales(target_count_);
  for (std::size_t target = 0; target < scales.size(); ++target) {
    scales[target] = summation.scale(batch_.nodes[target], drawn(target));
  }
  return uploader_.send(scales).unsqueeze(1);
}

}  // namespace ginex::model
