#include "ginex/plan/residency.hpp"

namespace ginex {

Residency::Residency(Row rows, Slot capacity, const RowSet* held)
    : slot_after_(rows), row_of_(capacity) {
  if (held == nullptr) return;
  for (Row row = held->next(0); row < rows; row = held->next(row + 1)) slot_after_[row] = kHeld + 1;
}

}  // namespace ginex
