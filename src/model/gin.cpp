#include "layer.hpp"

namespace ginex::model {

/// GIN (Xu, Hu, Leskovec and Jegelka, 2019), as PyG's GINConv around a two-layer perceptron.
Layer gin_layer(const LayerRequest& request) {
  ParameterList& parameters = request.parameters;
  // PyG saves the extra weight of a node's own row even when, as here, it stays 0.
  parameters.declare(request.prefix + "eps", {1}, Initial::constant(0), Role::state);

  const std::string perceptron = request.prefix + "nn.";
  const std::size_t width = request.outputs;
  const Linear first = declare_linear(parameters, perceptron + "lins.0", request.inputs, width);
  const auto norm = declare_norm(request.options, parameters, perceptron + "norms.0", width);
  return {
      .convolution = {.aggregation = Aggregation::sum,
                      .weight = first.weight,
                      .bias = first.bias,
                      .finish = {.norm = norm, .relu = true}},
      .linears = {declare_linear(parameters, perceptron + "lins.1", width, width, request.finish)}};
}

}  // namespace ginex::model
