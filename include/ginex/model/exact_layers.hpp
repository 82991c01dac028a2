#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ginex/model/learner.hpp"

namespace ginex {

/// Where each of some nodes' rows lies.
using RowAddresses = std::span<const std::byte* const>;

/// The rows that one layer takes and makes. All but the dataset's features are float32.
struct ExactLayout {
  FeatureInfo message;  ///< What a node's neighbours need of it.
  /// If not, a node's message is its input row, and `send` is not called.
  bool sends = false;
  std::uint32_t state_width = 0;  ///< Floats for each target between `start` and `finish`.
  std::uint32_t output_width = 0;
};

struct ExactEdge {
  const std::byte* message = nullptr;  ///< The source's.
  Row source = 0;
  std::uint32_t target = 0;  ///< A position in the call's `targets`.
};

/// A trained model taken apart for inference over every neighbour, a layer at a time:
///
///     send     every node whose message is needed
///     start    as many targets as there is room for
///     add      all their stored in-edges, in pieces of any size
///     finish   those targets
///
/// Each node is treated alone, so `send`, `start`, `finish`, `embed` and `read_out` take any slice
/// of the nodes along with the matching slices of the other arguments. A target's result depends on
/// the order of its own edges and on nothing else. For one thread; the work runs on the pool.
class ExactLayers {
 public:
  /// `weights` are `Learner::weights()`. The graph and the pool must outlive it.
  ExactLayers(const LearnerOptions& options, std::vector<float> weights, const Graph& graph,
              WorkerPool& pool);
  ~ExactLayers();
  ExactLayers(const ExactLayers&) = delete;
  ExactLayers& operator=(const ExactLayers&) = delete;

  /// All that it takes, however many nodes a call is given.
  static MemoryNeeds memory_needs(const LearnerOptions& options, unsigned threads);

  /// Layers count from 0.
  ExactLayout layout(std::uint32_t layer) const;

  void send(std::uint32_t layer, RowAddresses inputs, std::span<float> messages);

  /// `messages` are the targets' own.
  void start(std::uint32_t layer, std::span<const Row> targets, RowAddresses messages,
             std::span<float> state);

  /// Self-loops are passed like any other edge.
  void add(std::uint32_t layer, std::span<const Row> targets, std::span<const ExactEdge> edges,
           std::span<float> state);

  /// `inputs` are the targets' own. It uses up the state.
  void finish(std::uint32_t layer, std::span<const Row> targets, RowAddresses inputs,
              std::span<float> state, std::span<float> outputs);

  /// What a node's embedding is made of, ascending. Stage 0 is the features, and stage n + 1 the
  /// output of layer n.
  std::vector<std::uint32_t> embedded_stages() const;
  std::uint32_t embedding_width() const;

  /// `stages` holds the same nodes' rows for each of `embedded_stages()`.
  void embed(std::span<const RowAddresses> stages, std::span<float> embeddings);

  /// Whether the model's outputs come from its embeddings, through `read_out`, as they do with
  /// `jk`. Otherwise they are the last layer's.
  bool reads_out() const;
  void read_out(std::span<const float> embeddings, std::span<float> outputs);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ginex
