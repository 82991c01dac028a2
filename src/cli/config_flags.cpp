#include "ginex/cli/config_flags.hpp"

#include "ginex/base/error.hpp"
#include "ginex/cluster/world.hpp"
#include "ginex/storage/file.hpp"

namespace ginex {

void ConfigFlags::declare(Flags& flags) {
  flags.add("CONFIG", positional_, "A JSON config; `ginex config` lists its keys");
  flags.add("--config", named_, "The config, in place of CONFIG");
  flags.add_repeated("--set", overrides_,
                     "Override a key: KEY=VALUE, where the value is JSON or else text");
}

ConfigSource ConfigFlags::source() const {
  if (positional_.empty() == named_.empty()) {
    throw UsageError("Give one config file, as CONFIG or with --config.");
  }
  const std::filesystem::path file = positional_ + named_;
  try {
    return {.file = file,
            .text = read_file(file, kMiB),
            .overrides = overrides_,
            .rank = world().rank()};
  } catch (const InputError& error) {
    throw UsageError("{}", error.what());
  }
}

}  // namespace ginex
