#pragma once

#include <optional>
#include <vector>

#include "cpu/relational_batch.hpp"
#include "operations.hpp"
#include "tape.hpp"

namespace ginex::model {

/// One batch's operations on the CPU: it chooses each convolution's form, and records it on a tape.
class CpuOperations final : public Operations {
 public:
  explicit CpuOperations(const TapeInputs& inputs) : tape_(inputs) {
    if (inputs.network.relational() != nullptr) relational_.emplace(tape_);
  }

  struct StepSize {
    Bytes memory = 0;
    std::uint64_t multiplications = 0;  ///< In its matrix products.
  };

  static StepSize measure(const Network& network, unsigned threads, Purpose purpose,
                          const BatchShape& shape);

  Value convolve_features(const Convolution& convolution) override;
  Value convolve(std::uint32_t layer, const Convolution& convolution, Value sources) override;
  Value linear(std::uint32_t layer, const Linear& linear, Value input) override;
  Value join(Join join, std::span<const Value> values, std::size_t type) override;
  Value seed_features() override;

  Value folded_neighbors(std::size_t relation, Aggregation aggregation) override;
  Value folded_own(std::size_t type) override;
  Value input_rows(std::size_t type) override;
  Value aggregate(std::uint32_t layer, std::size_t relation, Aggregation aggregation,
                  Value sources) override;
  Value attend(std::uint32_t layer, std::size_t relation, const Attention& attention, Value sources,
               Value targets) override;
  Value context(std::uint32_t layer, std::size_t relation) override;
  Value combine(std::uint32_t layer, const Combination& combination) override;
  Value stack(std::span<const Value> values) override;

  /// The seeds' rows, which are contiguous.
  Matrix seed_rows(Value value) const;

  /// `gradient` is laid out as the outputs are.
  void backward(Value outputs, float* gradient, const RowStep& step);

 private:
  Value name(Variable& variable);
  Value constant(const Matrix& values);
  Variable& variable_of(Value value) const { return *variables_[static_cast<std::size_t>(value)]; }

  std::vector<Variable*> variables_of(std::span<const Value> values) const;

  Tape tape_;
  std::optional<RelationalBatch> relational_;
  RowStep row_step_;
  std::vector<Variable*> variables_;
};

}  // namespace ginex::model
