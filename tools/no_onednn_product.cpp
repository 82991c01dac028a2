#include "onednn_product.hpp"

namespace ginex {

OnednnProduct prepare_onednn_product(const model::Operand& /*left*/,
                                     const model::Operand& /*right*/, bool /*constant_right*/) {
  return {};
}

}  // namespace ginex
