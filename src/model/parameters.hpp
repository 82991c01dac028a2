#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ginex::model {

/// A row-major matrix within the one flat array that holds all of a model's values. Its gradient
/// lies at the same place in a second array.
struct Parameter {
  std::size_t offset = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;

  std::size_t size() const { return rows * columns; }

  Parameter slice_rows(std::size_t first, std::size_t count) const {
    return {offset + first * columns, count, columns};
  }
};

/// Values start uniformly within `spread` of `centre`.
struct Initial {
  float centre = 0;
  float spread = 0;

  static Initial constant(float value) { return {.centre = value}; }
  static Initial by_fan_in(std::size_t inputs);
  static Initial glorot(std::size_t inputs, std::size_t outputs);
};

enum class Role {
  learned,  ///< By the optimiser.
  state,    ///< Saved with the weights, and left alone by the optimiser.
  counter,  ///< State that is saved as an integer.
};

struct Declaration {
  std::string name;  ///< As in PyG's `state_dict`.
  std::vector<std::size_t> shape;
  Initial initial;
  Role role = Role::learned;
  Parameter place;
};

/// Lays a model's values out as they are declared.
class ParameterList {
 public:
  /// The last of `shape` gives the columns.
  Parameter declare(std::string name, std::vector<std::size_t> shape, Initial initial,
                    Role role = Role::learned);

  std::span<const Declaration> declarations() const { return declarations_; }
  std::size_t size() const { return size_; }

  void initialize(std::uint64_t seed, std::span<float> values) const;

 private:
  std::vector<Declaration> declarations_;
  std::size_t size_ = 0;
};

}  // namespace ginex::model
