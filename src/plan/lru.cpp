#include "ginex/plan/cache_policy.hpp"

namespace ginex {
namespace {

/// Evicts the least recently used rows. All of a batch's rows count as used at once, so a miss
/// never displaces one of the same batch's hits.
class LruPolicy final : public CachePolicy {
 public:
  explicit LruPolicy(const Residency& cache)
      : cache_(cache), anchor_(cache.capacity()), links_(std::size_t{anchor_} + 1) {
    links_[anchor_] = {.older = anchor_, .newer = anchor_};
  }

  Bytes look_ahead(const Accesses& /*accesses*/, RowSet& /*fill*/) override { return 0; }

  void decide(const BatchAccess& batch, Decision& decision) override {
    const Slot room = cache_.capacity() - renew_hits(batch.slots);
    for (std::uint32_t at = 0; at < batch.slots.size() && decision.admitted.size() < room; ++at) {
      if (batch.slots[at] == kMiss) decision.admitted.push_back(at);
    }
    while (listed_ + decision.admitted.size() > cache_.capacity()) {
      decision.evicted.push_back(links_[anchor_].newer);
      remove(decision.evicted.back());
    }
  }

  void placed(std::span<const std::uint32_t> /*admitted*/, std::span<const Slot> slots) override {
    for (const Slot slot : slots) append(slot);
  }

  void follow(std::span<const Row> /*rows*/, const Changeset& changeset) override {
    renew_hits(changeset.slots);
    for (const Admissions& admissions : {changeset.prompt, changeset.late}) {
      for (const Slot slot : admissions.slots) {
        if (slot < listed_) remove(slot);
        append(slot);
      }
    }
  }

 private:
  /// A ring through the anchor, whose newer neighbour is the oldest slot.
  struct Link {
    Slot older = 0;
    Slot newer = 0;
  };

  /// Returns their number.
  Slot renew_hits(std::span<const Slot> slots) {
    Slot hits = 0;
    for (const Slot slot : slots) {
      if (!is_hit(slot)) continue;
      remove(slot);
      append(slot);
      ++hits;
    }
    return hits;
  }

  void append(Slot slot) {
    links_[slot] = {.older = links_[anchor_].older, .newer = anchor_};
    links_[links_[slot].older].newer = links_[anchor_].older = slot;
    ++listed_;
  }

  void remove(Slot slot) {
    links_[links_[slot].older].newer = links_[slot].newer;
    links_[links_[slot].newer].older = links_[slot].older;
    --listed_;
  }

  const Residency& cache_;
  Slot anchor_;
  Buffer<Link> links_;
  Slot listed_ = 0;
};

}  // namespace

std::unique_ptr<CachePolicy> make_lru_policy(const Residency& cache) {
  return std::make_unique<LruPolicy>(cache);
}

Bytes lru_memory(Slot capacity) { return 2 * sizeof(Slot) * Bytes{capacity}; }

}  // namespace ginex
