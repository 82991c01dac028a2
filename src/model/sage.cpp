#include "layer.hpp"

namespace ginex::model {

/// GraphSAGE (Hamilton, Ying and Leskovec, 2017), as PyG's SAGEConv.
Layer sage_layer(const LayerRequest& request) {
  const Linear neighbors =
      declare_linear(request.parameters, request.prefix + "lin_l", request.inputs, request.outputs);
  const Parameter own =
      request.parameters.declare(request.prefix + "lin_r.weight", {request.outputs, request.inputs},
                                 Initial::by_fan_in(request.inputs));
  return {.convolution = {.aggregation = Aggregation::mean,
                          .weight = neighbors.weight,
                          .own_weight = own,
                          .bias = neighbors.bias,
                          .finish = request.finish}};
}

}  // namespace ginex::model
