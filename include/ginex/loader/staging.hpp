#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "ginex/loader/loader.hpp"

// A loader's first two stages, run ahead of time. They go up to the last training batch of `epoch`,
// and leave artifacts in the scratch folder that a loader of the same batches takes over.

namespace ginex {

struct StagedTraces {
  std::vector<std::filesystem::path> folders;  ///< One for each superbatch.
  std::uint64_t batches = 0;
  std::uint64_t rows_needed = 0;  ///< By the training batches.
  BatchShape largest;
};

StagedTraces stage_traces(const LoadRequest& request, std::uint32_t epoch);

/// Rows are counted over the training batches, with the first fill.
struct Inspection {
  StagedTraces traces;
  std::vector<std::filesystem::path> plans;

  /// What each policy would read, with a cache of `cache_rows`.
  std::map<CachePolicyKind, std::uint64_t> rows_read;
  std::uint64_t cache_rows = 0;

  // The run itself. A sweep has no cache, and so no plans.
  LoaderChoices choices;
  std::uint64_t planned_rows_read = 0;
  MemoryNeeds memory;
  Bytes foreseen_read = 0;     ///< Features, with a random read counted as `kRandomReadBytes`.
  Bytes foreseen_written = 0;  ///< Packs.
};

/// Stages traces, if they are not there yet, and plans.
Inspection stage_plans(const LoadRequest& request, std::uint32_t epoch);

}  // namespace ginex
