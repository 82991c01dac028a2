// The libFuzzer program. `--target=NAME` chooses the target, and `--seeds=FOLDER` writes its seeds
// there first. Without a target, it lists them.

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <span>

#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/storage/file.hpp"
#include "targets.hpp"

namespace {

void (*run_target)(std::string_view input) = nullptr;

std::string_view flag_value(std::span<char*> arguments, std::string_view flag) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(flag)) return argument.substr(flag.size());
  }
  return {};
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span<char*> arguments(*argv, *argc);
  const std::vector<ginex::fuzz::Target> targets = ginex::fuzz::all_targets();
  ginex::silence_log();
  for (const ginex::fuzz::Target& target : targets) {
    if (target.name != flag_value(arguments, "--target=")) continue;
    run_target = target.run;
    const std::filesystem::path folder = flag_value(arguments, "--seeds=");
    if (folder.empty()) return 0;
    for (int number = 0; const std::string& seed : target.seeds()) {
      ginex::write_file(folder / fmt::format("seed-{}", number++), seed);
    }
    return 0;
  }
  for (const ginex::fuzz::Target& target : targets) fmt::print("{}\n", target.name);
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    run_target({reinterpret_cast<const char*>(data), size});
  } catch (const ginex::Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
