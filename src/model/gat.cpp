#include "layer.hpp"

namespace ginex::model {

/// GAT (Veličković and others, 2018), as PyG's GATConv.
Layer gat_layer(const LayerRequest& request) {
  const auto matrix = [&](const std::string& name, std::size_t rows) {
    return request.parameters.declare(request.prefix + name, {rows, request.inputs},
                                      Initial::glorot(request.inputs, rows));
  };
  const std::size_t heads = request.options.heads;
  const std::size_t head_width = request.gives_outputs ? request.outputs : request.outputs / heads;
  const auto scorer = [&](const std::string& name) {
    return request.parameters.declare(request.prefix + name, {1, heads, head_width},
                                      Initial::glorot(heads, head_width));
  };

  Convolution convolution{.aggregation = Aggregation::attention,
                          .weight = matrix("lin.weight", heads * head_width),
                          .bias = request.parameters.declare(
                              request.prefix + "bias", {request.outputs}, Initial::constant(0)),
                          .attention = {.source = scorer("att_src"),
                                        .target = scorer("att_dst"),
                                        .average = request.gives_outputs},
                          .finish = request.finish};
  if (request.options.residual) convolution.own_weight = matrix("res.weight", request.outputs);
  return {.convolution = convolution};
}

}  // namespace ginex::model
