#pragma once

#include <filesystem>

#include "ginex/base/types.hpp"

namespace ginex {

/// What `memory: auto` stands for: four fifths of the free memory or of the tightest cgroup limit
/// (v1 or v2), whichever is less. `root` holds `proc` and `sys`.
Bytes automatic_memory(const std::filesystem::path& root = "/");

/// What `threads: auto` stands for: the CPUs in the affinity mask, within the cgroup's CPU quota.
unsigned automatic_threads(const std::filesystem::path& root = "/");

/// The most that this process has had resident, mapped files included.
Bytes peak_resident_memory();

/// Makes the heap return large blocks to the system as they are freed, so that resident memory
/// follows what is in use. Call it before any thread starts.
void keep_heap_tight();

}  // namespace ginex
