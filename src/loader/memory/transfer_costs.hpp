#pragma once

#include "ginex/loader/load_outline.hpp"

namespace ginex {

/// What moving data costs, as the number of bytes that a sequential read delivers in that time.
/// The values given here stand where a table is too small to time, or small enough to cache.
struct TransferCosts {
  double random_read = kRandomReadBytes;  ///< For one read, apart from its bytes.
  double written_byte = 2;
  double remote_byte = 8;  ///< A link of 1 Gbit/s beside an SSD that reads 1 GB/s.
  double second = 1e9;
};

/// Times a few tens of megabytes of each kind of transfer that the loader could choose. Each cost
/// is rounded to a power of two, so that two runs on one machine nearly always make the same
/// choices.
TransferCosts measure_transfer_costs(const LoadOutline& outline, const Table& table);

/// The scratch space that packs may take. None on tmpfs, where a window uses the memory better.
Bytes pack_allowance(const LoadOutline& outline);

}  // namespace ginex
