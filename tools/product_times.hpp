#pragma once

#include <cstddef>
#include <cstdint>

namespace ginex {

/// Prints the speed of products with a tall matrix, which comes from memory, on one thread. Returns
/// LibTorch's operations a second for rows times weights.
double time_products(std::size_t width, std::uint32_t repeats);

}  // namespace ginex
