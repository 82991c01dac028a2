#pragma once

#include "ginex/gather/learned_feed.hpp"
#include "ginex/loader/batch.hpp"
#include "ginex/sample/trace.hpp"
#include "memory/memory_plan.hpp"

namespace ginex {

/// Joins a request's learned rows to its loader.
class LearnedSupply {
 public:
  /// The request has learned rows, and must outlive it.
  explicit LearnedSupply(const LoadRequest& request) : request_(request), feed_(*request.learned) {}

  // For the sampling thread: see the feed's calls of these names.
  void prefetch(std::span<const TracedBatch> batches);
  void close() { feed_.close(); }

  /// Sizes the cache for batches like these. Returns the plan for the memory that it leaves.
  MemoryPlan take_memory(const MemoryPlan& memory, std::span<const TracedBatch> batches);

  /// Gives the next batch its learned rows.
  void supply(Batch& batch);

 private:
  const LoadRequest& request_;
  LearnedFeed feed_;
};

}  // namespace ginex
