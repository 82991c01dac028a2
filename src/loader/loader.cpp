#include "ginex/loader/loader.hpp"

#include <utility>

#include "feeds/learned_supply.hpp"
#include "feeds/table_feed.hpp"

namespace ginex {

/// One thread samples all the while. The table's feed has memory for the largest batch so far. When
/// a larger one comes, the feed runs dry and its memory is planned anew.
class Loader::State {
 public:
  State(LoadRequest request, std::uint64_t first)
      : request_(with_possible_strategy(fitted_to_device(std::move(request)))),
        learned_(request_.learned != nullptr ? std::make_unique<LearnedSupply>(request_) : nullptr),
        memory_(plan_memory(request_)),
        superbatches_(request_, memory_),
        feature_memory_(memory_),
        features_(request_, feature_memory_) {
    sampling_.start([this, first] { sample_all(first); });
  }

  ~State() {
    // The feed's first stage may be waiting for a superbatch.
    sampled_.fail(std::make_exception_ptr(Cancelled()));
    request_.step.release();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  Batch* next() {
    while (true) {
      if (Batch* batch = features_.next()) {
        if (learned_) learned_->supply(*batch);
        return marked(batch);
      }
      if (!held_back_) held_back_ = sampled_.pop();
      if (!held_back_ && refusal_) throw MemoryRefusal(*refusal_);
      if (!held_back_) return nullptr;
      request_.step.release();
      if (learned_) {
        const MemoryPlan left = learned_->take_memory(memory_, held_back_->batches);
        feature_memory_.outline.step = left.outline.step;
        feature_memory_.rest = left.rest;
      }
      features_.start(held_back_->batches, [this] { return next_superbatch(); });
    }
  }

  const LoaderChoices& choices() const { return features_.choices(); }

 private:
  /// A refusal waits until the batches before it have been delivered, unless it is known before the
  /// first: a run that is refused at its start should leave nothing behind.
  void sample_all(std::uint64_t first) {
    ScheduleCursor cursor{.position = first};
    for (bool is_first = true; !refusal_ && cursor.position < request_.schedule.size();
         is_first = false) {
      sampled_.wait_for_room();
      Superbatch superbatch = superbatches_.next(
          cursor, memory_.superbatch_end(first, cursor.position, request_.schedule.size()));
      refusal_ = superbatch.refusal;
      if (refusal_ && (is_first || superbatch.batches.empty())) break;
      if (learned_) learned_->prefetch(superbatch.batches);
      sampled_.push(std::move(superbatch));
    }
    if (learned_) learned_->close();
    sampled_.finish();
  }

  /// Sets `ends_batch`.
  Batch* marked(Batch* batch) {
    const SampledBatch& sample = batch->sample;
    if (sample.descriptor.purpose == Purpose::train) return batch;
    if (seeds_due_ == 0) seeds_due_ = request_.schedule.seeds(sample.descriptor).nodes.size();
    seeds_due_ -= sample.seeds().size();
    batch->ends_batch = seeds_due_ == 0;
    return batch;
  }

  std::optional<Superbatch> next_superbatch() {
    if (!held_back_) held_back_ = sampled_.pop();
    if (held_back_ && !features_.has_room_for(held_back_->batches)) return std::nullopt;
    return std::exchange(held_back_, std::nullopt);
  }

  LoadRequest request_;
  std::unique_ptr<LearnedSupply> learned_;
  MemoryPlan memory_;
  Superbatches superbatches_;
  BoundedQueue<Superbatch> sampled_{1};

  /// Only the sampling thread touches it until it has finished the queue.
  std::optional<MemoryRefusal> refusal_;
  ThreadGroup sampling_{[this](const std::exception_ptr& failure) {
    sampled_.fail(failure);
    if (learned_) learned_->close();
    superbatches_.cancel();
  }};

  /// Sampled, and too large for the feed that was running. Only a running feed touches it.
  std::optional<Superbatch> held_back_;
  std::size_t seeds_due_ = 0;  ///< Of a scored batch that comes in pieces.
  MemoryPlan feature_memory_;  ///< What the cache of learned rows leaves.
  TableFeed features_;
};

Loader::Loader(LoadRequest request, std::uint64_t first)
    : state_(std::make_unique<State>(std::move(request), first)) {}

Loader::~Loader() = default;

Batch* Loader::next() { return state_->next(); }

LoaderChoices Loader::choices() const { return state_->choices(); }

}  // namespace ginex
