#include "affine.hpp"

#include <algorithm>
#include <map>

#include "activation.hpp"
#include "norm.hpp"

namespace ginex::model {
namespace {

using std::size_t;

size_t inputs_of(const Affine& affine, const Term& term) {
  return term.weight ? term.weight->columns : affine.columns;
}

Matrix input_tile(const Affine& affine, const Term& term, size_t first, size_t count) {
  return term.input->values.slice_rows(first, count)
      .slice_columns(term.first_input, inputs_of(affine, term));
}

Matrix output_part(const Term& term, const Matrix& tile) {
  return tile.slice_columns(term.first_output, term.weight ? term.weight->rows : tile.columns);
}

/// Prefetches the rows of the terms' inputs, each input once.
void prefetch_inputs(const Affine& affine, size_t first, size_t count, Lookahead& lookahead) {
  for (const Term& term : affine.terms) {
    if (term.first_input == 0) lookahead.add(term.input->values, first, count);
  }
}

/// Goes through an Affine in tiles so small that one and the next fit the cache beside the weights.
class Forward {
 public:
  Forward(Tape& tape, const Affine& affine, const Activation& activation)
      : tape_(tape), affine_(affine), activation_(activation) {}

  void run() {
    const Tape::Scope scope(tape_);
    for (const Term& term : affine_.terms) {
      weights_.push_back(term.weight ? tape_.packed(transposed(tape_.values(*term.weight)))
                                     : Panels{});
      if (term.weight) tape_.count_product(affine_.rows, *term.weight);
    }
    const Scratch sums = tape_.scratch(kSmallTileRows, affine_.columns);
    const auto run_task = [&](size_t start, size_t rows) {
      for (size_t first = start; first < start + rows; first += kSmallTileRows) {
        const size_t count = std::min(kSmallTileRows, start + rows - first);
        Lookahead lookahead;
        lookahead.add(activation_.output().values, first, count);
        prefetch(first + count, std::min(kSmallTileRows, start + rows - first - count), lookahead);
        run_tile(first, sums.mine(count), lookahead);
      }
    };
    tape_.tiles(affine_.rows, run_task,
                std::clamp<size_t>(affine_.rows / kTileRows / 32, 1, 8) * kTileRows);
  }

 private:
  void prefetch(size_t first, size_t count, Lookahead& lookahead) const {
    prefetch_inputs(affine_, first, count, lookahead);
    for (const Term& term : affine_.terms) {
      if (term.input->prefetch_fill) term.input->prefetch_fill(first, count, lookahead);
    }
  }

  void run_tile(size_t first, const Matrix& sum, Lookahead& lookahead) const {
    if (affine_.bias) {
      copy(sum, {.data = tape_.values(*affine_.bias).data, .stride = 0});
    } else {
      clear(sum);
    }
    for (size_t index = 0; index < affine_.terms.size(); ++index) {
      const Term& term = affine_.terms[index];
      const Matrix input = input_tile(affine_, term, first, sum.rows);
      if (term.input->fill) term.input->fill(first, input);
      if (term.weight) {
        add_product(plain(input), {weights_[index], output_part(term, sum)}, term.input->zeros,
                    &lookahead);
      } else {
        add(sum, input);
      }
    }
    activation_.write(first, sum);
  }

  Tape& tape_;
  const Affine& affine_;
  const Activation& activation_;
  std::vector<Panels> weights_;
};

/// Goes back through an Affine a tile at a time, so that its output's gradient is never stored.
class Backward {
 public:
  Backward(Tape& tape, const Affine& affine, const Variable& output)
      : tape_(tape), affine_(affine), output_(output) {}

  void run() {
    for (const Term& term : affine_.terms) {
      if (term.input->differentiable && !places_.contains(term.input))
        places_[term.input] = place_gradient(term);
    }
    const Tape::Scope scope(tape_);
    tape_.sum_tiles(affine_.rows, prepare(),
                    [&](size_t first, size_t count, std::span<const Matrix> sums) {
                      const Matrix gradient = gradients_.mine(count);
                      output_.pull(first, gradient);
                      Lookahead lookahead;
                      output_.prefetch_pull(first + count, kTileRows, lookahead);
                      prefetch_inputs(affine_, first + count, kTileRows, lookahead);
                      add_to_parameters(first, gradient, sums, lookahead);
                      pass_to_inputs(first, gradient);
                    });
    for (const Term& term : affine_.terms) {
      if (!term.shared) term.input->dropout_scale.reset();
    }
  }

 private:
  /// Where this Affine's part of an input's gradient goes.
  Matrix place_gradient(const Term& term) {
    Variable& input = *term.input;
    if (!term.shared) return input.gradient = input.values;
    const Matrix part = tape_.matrix(affine_.rows, input.values.columns);
    if (input.gradient.rows == 0) return input.gradient = part;
    input.shares.push_back({part.rows, [part](size_t first, const Matrix& tile) {
                              add(tile, part.slice_rows(first, tile.rows));
                            }});
    return part;
  }

  /// Returns the gradients to add to: those of the weights in order, and then of the bias.
  std::vector<Matrix> prepare() {
    std::vector<Matrix> totals;
    size_t packed_floats = 0;
    size_t widest_input = 0;
    for (const Term& term : affine_.terms) {
      const bool passes = term.input->differentiable;
      weights_.push_back(passes && term.weight ? tape_.packed(plain(tape_.values(*term.weight)))
                                               : Panels{});
      if (passes) widest_input = std::max(widest_input, inputs_of(affine_, term));
      if (!term.weight) continue;
      totals.push_back(tape_.gradients(*term.weight));
      packed_floats += Panels::floats_needed(kTileRows, term.weight->columns);
    }
    if (affine_.bias) totals.push_back(tape_.gradients(*affine_.bias));
    gradients_ = tape_.scratch(kTileRows, affine_.columns);
    packed_inputs_ = tape_.scratch(1, packed_floats);
    input_gradients_ = tape_.scratch(kTileRows, widest_input);
    return totals;
  }

  Zeros zeros() const { return output_.zeros; }

  void add_to_parameters(size_t first, const Matrix& gradient, std::span<const Matrix> sums,
                         Lookahead& lookahead) const {
    // Terms that feed the whole output share one search for the gradient's zeros.
    thread_local std::vector<Product> whole;
    whole.clear();
    float* room = packed_inputs_.mine(1).data;
    auto sum = sums.begin();
    for (const Term& term : affine_.terms) {
      if (!term.weight) continue;
      const Product product{{room, gradient.rows, term.weight->columns}, *sum++};
      room += Panels::floats_needed(gradient.rows, term.weight->columns);
      pack(plain(input_tile(affine_, term, first, gradient.rows)), product.right);
      if (term.weight->rows == affine_.columns) {
        whole.push_back(product);
      } else {
        add_product(transposed(output_part(term, gradient)), product, zeros(), &lookahead);
      }
    }
    add_products(transposed(gradient), whole, zeros(), &lookahead);
    if (affine_.bias) add({sum->data, gradient.rows, gradient.columns, /*stride=*/0}, gradient);
  }

  void pass_to_inputs(size_t first, const Matrix& gradient) const {
    for (size_t index = 0; index < affine_.terms.size(); ++index) {
      const Term& term = affine_.terms[index];
      const Variable& input = *term.input;
      if (!input.differentiable) continue;
      const Matrix values = input_tile(affine_, term, first, gradient.rows);
      const Matrix piece = input_gradients_.mine(gradient.rows).slice_columns(0, values.columns);
      if (term.weight) {
        clear(piece);
        add_product(plain(output_part(term, gradient)), {weights_[index], piece}, zeros());
      } else {
        copy(piece, gradient);
      }
      for (size_t row = 0; !term.shared && input.dropout_scale && row < piece.rows; ++row) {
        deactivate(piece[row], values[row], *input.dropout_scale, piece.columns);
      }
      if (input.on_gradient) input.on_gradient(first, term.first_input, piece);
      copy(places_.at(&input)
               .slice_rows(first, piece.rows)
               .slice_columns(term.first_input, piece.columns),
           piece);
    }
  }

  Tape& tape_;
  const Affine& affine_;
  const Variable& output_;
  std::map<const Variable*, Matrix> places_;
  std::vector<Panels> weights_;
  Scratch gradients_;
  Scratch packed_inputs_;
  Scratch input_gradients_;
};

std::vector<Term> neighbor_terms(const Convolution& convolution, const Gathered& gathered) {
  const Attention& attention = convolution.attention;
  const bool projected = gathered.neighbors_projected;
  if (convolution.aggregation != Aggregation::attention || (projected && !attention.average)) {
    if (projected) return {{.input = gathered.neighbors}};
    return {{.input = gathered.neighbors, .weight = convolution.weight}};
  }
  std::vector<Term> terms;
  const size_t width = attention.head_width();
  for (size_t head = 0; head < attention.heads(); ++head) {
    Term term{.input = gathered.neighbors,
              .first_input = head * (projected ? width : convolution.inputs()),
              .first_output = attention.average ? 0 : head * width};
    if (!projected) term.weight = convolution.weight.slice_rows(head * width, width);
    terms.push_back(term);
  }
  return terms;
}

}  // namespace

Variable& apply(Tape& tape, const Affine& affine) {
  const Finish finish = affine.finish.norm ? Finish{} : affine.finish;
  const Activation activation(tape, affine.layer, finish, affine.rows, affine.columns);
  Forward(tape, affine, activation).run();
  Variable& output = activation.output();
  tape.on_backward([&tape, affine, &output] { Backward(tape, affine, output).run(); });
  return affine.finish.norm ? normalize(tape, affine.layer, affine.finish, output) : output;
}

Variable& apply(Tape& tape, std::uint32_t layer, const Linear& linear, Variable& input) {
  return apply(tape, {.rows = input.values.rows,
                      .columns = linear.weight.rows,
                      .terms = {{.input = &input, .weight = linear.weight}},
                      .bias = linear.bias,
                      .finish = linear.finish,
                      .layer = layer});
}

Variable& apply(Tape& tape, std::uint32_t layer, const Convolution& convolution,
                const Gathered& gathered) {
  Affine affine{.rows = gathered.neighbors->values.rows,
                .columns = convolution.outputs(),
                .terms = neighbor_terms(convolution, gathered),
                .bias = convolution.bias,
                .finish = convolution.finish,
                .layer = layer};
  if (convolution.own_weight) {
    affine.terms.push_back(gathered.own_projected
                               ? Term{.input = gathered.own}
                               : Term{gathered.own, convolution.own_weight, 0, 0, /*shared=*/true});
  }
  return apply(tape, affine);
}

}  // namespace ginex::model
