#pragma once

#include <functional>

#include "cpu/matrix.hpp"

namespace ginex {

/// Sets `sum` to `left * right` with oneDNN, for operands of the shapes that it was prepared for.
using OnednnProduct = std::function<void(const float* left, const float* right, float* sum)>;

/// With `constant_right`, that operand is packed once, here. Empty in a build without oneDNN.
OnednnProduct prepare_onednn_product(const model::Operand& left, const model::Operand& right,
                                     bool constant_right);

}  // namespace ginex
