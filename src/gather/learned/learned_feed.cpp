#include "ginex/gather/learned_feed.hpp"

#include <future>
#include <stdexcept>

#include "ginex/base/stopwatch.hpp"
#include "lookahead.hpp"
#include "row_store.hpp"

namespace ginex {

class LearnedFeed::State {
 public:
  explicit State(RowStore& store)
      : store_(store), lookahead_(store.options().layout.nodes(), store.options().scratch) {}

  ~State() {
    lookahead_.close();
    if (background_.valid()) background_.wait();
    store_.rest();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  Lookahead& lookahead() { return lookahead_; }

  void resize(Row capacity) {
    if (capacity == store_.capacity()) return;
    catch_up();
    coming_.is_fetched = false;
    costs_.rows_needed = 0;
    store_.resize(capacity, now_, costs_);
  }

  LearnedBatch next(Use use) {
    catch_up();
    if (!coming_.is_fetched && !fetch_coming()) {
      if (lookahead_.batch_at(now_ + 1) == nullptr) {
        throw std::logic_error("the learned rows were not told to prefetch a batch");
      }
      resize(store_.rows_among(coming_.nodes.view));
      fetch_coming();
    }
    std::swap(current_, coming_);
    coming_.is_fetched = false;
    lookahead_.move_to(++now_);
    if (use == Use::update) store_.mark_changed(current_.nodes.view);
    const LearnedBatch batch{.rows = current_.addresses, .costs = std::exchange(costs_, {})};
    background_ = std::async(std::launch::async, [this] { work_ahead(); });
    return batch;
  }

 private:
  struct Fetched {
    Mapped<std::span<const Row>> nodes;
    Buffer<float*> buffer;
    std::span<float*> addresses;
    bool is_fetched = false;
  };

  void catch_up() {
    if (background_.valid()) background_.get();
  }

  bool fetch_coming() {
    const ComingBatch* batch = lookahead_.batch_at(now_ + 1);
    if (batch == nullptr) return false;
    const Stopwatch watch;
    coming_.nodes = {};
    coming_.nodes = (*batch)();
    coming_.addresses = coming_.buffer.room_for(coming_.nodes.view.size());
    coming_.is_fetched = store_.fetch(coming_.nodes.view, now_ + 1, coming_.addresses, costs_);
    costs_.seconds += watch.seconds();
    return coming_.is_fetched;
  }

  /// Runs during the model's step. The current batch's rows cannot be evicted until they are given
  /// their next uses, so that comes last. If the cache cannot hold both batches, `next` fetches.
  void work_ahead() {
    if (store_.holds_all()) {
      fetch_coming();
      return;
    }
    if (lookahead_.look_from(now_, costs_)) {
      store_.look_for_uses([&](Row node) { return lookahead_.first_use(node); });
    }
    fetch_coming();
    store_.set_next_uses(current_.nodes.view, lookahead_.next_uses(now_, current_.nodes.view));
  }

  RowStore& store_;
  Lookahead lookahead_;
  Moment now_ = 0;  ///< The batch that the model has.
  Fetched current_;
  Fetched coming_;
  LearnedCosts costs_;  ///< Since the last batch was handed over.
  std::future<void> background_;
};

LearnedFeed::LearnedFeed(LearnedRows& rows) : state_(std::make_unique<State>(*rows.store_)) {}
LearnedFeed::~LearnedFeed() = default;

void LearnedFeed::prefetch(std::vector<ComingBatch> batches) {
  state_->lookahead().prefetch(std::move(batches));
}

void LearnedFeed::close() { state_->lookahead().close(); }
void LearnedFeed::resize(Row capacity) { state_->resize(capacity); }
LearnedBatch LearnedFeed::next(Use use) { return state_->next(use); }

}  // namespace ginex
