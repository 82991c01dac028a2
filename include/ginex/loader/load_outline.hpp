#pragma once

#include "ginex/loader/loader_options.hpp"

namespace ginex {

/// Everything that decides how much memory a loader needs. Unlike a request it needs no graph and
/// no model, so a budget can be judged before anything large is made. The dataset must outlive it.
struct LoadOutline {
  const Dataset& dataset;
  std::uint64_t trained = 0;  ///< Seeds in the largest training batch.
  std::uint64_t scored = 0;   ///< Seeds in the largest scored batch.
  unsigned threads = 1;
  LoaderOptions options;
  FeatureInfo format;     ///< Of the table's rows.
  Slot device_slots = 0;  ///< Of its planned device tier.
  Demand demand;
  StepNeeds step;
  MemoryBudget budget;
  bool scratch_takes_memory = files_take_memory(options.scratch);
};

LoadOutline outline_of(const LoadRequest& request);

/// A memory limit from which on no batch is refused. It covers what the budget has set aside, any
/// training batch that the fan-outs and the graph's degrees allow, and any one scored node. Reads
/// the graph's offsets, a piece at a time.
Bytes ample_limit(const LoadOutline& outline);

}  // namespace ginex
