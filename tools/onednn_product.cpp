#include "onednn_product.hpp"

#include <dnnl.hpp>

namespace ginex {
namespace {

using dnnl::memory;

memory::dims pair_of(std::size_t first, std::size_t second) {
  return {static_cast<memory::dim>(first), static_cast<memory::dim>(second)};
}

memory::desc layout_of(const model::Operand& operand) {
  return {pair_of(operand.rows, operand.columns), memory::data_type::f32,
          pair_of(operand.row_step, operand.column_step)};
}

}  // namespace

OnednnProduct prepare_onednn_product(const model::Operand& left, const model::Operand& right,
                                     bool constant_right) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const memory::desc free_layout(pair_of(right.rows, right.columns), memory::data_type::f32,
                                 memory::format_tag::any);
  const dnnl::matmul::primitive_desc plan(
      engine, layout_of(left), constant_right ? free_layout : layout_of(right),
      layout_of({nullptr, left.rows, right.columns, right.columns, 1}));

  memory given(layout_of(right), engine, const_cast<float*>(right.data));
  memory weights(plan.weights_desc(), engine);
  dnnl::reorder(given, weights).execute(stream, given, weights);
  return [=, product = dnnl::matmul(plan), source = memory(plan.src_desc(), engine),
          result = memory(plan.dst_desc(), engine)](const float* left_data, const float* right_data,
                                                    float* sum) mutable {
    source.set_data_handle(const_cast<float*>(left_data));
    if (!constant_right) weights.set_data_handle(const_cast<float*>(right_data));
    result.set_data_handle(sum);
    product.execute(stream,
                    {{DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, result}});
    stream.wait();
  };
}

}  // namespace ginex
