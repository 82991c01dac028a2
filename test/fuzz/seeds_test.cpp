#include <catch2/catch_test_macros.hpp>

#include "ginex/base/error.hpp"
#include "ginex/base/random.hpp"
#include "targets.hpp"

namespace ginex::fuzz {
namespace {

void read_or_refuse(const Target& target, std::string_view input) {
  try {
    target.run(input);
  } catch (const Error&) {
    return;
  }
}

TEST_CASE("each fuzz target reads its seeds, and reads or refuses them when cut or changed") {
  Random random{RandomKey(1)};
  for (const Target& target : all_targets()) {
    for (const std::string& seed : target.seeds()) {
      CAPTURE(target.name, seed);
      REQUIRE_NOTHROW(target.run(seed));
      for (int trial = 0; trial < 10; ++trial) {
        const std::size_t at = random.below(seed.size());
        std::string changed = seed;
        changed[at] = static_cast<char>(changed[at] ^ (1 << random.below(8)));
        CAPTURE(at, changed);
        REQUIRE_NOTHROW(read_or_refuse(target, seed.substr(0, at)));
        REQUIRE_NOTHROW(read_or_refuse(target, changed));
      }
    }
  }
}

}  // namespace
}  // namespace ginex::fuzz
