#pragma once

#include "ginex/gather/learned_rows.hpp"
#include "ginex/loader/loader_options.hpp"

namespace ginex {

// Learned rows take memory in three parts: a fixed need; room for one batch's rows, which is
// planned as part of the model's step; and, unless the config sizes the cache, a share of what is
// left.

/// The index and the buffers, and a cache whose size the options settle.
MemoryNeeds learned_needs(const LearnedLayout& layout, const LoaderOptions& options);

/// The step's memory with what a batch's learned rows take beyond `learned_needs`.
StepNeeds with_learned_rows(StepNeeds step, const LearnedLayout& layout,
                            const LoaderOptions& options);

}  // namespace ginex
