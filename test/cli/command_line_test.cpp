#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sstream>

#include "ginex/storage/file.hpp"
#include "support/workspace.hpp"

namespace ginex::test {
namespace {

using Catch::Matchers::ContainsSubstring;

class Shell : public TempFolder {
 public:
  Shell() { write_file(*this / "completion", ginex({"completion", "bash"}).out); }

  Outcome ginex(std::vector<std::string> words) const {
    words.insert(words.begin(), ginex_program());
    return run_program(words, path());
  }

  /// What bash offers for the last of these words.
  std::string offers(std::vector<std::string> words) const {
    words.insert(words.begin(), {"bash", "-c", R"(source ./completion; COMP_WORDS=(ginex "$@")
      COMP_CWORD=$#; _ginex; printf %s "${COMPREPLY[*]}")",
                                 "bash"});
    return run_program(words, path()).out;
  }
};

TEST_CASE_METHOD(Shell, "completion offers commands, flags, choices and config keys") {
  CHECK(offers({"pre"}) == "preprocess predict");
  CHECK(offers({"train", "job.json", "--re"}) == "--resume");
  CHECK(offers({"partition", "--method", ""}) == "metis stream");
  CHECK(offers({"train", "--set", "model.h"}) == "model.hidden= model.heads=");
  CHECK(offers({"completion", "f"}) == "fish");
  // Which leaves files to the shell.
  CHECK(offers({"train", ""}).empty());
}

TEST_CASE_METHOD(Shell, "each command's help has an example of it, and the manual lists it") {
  const char* root = std::getenv("GINEX_SOURCE");  // NOLINT(concurrency-mt-unsafe)
  const std::string manual = read_file(std::string(root ? root : ".") + "/docs/commands.md");
  std::istringstream names(offers({""}));
  int commands = 0;
  for (std::string name; names >> name && !name.starts_with('-'); ++commands) {
    const std::string help = ginex({name, "--help"}).out;
    CHECK_THAT(help.substr(help.find("Example:")), ContainsSubstring("ginex " + name));
    CHECK_THAT(manual, ContainsSubstring("`" + name + "`"));
  }
  CHECK(commands >= 9);
}

TEST_CASE_METHOD(Shell, "--version says which features the build has") {
  CHECK_THAT(ginex({"--version"}).out,
             Catch::Matchers::Matches(R"(ginex \d+\.\d+\.\d+\nFeatures:( [+-][a-z]+){5}\n)"));
}

}  // namespace
}  // namespace ginex::test
