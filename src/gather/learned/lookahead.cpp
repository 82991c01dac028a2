#include "lookahead.hpp"

#include <algorithm>
#include <stdexcept>

namespace ginex {

void Lookahead::prefetch(std::vector<ComingBatch> batches) {
  if (batches.size() > std::numeric_limits<Index>::max()) {
    throw std::logic_error("a superbatch is too long for the learned rows");
  }
  if (!batches.empty()) upcoming_.push(std::move(batches));
}

bool Lookahead::take_upcoming() {
  std::optional<std::vector<ComingBatch>> batches = upcoming_.pop();
  if (!batches) return false;
  stretches_.push_back({.first = end_, .batches = std::move(*batches)});
  end_ = stretches_.back().end();
  return true;
}

const ComingBatch* Lookahead::batch_at(Moment moment) {
  if (moment == end_ && !take_upcoming()) return nullptr;
  const Stretch& stretch = *std::ranges::upper_bound(stretches_, moment, {}, &Stretch::end);
  return &stretch.batches[moment - stretch.first];
}

void Lookahead::move_to(Moment now) {
  while (!stretches_.empty() && stretches_.front().end() <= now) stretches_.pop_front();
}

bool Lookahead::look_from(Moment now, LearnedCosts& costs) {
  Stretch& current = stretches_.front();
  if (!current.uses) trace_uses(current, costs);
  const bool past_middle = now - current.first >= current.batches.size() / 2;
  if (!past_middle || batch_at(current.end()) == nullptr || stretches_[1].uses) return false;
  trace_uses(stretches_[1], costs);
  return true;
}

// Going backwards, a node's first use so far is its next use.
void Lookahead::trace_uses(Stretch& stretch, LearnedCosts& costs) {
  std::ranges::fill(first_uses_.room_for(nodes_), Index{0});
  File file = File::scratch(scratch_);
  stretch.offsets.resize(stretch.batches.size());
  Bytes offset = 0;
  std::vector<Index> uses;
  for (std::size_t batch = stretch.batches.size(); batch > 0; --batch) {
    const Mapped<std::span<const Row>> nodes = stretch.batches[batch - 1]();
    uses.resize(nodes.view.size());
    std::ranges::transform(nodes.view, uses.begin(), [&](Row node) {
      return std::exchange(first_uses_[node], static_cast<Index>(batch));
    });
    file.write(offset, std::as_bytes(std::span(uses)));
    stretch.offsets[batch - 1] = offset;
    offset += uses.size() * sizeof(Index);
  }
  costs.bytes_written += offset;
  stretch.uses = std::move(file);
  last_in_view_ = stretch.first;
}

std::vector<Moment> Lookahead::next_uses(Moment now, std::span<const Row> nodes) const {
  const Stretch& current = stretches_.front();
  std::vector<Index> within(nodes.size());
  current.uses.value().read(current.offsets[now - current.first],
                            std::as_writable_bytes(std::span(within)));
  const bool sees_next = last_in_view_ > current.first;
  std::vector<Moment> uses(nodes.size());
  std::ranges::transform(nodes, within, uses.begin(), [&](Row node, Index index) {
    if (index != 0) return current.first + index - 1;
    const Moment later = sees_next ? first_use(node) : 0;
    return later != 0 ? later : kNoKnownUse + now;
  });
  return uses;
}

}  // namespace ginex
