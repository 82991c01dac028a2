// Under default settings, no result comes from damaged bytes.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "ginex/base/random.hpp"
#include "support/damage.hpp"
#include "support/project.hpp"

namespace ginex::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

/// Its features take 20 MB, far more than a file that is checked at every opening.
struct LargeProject : Project {
  static constexpr Bytes kFeatureBytes = Bytes{20'000} * 256 * sizeof(float);

  static TinyGraph large_graph() {
    TinyGraph graph = random_graph(2, 20'000, 40'000, 256, 3);
    for (std::vector<Row>& split : graph.splits) split.resize(100);
    return graph;
  }

  LargeProject() : Project(large_graph()) {
    train({"train.epochs=1"});
    write_file(path() / "ten.csv", "id\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n");
    for (const fs::path& entry : fs::recursive_directory_iterator(path() / "data")) {
      if (entry.filename().string().starts_with("features")) {
        features = entry.lexically_relative(path() / "data");
      }
    }
  }

  /// What a `predict` of ten nodes takes from `read` and `pread`, libraries and all.
  Bytes bytes_read_from(const std::string& dataset) const {
    const Outcome outcome =
        shell(R"(
      "$0" predict run --nodes ten.csv --out ten.npy --force --dataset )" +
              dataset + R"( --set io.engine=pread >&2 && sed -n 's/^rchar: //p' /proc/$$/io)");
    CAPTURE(outcome.err);
    REQUIRE(outcome.exit_code == 0);
    return std::stoull(outcome.out);
  }

  fs::path features;
};

void zero_second_half(std::string& bytes) {
  std::fill(bytes.begin() + std::ssize(bytes) / 2, bytes.end(), '\0');
}

TEST_CASE_METHOD(LargeProject, "a large file is read whole once after a copy, and never again") {
  CHECK(bytes_read_from("data") < kFeatureBytes / 2);
  for (const std::string copy : {"copy", "frozen"}) {
    CAPTURE(copy);
    REQUIRE(shell("cp -a data " + copy).exit_code == 0);
    if (copy == "frozen") REQUIRE(shell("chmod -R a-w frozen").exit_code == 0);
    CHECK(bytes_read_from(copy) > kFeatureBytes);
    CHECK(bytes_read_from(copy) < kFeatureBytes / 2);
  }
  shell("chmod -R u+w frozen");
}

TEST_CASE_METHOD(LargeProject,
                 "deleting a dataset does not have one that shared its files read whole") {
  result({"preprocess", "data", "--split", "0.5,0.25,0.25", "--out", "next"});
  fs::remove_all(path() / "data");
  CHECK(bytes_read_from("next") < kFeatureBytes / 2);
  const Damage zeroed(path() / "next" / features, zero_second_half);
  check_refused({"train", "job.json", "dataset=next", "output=other"}, 3, "damaged");
}

TEST_CASE_METHOD(LargeProject,
                 "a large file that is damaged, in a copy or in place, stops every command") {
  REQUIRE(shell("cp -a data copy").exit_code == 0);
  for (const std::string folder : {"copy", "data"}) {
    const Damage zeroed(path() / folder / features, zero_second_half);
    const std::string dataset = "dataset=" + folder;
    for (const Words& command :
         {Words{"train", "job.json", dataset, "output=other"},
          Words{"train", "job.json", dataset, "--resume"},
          Words{"predict", "run", "--dataset", folder, "--nodes", "ten.csv", "--out", "ten.npy"},
          Words{"partition", "job.json", dataset, "--parts", "2", "--out", "parts"}}) {
      check_refused(command, 3, (folder / features).string() + ": it is damaged");
    }
  }
  CHECK(train({"--resume"})["epochs"].size() == 3);
}

TEST_CASE("a file that is damaged during a run stops it, and the checkpoint is sound") {
  const Project project;
  const std::string settings =
      "--set sampling.batch_size=4 --set train.epochs=12 --set cache.policy=none --set "
      "io.strategy=direct";
  const Outcome outcome = project.shell(R"(
    cp -r data sound
    "$0" train job.json )" + settings + R"( & job=$!
    until [ -e run/metrics.jsonl ]; do kill -0 $job || exit 99; sleep 0.002; done
    dd if=/dev/zero of=$(find data -name 'features*') bs=4096 seek=2 count=4 conv=notrunc
    wait $job)");
  CHECK(outcome.exit_code == 3);
  CHECK_THAT(outcome.err, ContainsSubstring("it is damaged"));
  const Words sound = {"dataset=sound", "sampling.batch_size=4", "train.epochs=12", "--resume"};
  const nlohmann::json resumed = project.train(sound);
  fs::remove_all(project / "run");
  CHECK(results_of(resumed) == results_of(project.train(sound)));
}

TEST_CASE("one flipped bit in a run is refused, or changes no result") {
  const Project project;
  const Words settings = {"train.standardize=true", "train.epochs=2"};
  project.train(settings);
  const auto results = [&](const std::string& name) {
    const bool is_summary = name == "summary.json";
    const std::string out = is_summary ? "out.csv" : "out.npy";
    const Outcome outcome =
        project.ginex({is_summary ? "report" : "predict", "run", "--out", out, "--force"});
    return outcome.exit_code == 0 ? project.read(out) : "refused";
  };
  Random random{RandomKey(4)};
  for (const std::string name : {"model.safetensors", "run.json", "summary.json"}) {
    const std::string sound = results(name);
    REQUIRE(sound != "refused");
    const std::string bytes = project.read("run/" + name);
    // The lowest bit of a digit leaves JSON well formed.
    const std::size_t first = name == "run.json" ? bytes.find("feature_mean") : bytes.size() / 4;
    for (int trial = 0; trial < 4; ++trial) {
      const std::size_t at = bytes.find_first_of("234567", first + random.below(300));
      CAPTURE(name, at);
      const Damage flipped = flip_bit(project / "run" / name, 8 * at);
      const std::string found = results(name);
      CHECK((found == "refused" || found == sound));
      project.check_refused({"inspect", "run", "--verify"}, 3, name);
    }
  }
  const Damage flipped = flip_bit(project / "run/model.safetensors", 8 * 2000);
  project.check_refused({"train", "job.json", settings[0], "train.epochs=3", "--resume"}, 3,
                        "model.safetensors: it is damaged");
}

TEST_CASE("a run's config may be edited, but not in the keys behind its model") {
  const Project project;
  project.train({"train.epochs=1"});
  const std::vector<float> sound = project.predict();
  const auto edited = [&](const char* pointer, const nlohmann::json& value) {
    return Damage(project / "run/config.json", [&](std::string& text) {
      nlohmann::json config = nlohmann::json::parse(text);
      config[nlohmann::json::json_pointer(pointer)] = value;
      text = config.dump();
    });
  };
  {
    const Damage harmless = edited("/memory", "900MiB");
    CHECK(project.predict() == sound);
  }
  const Damage other_fanouts = edited("/sampling/fanouts/1", 2);
  project.check_refused({"predict", "run", "--out", "x.npy"}, 3, "sampling.fanouts");
  project.check_refused({"report", "run", "--out", "x.csv"}, 3, "sampling.fanouts");
}

}  // namespace
}  // namespace ginex::test
