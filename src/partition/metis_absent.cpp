#include "ginex/base/error.hpp"
#include "methods.hpp"

namespace ginex {
namespace {

[[noreturn]] void throw_absent() {
  throw UsageError(
      "this ginex was built without METIS. Pass --method stream, or build it with -Dmetis=enabled, "
      "as scripts/setup does.");
}

}  // namespace

bool has_metis() { return false; }

Bytes metis_memory(const DatasetInfo& /*info*/) { throw_absent(); }

Assignment assign_with_metis(const Graph& /*graph*/, const AssignmentOptions& /*options*/) {
  throw_absent();
}

}  // namespace ginex
