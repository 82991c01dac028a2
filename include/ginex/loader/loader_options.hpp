#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "ginex/base/choices.hpp"
#include "ginex/base/memory_budget.hpp"
#include "ginex/base/size.hpp"
#include "ginex/base/worker_pool.hpp"
#include "ginex/gather/table.hpp"
#include "ginex/loader/batch.hpp"
#include "ginex/sample/draw.hpp"
#include "ginex/sample/graph.hpp"
#include "ginex/sample/schedule.hpp"

namespace ginex {

class LearnedRows;

/// An empty optional is `auto`. Only the fan-outs and `draws` change what a batch holds.
struct LoaderOptions {
  Fanouts fanouts;
  Fanouts eval_fanouts;  ///< As many as `fanouts`.
  DrawRules draws;
  std::optional<std::uint32_t> superbatch_size;
  CachePolicyKind policy = CachePolicyKind::belady;
  NeighborPolicy neighbor_policy = NeighborPolicy::usage;
  std::optional<CacheSize> feature_size;
  std::optional<CacheSize> neighbor_size;  ///< A share is one of the lists' bytes.
  std::optional<CacheSize> learned_size;
  IoEngine engine = IoEngine::automatic;
  ReadStrategy strategy = ReadStrategy::automatic;
  std::filesystem::path scratch;  ///< Created when first needed.
  std::optional<Bytes> scratch_size;
};

/// Everything that loading a schedule takes. What it refers to must outlive its users.
struct LoadRequest {
  const Graph& graph;
  const Schedule& schedule;
  WorkerPool& pool;
  LoaderOptions options;
  const Table& table;  ///< The features.
  Demand demand;
  StepNeeds step;

  /// With the graph, the schedule and the model's fixed needs already set aside.
  MemoryBudget budget;

  /// Null for none. The budget has their `learned_needs` set aside, and `step` is
  /// `with_learned_rows`.
  LearnedRows* learned = nullptr;
};

}  // namespace ginex
