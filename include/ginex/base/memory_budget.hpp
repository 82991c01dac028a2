#pragma once

#include <string>
#include <vector>

#include "ginex/base/types.hpp"

namespace ginex {

struct MemoryNeed {
  std::string what;  ///< As a message would name it: "the graph's offsets".
  Bytes bytes = 0;
};

using MemoryNeeds = std::vector<MemoryNeed>;

Bytes total_bytes(const MemoryNeeds& needs);

/// What is left of the one limit on the process's peak resident memory.
///
/// A value: a part receives what its caller has not set aside, and divides that in turn.
class MemoryBudget {
 public:
  /// `setting` is how the user changes the limit, "--memory" or "memory". What the program and its
  /// libraries occupy is set aside at once.
  MemoryBudget(Bytes limit, std::string setting);

  Bytes limit() const { return limit_; }
  Bytes free() const;

  /// Everything set aside so far.
  const MemoryNeeds& needs() const { return needs_; }

  /// The budget with `needs` set aside. If they do not fit, throws a UsageError that lists the
  /// largest needs and names a limit that would do, so pass all that is known in one call.
  [[nodiscard]] MemoryBudget without(const MemoryNeeds& needs) const;

  /// Throws that error for a caller that has worked out by itself which limit would do.
  [[noreturn]] void refuse(const MemoryNeeds& needs, Bytes sufficient_limit) const;

 private:
  Bytes limit_;
  std::string setting_;
  MemoryNeeds needs_;
};

}  // namespace ginex
