// What the program shows where its output is a terminal.

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>
#include <regex>
#include <thread>

#include "ginex/base/progress.hpp"
#include "support/project.hpp"

namespace ginex::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Both outputs of the program, without escape sequences, and with a byte for each letter.
std::string on_terminal(const Project& project, const std::string& arguments) {
  const int screen = ::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  std::array<char, 64> name{};
  REQUIRE(::unlockpt(screen) == 0);
  REQUIRE(::ptsname_r(screen, name.data(), name.size()) == 0);
  // Reading ends once nobody has this end open.
  const int held = ::open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC);
  std::string shown;
  std::thread reader([&] {
    std::array<char, 4096> piece{};
    for (ssize_t count = 0; (count = ::read(screen, piece.data(), piece.size())) > 0;)
      shown.append(piece.data(), count);
  });
  project.shell(fmt::format(R"("$0" {} >{} 2>&1)", arguments, name.data()));
  ::close(held);
  reader.join();
  ::close(screen);
  return std::regex_replace(shown, std::regex("\x1B\\[[0-9;?]*[A-Za-z]|\xC2"), "");
}

std::size_t widest_line(std::string_view text) {
  std::size_t widest = 0;
  for (std::size_t width = 0; const char letter : text) {
    width = letter == '\r' || letter == '\n' ? 0 : width + 1;
    widest = std::max(widest, width);
  }
  return widest;
}

TEST_CASE("an error wraps on a terminal, and stays on one line in a log") {
  const Project project;
  const std::string arguments = "sweep job.json --out grid --vary model.type=sage,gcn";
  const std::string logged = project.shell(R"("$0" )" + arguments).err;
  CHECK(logged.find('\n') > kLineColumns);
  const std::string shown = on_terminal(project, arguments);
  CHECK_THAT(shown, ContainsSubstring("KEY=JSON_LIST"));
  CHECK(widest_line(shown) <= kLineColumns);
}

TEST_CASE("a sweep's wide table goes on below on a terminal, and loses no column") {
  const Project project;
  const std::string shown = on_terminal(
      project,
      R"(sweep job.json --out grid --set train.epochs=1 --vary 'train.weight_decay=[0,0.1]' )"
      R"(--vary 'cache.feature_size=["5%","9%"]' --vary 'seed=[0,1]')");
  CAPTURE(shown);
  CHECK(widest_line(shown) <= kLineColumns);
  const std::string means = shown.substr(shown.find("over seeds"));
  for (const char* title : {"runs", "valid accuracy", "test accuracy", "seconds", "misses", "read"})
    CHECK_THAT(means, ContainsSubstring(title));
  CHECK(widest_line(project.ginex({"inspect", "grid"}).out) > kLineColumns);
}

}  // namespace
}  // namespace ginex::test
