#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "dropout.hpp"
#include "matrix.hpp"
#include "network.hpp"
#include "products.hpp"

namespace ginex::model {

/// Works on `tile`, which stands for as many rows of some matrix, from row `first` on.
using TileWork = std::function<void(std::size_t first, const Matrix& tile)>;
using RangeWork = std::function<void(std::size_t first, std::size_t count)>;

/// Names the scattered rows that some TileWork will read for that range.
using Prefetch = std::function<void(std::size_t first, std::size_t count, Lookahead& lookahead)>;

/// Part of a variable's gradient that is worked out only when a tile of it is asked for.
struct GradientShare {
  std::size_t rows = 0;  ///< It is zero beyond these.
  TileWork add;
  Prefetch prefetch;  ///< Optional.
};

/// A matrix that a step has made, and what its users have told it of its gradient.
struct Variable {
  Matrix values;
  /// If set, the values are made by this, for each tile just before the variable's one user reads
  /// it.
  TileWork fill;
  Prefetch prefetch_fill;  ///< Optional.
  Zeros zeros = Zeros::few;
  bool differentiable = true;
  /// Set if the values came out of ReLU and dropout.
  std::optional<float> dropout_scale;

  Matrix gradient;  ///< The stored part, for the first so many rows. It may replace the values.
  std::vector<GradientShare> shares;
  /// If set, sees each piece of the stored gradient while the values are still there.
  std::function<void(std::size_t first, std::size_t column, const Matrix& piece)> on_gradient;

  /// Puts the whole gradient of some rows into `tile`, taken back through any ReLU and dropout.
  void pull(std::size_t first, const Matrix& tile) const;
  void prefetch_pull(std::size_t first, std::size_t count, Lookahead& lookahead) const;
};

/// A matrix for each worker.
struct Scratch {
  Matrix all;
  std::size_t rows_each = 0;

  Matrix mine(std::size_t rows) const {
    return all.slice_rows(WorkerPool::worker() * rows_each, rows);
  }
};

/// Without memory and a pool, a step is only measured.
struct TapeInputs {
  const Network& network;
  unsigned threads = 1;
  Purpose purpose = Purpose::score;
  BatchShape shape;

  std::byte* memory = nullptr;
  WorkerPool* pool = nullptr;
  const Graph* graph = nullptr;
  float* values = nullptr;
  float* gradients = nullptr;
  Batch* batch = nullptr;
};

/// One step: its memory, its threads, and the backward pass through its operations.
///
/// The same code that runs a step measures it, which keeps the memory bound exact. So an operation
/// takes its sizes from `shape()` alone, never takes less for a larger shape, and touches data only
/// inside the work that it hands to the tape, which a measuring tape skips.
class Tape {
 public:
  explicit Tape(TapeInputs inputs);

  const Network& network() const { return inputs_.network; }
  const BatchShape& shape() const { return inputs_.shape; }
  bool trains() const { return inputs_.purpose == Purpose::train; }
  unsigned threads() const { return inputs_.threads; }
  Precision precision() const;

  const Graph& graph() const { return *inputs_.graph; }
  const Batch& batch() const { return *inputs_.batch; }
  const SampledBatch& sample() const { return inputs_.batch->sample; }
  Dropout dropout(std::uint32_t layer) const;

  Matrix values(const Parameter& parameter) const;
  Matrix gradients(const Parameter& parameter) const;

  /// Memory comes with whatever it last held, and stays until the step or a `Scope` ends.
  template <class T>
  T* take(std::size_t count) {
    return reinterpret_cast<T*>(take_bytes(count * sizeof(T)));
  }
  Matrix matrix(std::size_t rows, std::size_t columns);
  Matrix zeros(std::size_t rows, std::size_t columns);
  Scratch scratch(std::size_t rows, std::size_t columns);
  Panels packed(const Operand& operand);
  Bytes peak_bytes() const { return peak_; }

  /// Records that so many rows are multiplied by a weight, and in training by its gradient too.
  void count_product(std::size_t rows, const Parameter& weight) {
    multiplications_ += rows * weight.size() * (trains() ? 2 : 1);
  }
  std::uint64_t multiplications() const { return multiplications_; }

  /// Gives back what was taken while it lived.
  class Scope {
   public:
    explicit Scope(Tape& tape) : tape_(tape), used_(tape.used_) {}
    ~Scope() { tape_.used_ = used_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Tape& tape_;
    Bytes used_;
  };

  void once(const std::function<void()>& work) const;
  void tasks(std::size_t count, const std::function<void(std::size_t)>& work) const;
  void tiles(std::size_t rows, const RangeWork& work, std::size_t tile_rows = kTileRows) const;

  /// Shares out the targets, among fewer threads if there are few `items` to go through.
  void lanes(std::size_t items, const std::function<void(Lane)>& work) const;

  /// For each tile, `work` adds to `sums`, which have the shapes of `totals`. They are then added
  /// to the totals in an order that follows from `rows` alone.
  void sum_tiles(std::size_t rows, const std::vector<Matrix>& totals,
                 const std::function<void(std::size_t first, std::size_t count,
                                          std::span<const Matrix> sums)>& work);

  Variable& variable(const Matrix& values);

  /// In training, `work` runs during `backward`, latest first, and may take memory.
  void on_backward(std::function<void()> work);
  void backward();

 private:
  std::byte* take_bytes(Bytes bytes);

  TapeInputs inputs_;
  Bytes used_ = 0;
  Bytes peak_ = 0;
  std::uint64_t multiplications_ = 0;
  std::deque<Variable> variables_;
  std::vector<std::function<void()>> backward_steps_;
};

}  // namespace ginex::model
