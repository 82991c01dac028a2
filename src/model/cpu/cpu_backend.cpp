#include <optional>

#include "backend.hpp"
#include "cpu_operations.hpp"
#include "ginex/base/buffer.hpp"
#include "host_tensor.hpp"

namespace ginex::model {
namespace {

at::Tensor tensor_over(const Matrix& matrix) {
  return view_of({matrix.data, matrix.rows * matrix.columns})
      .view({static_cast<std::int64_t>(matrix.rows), static_cast<std::int64_t>(matrix.columns)});
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const BackendInputs& inputs) : inputs_(inputs) {}

  void release_memory() override { memory_ = {}; }

  ForwardTensors forward(Batch& batch, Purpose purpose) override {
    const BatchShape shape = batch.sample.shape();
    const Bytes bytes = cpu_step_memory(inputs_.network, inputs_.pool.threads(), purpose, shape);
    operations_.emplace(TapeInputs{.network = inputs_.network,
                                   .threads = inputs_.pool.threads(),
                                   .purpose = purpose,
                                   .shape = shape,
                                   .memory = memory_.room_for(bytes).data(),
                                   .pool = &inputs_.pool,
                                   .graph = &inputs_.graph,
                                   .values = elements_of(inputs_.values).data(),
                                   .gradients = elements_of(inputs_.gradients).data(),
                                   .batch = &batch});
    values_ = inputs_.network.forward(*operations_, purpose);
    ForwardTensors tensors{.outputs = tensor_over(operations_->seed_rows(values_.outputs))};
    if (values_.embeddings) {
      tensors.embeddings = tensor_over(operations_->seed_rows(*values_.embeddings));
    }
    return tensors;
  }

  void backward(const at::Tensor& output_gradient, const RowStep& step) override {
    operations_->backward(values_.outputs, elements_of(output_gradient).data(), step);
  }

  at::Tensor send(std::span<const float> values) override { return view_of(values); }

 private:
  BackendInputs inputs_;

  Buffer<std::byte> memory_;  ///< As large as the largest step since it was released.
  std::optional<CpuOperations> operations_;
  ForwardValues values_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const BackendInputs& inputs) {
  return std::make_unique<CpuBackend>(inputs);
}

Bytes cpu_step_memory(const Network& network, unsigned threads, Purpose purpose,
                      const BatchShape& shape) {
  return round_up(CpuOperations::measure(network, threads, purpose, shape).memory, kPageBytes);
}

double cpu_step_seconds(const Network& network, unsigned threads, Purpose purpose,
                        const BatchShape& shape) {
  // What a core with AVX2 keeps up over a whole step, which is about half its peak.
  constexpr double kMultiplicationsPerSecond = 25e9;
  const CpuOperations::StepSize size = CpuOperations::measure(network, threads, purpose, shape);
  return static_cast<double>(size.multiplications) / kMultiplicationsPerSecond / threads;
}

}  // namespace ginex::model
