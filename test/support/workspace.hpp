#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ginex::test {

/// A fresh folder, removed with all that it holds when this goes.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int exit_code = 0;
  std::string out;
  std::string err;
};

/// Runs a program, looked for on the PATH, in `folder` and waits for it.
Outcome run_program(const std::vector<std::string>& arguments, const std::filesystem::path& folder);

/// The built `ginex`: `$GINEX`, or else the one beside the folder of this test program.
std::filesystem::path ginex_program();

Outcome run_ginex(std::vector<std::string> arguments, const std::filesystem::path& folder);

/// The folder of a public graph under `$GINEX_TEST_DATA`. Skips the test where there is none.
/// Call it outside an assertion, inside which Catch2 counts a skip as a failure.
std::filesystem::path real_graph(const std::string& name);

}  // namespace ginex::test
