#pragma once

#include "ginex/loader/loader_options.hpp"

namespace ginex {

/// A memory limit that covers what the request's budget has set aside, and a loader for the largest
/// batches that its fan-outs allow.
Bytes ample_limit(const LoadRequest& request);

}  // namespace ginex
