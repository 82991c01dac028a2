#include "held_sums.hpp"

#include <ATen/ops/embedding_bag.h>

#include <cstring>
#include <numeric>

#include "cpu/uses.hpp"
#include "hop.hpp"
#include "summation.hpp"

namespace ginex::model {
namespace {

/// Sends some rows of the host's matrix to the same rows of `to`.
void send_chosen_rows(std::span<const float> matrix, const std::vector<bool>& chosen,
                      const at::Tensor& to, Uploader& uploader) {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < chosen.size(); ++row) {
    if (chosen[row]) rows.push_back(row);
  }
  if (rows.empty()) return;
  const auto width = static_cast<std::size_t>(to.size(1));
  const at::Tensor sent = uploader.driver().room({std::ssize(rows), to.size(1)}, at::kFloat);
  uploader.send(sent, [&](std::size_t first, std::size_t count, std::byte* into) {
    for (std::size_t index = 0; index < count; ++index) {
      std::memcpy(into + index * width * sizeof(float), &matrix[rows[first + index] * width],
                  width * sizeof(float));
    }
  });
  to.index_copy_(0, uploader.send(rows), sent);
}

/// Sends what the host has made of the rows that are not at `places`.
void send_host_sums(const Batch& batch, std::span<const std::uint32_t> places,
                    const at::Tensor& folded, Uploader& uploader) {
  const InputBlock& edges = batch.sample.input;
  std::vector<bool> has_sum(batch.sample.nodes.size());
  std::vector<bool> has_own(has_sum.size());
  for (std::uint32_t place = 0; place < edges.rows.size(); ++place) {
    if (!places.empty() && places.front() == place) {
      places = places.subspan(1);
      continue;
    }
    for_each_use(edges, place, 1, [&](std::size_t /*index*/, std::size_t entry) {
      has_sum[target_of(edges.uses[entry])] = true;
      if (edges.uses[entry] >= kOwnRow) has_own[target_of(edges.uses[entry])] = true;
    });
  }
  const std::span<const float> sums = view_as<const float>(batch.features.sums);
  send_chosen_rows(sums, has_sum, folded[0], uploader);
  if (folded.size(0) > 1)
    send_chosen_rows(sums.subspan(sums.size() / 2), has_own, folded[1], uploader);
}

}  // namespace

at::Tensor sum_held_rows(const Network& network, const Graph& graph, const Batch& batch,
                         std::span<const std::uint32_t> places, const at::Tensor& values,
                         Uploader& uploader) {
  const SampledBatch& sample = batch.sample;
  const InputBlock& edges = sample.input;
  const std::int64_t targets = std::ssize(sample.nodes);
  const std::int64_t width = network.options().inputs[0].width();
  if (places.empty())
    return uploader.send(view_as<const float>(batch.features.sums)).view({-1, targets, width});
  const at::Tensor folded = values.new_zeros({network.takes_own_rows() ? 2 : 1, targets, width});
  if (!batch.features.sums.empty()) send_host_sums(batch, places, folded, uploader);

  const auto for_each_held_use = [&](const auto& visit) {
    for (std::uint32_t index = 0; index < places.size(); ++index) {
      for_each_use(edges, places[index], 1, [&](std::size_t /*index*/, std::size_t entry) {
        visit(index, edges.uses[entry]);
      });
    }
  };
  // A counting sort by target. Filling a target's stretch from its end leaves its start there.
  std::vector<std::uint32_t> starts(targets);
  for_each_held_use([&](std::uint32_t /*index*/, std::uint32_t use) { ++starts[target_of(use)]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> sources(starts.back());
  std::vector<float> weights(sources.size());
  std::vector<std::uint32_t> own_targets;
  std::vector<std::uint32_t> own_sources;
  const Summation summation(network.first_aggregation(), graph, sample.origin.excluded);
  // A row of the table for a whole last hop counts as two: the node's own, and then its sum.
  const std::uint32_t halves = sample.has_summed_hop ? 2 : 1;
  for_each_held_use([&](std::uint32_t index, std::uint32_t use) {
    const Row row = edges.rows[places[index]];
    const bool is_summed = sample.has_summed_hop && use >= kOwnRow &&
                           excluded_from(sample.origin.excluded, row).empty();
    const std::uint32_t entry = --starts[target_of(use)];
    sources[entry] = halves * index + (is_summed ? 1 : 0);
    weights[entry] = is_summed ? 1 : summation.use(edges, sample.nodes, row, use);
    if (use < kOwnRow) return;
    own_targets.push_back(target_of(use));
    own_sources.push_back(halves * index);
  });

  const at::Tensor rows = values.view({-1, width});
  folded[0].add_(std::get<0>(at::embedding_bag(rows, uploader.send(sources), uploader.send(starts),
                                               /*scale_grad_by_freq=*/false, kBagSum,
                                               /*sparse=*/false, uploader.send(weights))));
  if (folded.size(0) > 1 && !own_targets.empty()) {
    folded[1].index_copy_(0, uploader.send(own_targets),
                          rows.index_select(0, uploader.send(own_sources)));
  }
  return folded;
}

Bytes held_sums_memory(const BatchShape& shape) {
  // Three lists for each target may double as they grow.
  return (2 * shape.edges.front() + 10 * shape.targets.front()) * sizeof(std::uint32_t);
}

}  // namespace ginex::model
