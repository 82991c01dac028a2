#include "projection.hpp"

#include <algorithm>

#include "uses.hpp"

namespace ginex::model {
namespace {

using std::size_t;

/// Cuts the stream of features into groups of a fixed size, prepared and in float32, wherever
/// its own chunks end.
class Groups {
 public:
  Groups(Tape& tape, bool with_own)
      : tape_(tape), format_(feature_format(tape.network().options())) {
    constexpr Bytes kGroupBytes = 4 * kMiB;
    const size_t fitting = round_down(kGroupBytes / (format_.width * sizeof(float)), kTileRows);
    capacity_ = std::min(tape.shape().rows, std::clamp(fitting, 2 * kTileRows, 32 * kTileRows));
    rows_ = tape.matrix(capacity_, format_.width);
    own_ = tape.matrix(with_own ? capacity_ : 0, format_.width);
    own_targets_ = tape.take<std::uint32_t>(own_.rows);
    own_sources_ = tape.take<std::uint32_t>(own_.rows);
  }

  size_t capacity() const { return capacity_; }

  /// The target whose features are in this row of a group's `own`.
  std::uint32_t own_target(size_t row) const { return own_targets_[row]; }

  /// `visit(first, rows, own)`: `own` repeats those of the rows that are targets.
  template <class Visit>
  void pass(Pass pass, const Visit& visit) const {
    pass_over_features(tape_, pass, [&](const RowChunk& chunk) {
      for (size_t done = 0; done < chunk.rows.size();) {
        const size_t place = (chunk.first + done) % capacity_;
        const size_t count = std::min(capacity_ - place, chunk.rows.size() - done);
        decode(chunk.rows.subspan(done, count), place);
        done += count;
        const size_t end = chunk.first + done;
        const size_t held = place + count;
        if (held < capacity_ && end < tape_.shape().rows) continue;
        visit(end - held, rows_.slice_rows(0, held), collect_own(end - held, held));
      }
    });
  }

 private:
  void decode(std::span<const std::byte* const> stored, size_t place) const {
    const auto decode_tile = [&](size_t first, size_t count) {
      RowMover mover(format_, Write::replace);
      for (size_t row = first; row < first + count; ++row) {
        mover.push(stored[row], rows_[place + row]);
      }
    };
    tape_.tiles(stored.size(), decode_tile, kSmallTileRows);
  }

  Matrix collect_own(size_t first, size_t count) const {
    if (own_.rows == 0) return own_;
    const InputBlock& edges = tape_.sample().input;
    size_t found = 0;
    for_each_use(edges, first, count, [&](size_t index, size_t entry) {
      if (edges.uses[entry] < kOwnRow) return;
      own_targets_[found] = target_of(edges.uses[entry]);
      own_sources_[found++] = static_cast<std::uint32_t>(index);
    });
    const auto copy_tile = [&](size_t start, size_t rows) {
      for (size_t row = start; row < start + rows; ++row) {
        std::copy_n(rows_[own_sources_[row]], own_.columns, own_[row]);
      }
    };
    tape_.tiles(found, copy_tile, kSmallTileRows);
    return own_.slice_rows(0, found);
  }

  const Tape& tape_;
  RowFormat format_;
  size_t capacity_ = 0;
  Matrix rows_;
  Matrix own_;
  std::uint32_t* own_targets_ = nullptr;
  std::uint32_t* own_sources_ = nullptr;
};

Matrix multiply(const Tape& tape, const Matrix& rows, const Panels& weight, const Matrix& room) {
  const auto multiply_tile = [&](size_t first, size_t count) {
    const Matrix sum = room.slice_rows(first, count);
    clear(sum);
    add_product(plain(rows.slice_rows(first, count)), {weight, sum}, Zeros::maybe_many);
  };
  tape.tiles(rows.rows, multiply_tile, 2 * kSmallTileRows);
  return room.slice_rows(0, rows.rows);
}

void forward(Tape& tape, const Convolution& convolution, const TileWork& take,
             const Variable* own) {
  const Tape::Scope scope(tape);
  const Groups groups(tape, own != nullptr);
  const Panels weight = tape.packed(transposed(tape.values(convolution.weight)));
  const Panels own_weight =
      own != nullptr ? tape.packed(transposed(tape.values(*convolution.own_weight))) : Panels{};
  const Matrix room = tape.matrix(groups.capacity(), weight.columns);

  groups.pass(last_forward_pass(tape), [&](size_t first, const Matrix& rows, const Matrix& owned) {
    take(first, multiply(tape, rows, weight, room));
    const Matrix products =
        multiply(tape, owned, own_weight, room.slice_columns(0, own_weight.columns));
    for (size_t row = 0; row < products.rows; ++row) {
      std::copy_n(products[row], products.columns, own->values[groups.own_target(row)]);
    }
  });
}

/// A weight's gradient, kept transposed so that zeros among the features can be passed over.
/// Threads share out its rows, and so need no partial sums.
class WeightGradient {
 public:
  WeightGradient(Tape& tape, const Parameter& weight, size_t group_rows)
      : tape_(tape),
        weight_(weight),
        sum_(tape.zeros(weight.columns, weight.rows)),
        room_(tape.matrix(group_rows, weight.rows)),
        packed_(tape.take<float>(Panels::floats_needed(group_rows, weight.rows))) {}

  /// `pull` fills a tile with the gradient of some of these rows' products.
  void add(const Matrix& rows, const TileWork& pull) const {
    if (rows.rows == 0) return;
    tape_.tiles(rows.rows,
                [&](size_t first, size_t count) { pull(first, room_.slice_rows(first, count)); });
    const Panels gradient{packed_, rows.rows, weight_.rows};
    pack(plain(room_.slice_rows(0, rows.rows)), gradient);
    tape_.tiles(sum_.rows, [&](size_t first, size_t count) {
      add_product(transposed(rows.slice_columns(first, count)),
                  {gradient, sum_.slice_rows(first, count)}, Zeros::maybe_many);
    });
  }

  void finish() const {
    const Matrix total = tape_.gradients(weight_);
    tape_.tiles(sum_.rows, [&](size_t first, size_t count) {
      for (size_t row = 0; row < total.rows; ++row) {
        for (size_t column = first; column < first + count; ++column) {
          total[row][column] += sum_[column][row];
        }
      }
    });
  }

 private:
  const Tape& tape_;
  Parameter weight_;
  Matrix sum_;
  Matrix room_;
  float* packed_;
};

void backward(Tape& tape, const Convolution& convolution, const Variable& projected,
              const Variable* own) {
  const Tape::Scope scope(tape);
  const Groups groups(tape, own != nullptr);
  const WeightGradient weight(tape, convolution.weight, groups.capacity());
  std::optional<WeightGradient> own_weight;
  if (own != nullptr) own_weight.emplace(tape, *convolution.own_weight, groups.capacity());

  groups.pass(Pass::last, [&](size_t first, const Matrix& rows, const Matrix& owned) {
    weight.add(rows,
               [&](size_t start, const Matrix& tile) { projected.pull(first + start, tile); });
    if (own == nullptr) return;
    own_weight->add(owned, [&](size_t start, const Matrix& tile) {
      for (size_t row = 0; row < tile.rows; ++row) {
        own->pull(groups.own_target(start + row), tile.slice_rows(row, 1));
      }
    });
  });
  weight.finish();
  if (own_weight) own_weight->finish();
}

}  // namespace

Variable* project_features(Tape& tape, const Convolution& convolution, const Variable& projected,
                           const TileWork& take) {
  Variable* own = nullptr;
  if (convolution.own_weight) {
    own = &tape.variable(tape.matrix(tape.shape().targets[0], convolution.outputs()));
    tape.count_product(own->values.rows, *convolution.own_weight);
  }
  tape.count_product(tape.shape().rows, convolution.weight);
  forward(tape, convolution, take, own);
  tape.on_backward(
      [&tape, &convolution, &projected, own] { backward(tape, convolution, projected, own); });
  return own;
}

}  // namespace ginex::model
