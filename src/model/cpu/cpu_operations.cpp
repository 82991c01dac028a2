#include "cpu_operations.hpp"

#include "attention.hpp"
#include "cpu/feature_fold.hpp"
#include "cpu/relation_sums.hpp"
#include "join.hpp"
#include "sums.hpp"
#include "uses.hpp"

namespace ginex::model {

CpuOperations::StepSize CpuOperations::measure(const Network& network, unsigned threads,
                                               Purpose purpose, const BatchShape& shape) {
  CpuOperations operations(
      {.network = network, .threads = threads, .purpose = purpose, .shape = shape});
  operations.backward(network.forward(operations, purpose).outputs, nullptr, {});
  return {operations.tape_.peak_bytes(), operations.tape_.multiplications()};
}

Value CpuOperations::convolve_features(const Convolution& convolution) {
  const Network& network = tape_.network();
  auto* gather = network.folds() ? sum_folded_features : sum_projected_features;
  if (convolution.aggregation == Aggregation::attention) {
    gather = network.has_wide_rows() ? attend_to_projected_features : attend_to_features;
  }
  return name(apply(tape_, 0, convolution, gather(tape_, convolution)));
}

Value CpuOperations::convolve(std::uint32_t layer, const Convolution& convolution, Value sources) {
  auto* gather = convolution.aggregation == Aggregation::attention ? attend_to_rows : sum_rows;
  return name(
      apply(tape_, layer, convolution, gather(tape_, layer, convolution, variable_of(sources))));
}

Value CpuOperations::linear(std::uint32_t layer, const Linear& linear, Value input) {
  return name(apply(tape_, layer, linear, variable_of(input)));
}

Value CpuOperations::join(Join join, std::span<const Value> values, std::size_t type) {
  const std::size_t seeds = tape_.shape().nodes_of(tape_.shape().targets.size(), type);
  return name(join_rows(tape_, join, seeds, variables_of(values)));
}

Value CpuOperations::seed_features() {
  const RowFormat format = feature_format(tape_.network().options());
  const Matrix rows = tape_.matrix(tape_.shape().targets.back(), format.width);
  pass_over_features(tape_, Pass::more_follow, [&](const RowChunk& chunk) {
    const InputBlock& edges = tape_.sample().input;
    RowMover mover(format, Write::replace);
    for_each_use(edges, chunk.first, chunk.rows.size(), [&](std::size_t index, std::size_t entry) {
      const std::uint32_t use = edges.uses[entry];
      if (use < kOwnRow || target_of(use) >= rows.rows) return;
      mover.push(chunk.rows[index], rows[target_of(use)]);
    });
  });
  return name(tape_.variable(rows));
}

Value CpuOperations::folded_neighbors(std::size_t relation, Aggregation aggregation) {
  return name(sum_folded_relation(tape_, *relational_, relation, aggregation));
}

Value CpuOperations::folded_own(std::size_t type) {
  return constant(folded_rows(tape_, 0, type).own);
}

Value CpuOperations::input_rows(std::size_t type) {
  if (tape_.network().options().inputs[type].learned == 0)
    return constant(relational_->inputs(type));
  Variable& rows = tape_.variable(relational_->inputs(type));
  tape_.on_backward([this, type, &rows] {
    relational_->update_learned_rows(type, row_step_, std::bind_front(&Variable::pull, &rows));
  });
  return name(rows);
}

Value CpuOperations::aggregate(std::uint32_t layer, std::size_t relation, Aggregation aggregation,
                               Value sources) {
  return name(
      sum_relation(tape_, relational_->hop(layer, relation), aggregation, variable_of(sources)));
}

Value CpuOperations::attend(std::uint32_t layer, std::size_t relation, const Attention& attention,
                            Value sources, Value targets) {
  return name(attend_to_relation(tape_, layer, relational_->hop(layer, relation), attention,
                                 variable_of(sources), variable_of(targets)));
}

Value CpuOperations::context(std::uint32_t layer, std::size_t relation) {
  return constant(relational_->context(layer, relation));
}

Value CpuOperations::combine(std::uint32_t layer, const Combination& combination) {
  Affine affine{.rows = relational_->rows_at(combination.stage, combination.node_type),
                .columns = combination.columns,
                .bias = combination.bias,
                .finish = combination.finish,
                .layer = layer};
  for (const Summand& summand : combination.summands) {
    affine.terms.push_back({.input = &variable_of(summand.input),
                            .weight = summand.weight,
                            .first_input = summand.first_column,
                            .shared = summand.shared});
  }
  return name(apply(tape_, affine));
}

Value CpuOperations::stack(std::span<const Value> values) {
  if (values.size() == 1) return values.front();
  std::vector<std::size_t> seeds(values.size());
  for (std::size_t type = 0; type < seeds.size(); ++type)
    seeds[type] = tape_.shape().nodes_of(tape_.shape().targets.size(), type);
  return name(stack_rows(tape_, seeds, variables_of(values)));
}

Value CpuOperations::constant(const Matrix& values) {
  Variable& variable = tape_.variable(values);
  variable.differentiable = false;
  return name(variable);
}

std::vector<Variable*> CpuOperations::variables_of(std::span<const Value> values) const {
  std::vector<Variable*> found;
  for (const Value value : values) found.push_back(&variable_of(value));
  return found;
}

Matrix CpuOperations::seed_rows(Value value) const {
  return variable_of(value).values.slice_rows(0, tape_.shape().targets.back());
}

void CpuOperations::backward(Value outputs, float* gradient, const RowStep& step) {
  row_step_ = step;
  Variable& variable = variable_of(outputs);
  variable.gradient = variable.values;
  variable.gradient.data = gradient;
  tape_.backward();
}

Value CpuOperations::name(Variable& variable) {
  variables_.push_back(&variable);
  return static_cast<Value>(variables_.size() - 1);
}

}  // namespace ginex::model
