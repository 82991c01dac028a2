#pragma once

#include "ginex/sample/sampler.hpp"

namespace ginex {

/// A `Sampler` that hands over together the batches which its workers have completed side by side,
/// so that the next stage can take them side by side too.
class RoundSampler {
 public:
  RoundSampler(const Graph& graph, const NeighborCache& cache, SamplerOptions options,
               WorkerPool& pool);
  ~RoundSampler();
  RoundSampler(const RoundSampler&) = delete;
  RoundSampler& operator=(const RoundSampler&) = delete;

  using Sink = std::function<void(std::span<const SampledBatch>)>;

  Bytes sample(const Schedule& schedule, std::span<const BatchDescriptor> batches,
               const Sink& sink);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ginex
