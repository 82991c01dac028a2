#include "ginex/plan/residency.hpp"

namespace ginex {

Residency::Residency(Row rows, Slot capacity, const RowSet* skipped)
    : slot_after_(rows), row_of_(capacity) {
  if (skipped == nullptr) return;
  for_each_member(*skipped, [&](Row row) { slot_after_[row] = kSkipped + 1; });
}

}  // namespace ginex
