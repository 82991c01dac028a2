#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "project.hpp"

namespace ginex::test {
namespace {

namespace fs = std::filesystem;

/// Other CPU types round differently.
constexpr float kAcrossMachines = 1e-4F;

/// A copy of the dataset and the run that were written in format version 1.
struct FirstFormat : Project {
  FirstFormat() {
    const char* source = std::getenv("GINEX_SOURCE");
    if (source == nullptr) SKIP("needs GINEX_SOURCE");
    fs::remove_all(path() / "data");
    fs::copy(fs::path(source) / "test/fixtures/version-1", path(), fs::copy_options::recursive);
    expected = nlohmann::json::parse(read("expected.json"));
  }

  nlohmann::json expected;
};

TEST_CASE_METHOD(FirstFormat,
                 "a dataset and a run of format version 1 are opened, scored and resumed") {
  const nlohmann::json dataset = result({"inspect", "data", "--verify"});
  CHECK(dataset["nodes"] == 24);
  CHECK(dataset["edges"] == 120);
  CHECK(dataset["features"] == 4);
  CHECK(distance(predict(), expected["outputs"].get<std::vector<float>>()) < kAcrossMachines);

  const nlohmann::json resumed = result({"train", "run/config.json", "--resume", "train.epochs=4"});
  CHECK(resumed["resumed_from"] == 2);
  REQUIRE(resumed["epochs"].size() == 4);
  for (std::size_t epoch = 0; epoch < 4; ++epoch) {
    CHECK(resumed["epochs"][epoch]["loss"].get<double>() ==
          Catch::Approx(expected["losses"][epoch].get<double>()).margin(kAcrossMachines));
  }
}

TEST_CASE_METHOD(FirstFormat,
                 "a dataset, a run or a checkpoint of a later version is refused by name") {
  const std::string later = std::to_string(kFormatVersion + 1);
  for (const char* name :
       {"data/manifest.json", "run/run.json", "run/checkpoints/00000002/manifest.json"}) {
    const std::string was = read(name);
    const std::string key = R"("format_version": )";
    write_file(path() / name, std::string(was).replace(was.find(key) + key.size(), 1, later));
    const Words resume = {"train", "run/config.json", "--resume", "train.epochs=3"};
    check_refused(resume, 3, name);
    check_refused(resume, 3, "format version " + later);
    write_file(path() / name, was);
  }
}

}  // namespace
}  // namespace ginex::test
