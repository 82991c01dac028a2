#pragma once

#include <cstdint>

#include "ginex/loader/loader_options.hpp"

namespace ginex {

/// What is settled before any batch has been sampled.
struct Division {
  std::uint32_t superbatch_size = 0;
  Bytes sampler_bytes = 0;
  Bytes neighbor_cache_bytes = 0;

  /// For the features and the model's step.
  MemoryBudget rest;
};

Division divide_memory(const LoadRequest& request);

/// How many files of a trace are written side by side.
std::size_t most_trace_files(const LoadRequest& request);

/// Throws the UsageError that names a limit under which `rest` would have room for `needs`.
[[noreturn]] void refuse_rest(const LoadRequest& request, const MemoryNeeds& needs);

/// Likewise, for a batch that the sampler needs `bytes` for.
[[noreturn]] void refuse_sampler(const LoadRequest& request, Bytes bytes);

}  // namespace ginex
