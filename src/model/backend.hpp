#pragma once

#include <ATen/core/TensorBody.h>

#include <memory>

#include "cpu/relational_batch.hpp"
#include "ginex/loader/batch.hpp"
#include "network.hpp"

namespace ginex::model {

/// float32 on the back end's device, valid until its next forward pass.
struct ForwardTensors {
  at::Tensor outputs;     ///< (seeds, outputs).
  at::Tensor embeddings;  ///< (seeds, embedding width), contiguous. Undefined in training.
};

/// What a back end works with. All of it outlives the back end.
struct BackendInputs {
  const Network& network;
  const Graph& graph;
  WorkerPool& pool;
  /// Flat, on its device, laid out by the network's parameters. They change only in place.
  const at::Tensor& values;
  const at::Tensor& gradients;
};

/// Runs a network over batches on one device, by giving `Network::forward` its own `Operations`.
/// The loss, the optimiser and the files are the same for all back ends.
class Backend {
 public:
  virtual ~Backend() = default;

  /// As `StepNeeds::release`.
  virtual void release_memory() {}

  /// The gradients are zero when a training pass begins.
  virtual ForwardTensors forward(Batch& batch, Purpose purpose) = 0;

  /// Follows a training pass, while its batch is still there, and adds to the gradients.
  /// It also updates the learned rows. `output_gradient` is contiguous.
  virtual void backward(const at::Tensor& output_gradient, const RowStep& step) = 0;

  /// A flat tensor on its device, to be read only, and only while `values` last.
  virtual at::Tensor send(std::span<const float> values) = 0;
};

/// Our own kernels, in tiles on the pool.
std::unique_ptr<Backend> make_cpu_backend(const BackendInputs& inputs);

/// What its `forward` and `backward` take for a batch within this shape.
Bytes cpu_step_memory(const Network& network, unsigned threads, Purpose purpose,
                      const BatchShape& shape);

/// About how long they take.
double cpu_step_seconds(const Network& network, unsigned threads, Purpose purpose,
                        const BatchShape& shape);

}  // namespace ginex::model
