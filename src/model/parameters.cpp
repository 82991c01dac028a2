#include "parameters.hpp"

#include <cmath>
#include <utility>

#include "ginex/base/random.hpp"

namespace ginex::model {

Initial Initial::by_fan_in(std::size_t inputs) {
  return {.spread = 1 / std::sqrt(static_cast<float>(inputs))};
}

Initial Initial::glorot(std::size_t inputs, std::size_t outputs) {
  return {.spread = std::sqrt(6 / static_cast<float>(inputs + outputs))};
}

Parameter ParameterList::declare(std::string name, std::vector<std::size_t> shape, Initial initial,
                                 Role role) {
  Parameter place{.offset = size_, .rows = 1, .columns = 1};
  for (const std::size_t extent : shape) place.rows *= std::exchange(place.columns, extent);
  size_ += place.size();
  declarations_.push_back({std::move(name), std::move(shape), initial, role, place});
  return place;
}

void ParameterList::initialize(std::uint64_t seed, std::span<float> values) const {
  for (const Declaration& declared : declarations_) {
    Random random(RandomKey(seed).with("weights").with(declared.place.offset));
    for (float& value : values.subspan(declared.place.offset, declared.place.size())) {
      const auto signed_unit = static_cast<float>(2 * random.unit() - 1);
      value = declared.initial.centre + declared.initial.spread * signed_unit;
    }
  }
}

}  // namespace ginex::model
