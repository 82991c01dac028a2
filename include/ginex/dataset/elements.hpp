#pragma once

#include <cstddef>
#include <span>

#include "ginex/base/choices.hpp"
#include "ginex/storage/npy.hpp"

namespace ginex {

/// How a `.npy` header names the type. NumPy has no bfloat16, so that is stored as uint16.
NpyType npy_type_of(ElementType type);

/// The least magnitude that rounds to infinity in `type`.
float overflow_threshold(ElementType type);

/// Rounds to nearest, ties to even. `stored` has room for as many elements as there are values.
void narrow(std::span<const float> values, ElementType type, std::span<std::byte> stored);

/// Exact. `stored` holds as many elements as `values` has room for.
void widen(std::span<const std::byte> stored, ElementType type, std::span<float> values);

}  // namespace ginex
