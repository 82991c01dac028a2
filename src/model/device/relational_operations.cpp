// The part of DeviceOperations that only a relational network uses.

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/stack.h>

#include "cpu/feature_fold.hpp"
#include "device/device_operations.hpp"
#include "hop.hpp"

namespace ginex::model {
namespace {

/// A hop's block on the device.
struct DeviceBlock {
  DeviceBlock(const RelationHop& hop, Uploader& uploader)
      : sources(uploader.send(hop.block.sources)), offsets(uploader.send(hop.block.offsets)) {}

  /// For each target, the sum of its sources' rows, each times its edge's weight if there are any.
  at::Tensor sum(const at::Tensor& rows, const at::Tensor& weights) const {
    const std::int64_t targets = offsets.numel() - 1;
    if (sources.numel() == 0) return rows.new_zeros({targets, rows.size(1)});
    return std::get<0>(at::embedding_bag(rows, sources, offsets.slice(0, 0, targets),
                                         /*scale_grad_by_freq=*/false, kBagSum, /*sparse=*/false,
                                         weights));
  }

  at::Tensor targets() const {
    return at::searchsorted(offsets, at::arange(sources.numel(), sources.options()),
                            /*out_int32=*/false, /*right=*/true)
        .sub_(1);
  }

  at::Tensor sources;
  at::Tensor offsets;
};

/// `value(source, target)` of the nodes of each edge in turn.
template <class T, class Value>
std::vector<T> for_each_edge(const RelationHop& hop, const Value& value) {
  std::vector<T> values;
  values.reserve(hop.edges);
  for (std::size_t target = 0; target < hop.targets; ++target) {
    for (const std::uint32_t source : hop.sources_of(target))
      values.push_back(value(hop.source_nodes[source], hop.target_nodes[target]));
  }
  return values;
}

/// (targets, 1), from `value(target)`.
template <class Value>
at::Tensor column_for_targets(const RelationHop& hop, Uploader& uploader, const Value& value) {
  std::vector<float> values(hop.targets);
  for (std::size_t target = 0; target < hop.targets; ++target) values[target] = value(target);
  return uploader.send(values).unsqueeze(1);
}

}  // namespace

at::Tensor DeviceOperations::send(const Matrix& matrix) const {
  return step_.uploader.send(std::span<const float>(matrix.data, matrix.rows * matrix.columns))
      .view({static_cast<std::int64_t>(matrix.rows), static_cast<std::int64_t>(matrix.columns)});
}

Value DeviceOperations::folded_neighbors(std::size_t relation, Aggregation aggregation) {
  const RelationHop hop = step_.relational->hop(0, relation);
  const auto scale = [&, drawn = step_.relational->first_drawn(relation),
                      weights = summation(aggregation, relation)](std::size_t target) {
    return weights.scale(hop.target_nodes[target], drawn[target]);
  };
  return name(send(folded_rows(*step_.host, relation, 0).sums)
                  .mul(column_for_targets(hop, step_.uploader, scale)));
}

Value DeviceOperations::folded_own(std::size_t type) {
  return name(send(folded_rows(*step_.host, 0, type).own));
}

Value DeviceOperations::input_rows(std::size_t type) {
  at::Tensor rows = send(step_.relational->inputs(type));
  if (step_.purpose == Purpose::train && step_.network.options().inputs[type].learned > 0) {
    rows = learned_inputs_[type] = rows.detach().requires_grad_();
  }
  return name(std::move(rows));
}

Value DeviceOperations::aggregate(std::uint32_t layer, std::size_t relation,
                                  Aggregation aggregation, Value sources) {
  const RelationHop hop = step_.relational->hop(layer, relation);
  const Summation weights = summation(aggregation, relation);
  at::Tensor of_edges;
  if (weights.weighs_edges()) {
    of_edges = step_.uploader.send(for_each_edge<float>(
        hop, [&](Row source, Row target) { return weights.edge(source, target); }));
  }
  const at::Tensor& rows = tensor_of(sources);
  at::Tensor sums = DeviceBlock(hop, step_.uploader).sum(rows, of_edges);
  if (weights.adds_own()) {
    const auto own = [&](std::size_t target) {
      return weights.own(hop.target_nodes[target], hop.block.drawn(target));
    };
    sums =
        sums.addcmul(rows.slice(0, 0, sums.size(0)), column_for_targets(hop, step_.uploader, own));
  }
  const auto scale = [&](std::size_t target) {
    return weights.scale(hop.target_nodes[target], hop.block.drawn(target));
  };
  return name(sums.mul(column_for_targets(hop, step_.uploader, scale)));
}

Value DeviceOperations::attend(std::uint32_t layer, std::size_t relation,
                               const Attention& attention, Value sources, Value targets) {
  const RelationHop hop = step_.relational->hop(layer, relation);
  const DeviceBlock block(hop, step_.uploader);
  const auto heads = static_cast<std::int64_t>(attention.heads());
  const auto by_head = [&](Value rows) {
    return tensor_of(rows).view(
        {tensor_of(rows).size(0), heads, static_cast<std::int64_t>(attention.head_width())});
  };
  const auto scores_of = [&](Value rows, const Parameter& scorer) {
    return by_head(rows).mul(step_.leaves.matrix(scorer)).sum(2);
  };
  const at::Tensor ends = block.targets();
  const at::Tensor scores = scores_of(sources, attention.source)
                                .index_select(0, block.sources)
                                .add(scores_of(targets, attention.target).index_select(0, ends));
  at::Tensor shares = softmax_by(ends, static_cast<std::int64_t>(hop.targets),
                                 at::leaky_relu(scores, kAttentionSlope));
  if (const Dropout drop = dropout(layer); drop.drops()) {
    const auto key = [&](Row source, Row target) {
      return static_cast<std::int64_t>(
          drop.edge_key(step_.graph.key_of(source), step_.graph.key_of(target)));
    };
    shares = shares.mul(
        dropout_factors(drop, step_.uploader.send(for_each_edge<std::int64_t>(hop, key)), heads));
  }

  std::vector<at::Tensor> sums;
  sums.reserve(heads);
  for (std::int64_t head = 0; head < heads; ++head) {
    sums.push_back(block.sum(by_head(sources).select(1, head).contiguous(),
                             shares.select(1, head).contiguous()));
  }
  return name(attention.average ? at::stack(sums).mean(0) : at::cat(sums, 1));
}

Value DeviceOperations::context(std::uint32_t layer, std::size_t relation) {
  return name(send(step_.relational->context(layer, relation)));
}

Value DeviceOperations::combine(std::uint32_t layer, const Combination& combination) {
  const auto rows = static_cast<std::int64_t>(
      step_.relational->rows_at(combination.stage, combination.node_type));
  const auto columns = static_cast<std::int64_t>(combination.columns);
  at::Tensor sum = step_.leaves.value({}).new_zeros({rows, columns});
  if (combination.bias) sum = sum.add(step_.leaves.matrix(*combination.bias));
  for (const Summand& summand : combination.summands) {
    const std::int64_t width =
        summand.weight ? static_cast<std::int64_t>(summand.weight->columns) : columns;
    const at::Tensor part = tensor_of(summand.input)
                                .slice(0, 0, rows)
                                .narrow(1, static_cast<std::int64_t>(summand.first_column), width);
    sum = sum.add(summand.weight ? product(part, step_.leaves.matrix(*summand.weight)) : part);
  }
  return finish(layer, combination.finish, sum);
}

Value DeviceOperations::stack(std::span<const Value> values) {
  std::vector<at::Tensor> parts;
  for (const Value value : values) parts.push_back(seeds_of(value, parts.size()));
  return name(at::cat(parts));
}

}  // namespace ginex::model
