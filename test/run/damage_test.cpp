#include "support/damage.hpp"

#include <catch2/catch_test_macros.hpp>

#include "ginex/base/error.hpp"
#include "ginex/base/random.hpp"
#include "support/project.hpp"

namespace ginex::test {
namespace {

namespace fs = std::filesystem;

/// Makes each of an array's values far too large for an offset, a row or a class.
Damage spoil_values(const fs::path& path) {
  return {path,
          [](std::string& bytes) { std::fill(bytes.begin() + kPageBytes, bytes.end(), '\x7e'); }};
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

/// Its dataset has ids and self-loops. `parts` is that in two parts, and so has every kind of file.
struct DamageProject : Project {
  static TinyGraph graph_with_ids() {
    TinyGraph graph = small_graph();
    graph.edges.push_back({.source = 5, .target = 5});
    for (Row node = 0; node < graph.nodes; ++node) graph.ids.push_back("n" + std::to_string(node));
    return graph;
  }

  DamageProject() : Project(graph_with_ids()) {
    result({"partition", "job.json", "--parts", "2", "--method", "stream", "--out", "parts"});
  }

  /// Stages a trace and a plan, and returns their folders.
  std::array<fs::path, 2> stage() const {
    const nlohmann::json staged = result({"inspect", "job.json"}, cached);
    return {path() / staged.at("traces").at(0).get<std::string>(),
            path() / staged.at("plans").at(0).get<std::string>()};
  }

  const Words cached = {"cache.feature_size=10%", "io.strategy=direct", "train.epochs=1"};
};

TEST_CASE("a run's JSON that is nested very deeply is refused") {
  const Project project;
  project.train({"train.epochs=1"});
  const std::string deep =
      R"({"seed": )" + std::string(200'000, '[') + std::string(200'000, ']') + "}";
  for (const char* name : {"run/config.json", "run/summary.json"}) {
    const Damage nested(project / name, [&](std::string& bytes) { bytes = deep; });
    project.check_refused({"report", "run", "--out", "runs.csv"}, 3, "nested more than");
    project.check_refused({"inspect", "run", "--verify"}, 3, "nested more than");
  }
}

TEST_CASE_METHOD(DamageProject, "any file of a dataset that is cut short stops training") {
  const std::vector<fs::path> files = files_below(path() / "parts");
  CHECK(files.size() == 14);
  for (std::size_t index = 0; const fs::path& file : files) {
    const Bytes size = fs::file_size(file);
    const Bytes kept = std::array{size - 1, size / 2, Bytes{0}}[index++ % 3];
    const Damage cut(file, [&](std::string& bytes) { bytes.resize(kept); });
    check_refused({"train", "job.json", "dataset=parts"}, 3, file.lexically_relative(path()));
  }
}

TEST_CASE_METHOD(DamageProject, "one flipped bit in any file of a dataset stops training") {
  for (const fs::path& file : files_below(path() / "parts")) {
    const Damage flipped = flip_bit(file, 8 * fs::file_size(file) - 32);
    check_refused({"train", "job.json", "dataset=parts"}, 3, file.lexically_relative(path()));
  }
}

TEST_CASE_METHOD(DamageProject, "one flipped bit in any file of any artifact fails verifying") {
  const auto [trace, plan] = stage();
  train(cached);
  Random random{RandomKey(1)};
  for (const fs::path& folder :
       {path() / "data", path() / "parts", trace, plan, path() / "run/checkpoints/00000001"}) {
    CHECK(result({"inspect", folder, "--verify"})["verified"] == true);
    const std::vector<fs::path> files = files_below(folder);
    for (const fs::path& file : files) {
      const std::uint64_t bits = 8 * fs::file_size(file);
      for (const std::uint64_t bit :
           {std::uint64_t{0}, random.below(std::min<std::uint64_t>(bits, 640)), random.below(bits),
            random.below(bits), bits - 1}) {
        CAPTURE(file, bit);
        const Damage flipped = flip_bit(file, bit);
        CHECK_THROWS_AS(Artifact::open(folder).verify(), InputError);
      }
    }
    for (const fs::path& file : {files.front(), folder / kManifestName}) {
      const Damage flipped = flip_bit(file, 8 * fs::file_size(file) - 3);
      check_refused({"inspect", folder, "--verify"}, 3, file.filename());
    }
  }
}

TEST_CASE_METHOD(DamageProject, "an offset or a row out of range in a dataset is an error") {
  train({"dataset=parts", "train.epochs=1"});
  const auto check = [&](const std::string& name, const Words& command) {
    const Damage manifest(path() / "parts" / kManifestName, [](std::string& /*unchanged*/) {});
    const Damage spoiled = spoil_values(path() / "parts" / name);
    rewrite_checksums(path() / "parts");
    check_refused(command, 3, name);
  };
  const Words training = {"train", "job.json", "dataset=parts", "output=other",
                          "cache.neighbor_size=0"};
  for (const char* name : {"offsets.npy", "neighbors.npy", "self_loops.npy", "original_rows.npy",
                           "train.npy", "labels.npy"}) {
    check(name, training);
  }
  for (const char* name : {"neighbors.npy", "current_rows.npy", "id_offsets.npy"}) {
    check(name, {"predict", "run", "--exact", "--out", "scores.csv"});
  }
  check("neighbors.npy",
        {"partition", "job.json", "dataset=parts", "--parts", "2", "--out", "again"});
}

TEST_CASE("a run's record with a value of the wrong kind is refused by name") {
  const Project project;
  project.train({"train.epochs=1"});
  const auto check = [&](const std::string& key, const std::string& value) {
    const Damage changed(project / "run/run.json", [&](std::string& text) {
      nlohmann::json record = nlohmann::json::parse(text);
      record[key] = "<value>";
      text = record.dump();
      text.replace(text.find(R"("<value>")"), 9, value);
    });
    project.check_refused({"predict", "run", "--out", "scores.npy"}, 3, "run.json");
    project.check_refused({"train", "job.json", "--resume"}, 3, "run.json");
  };
  check("threads", "-1");
  check("recipe", "7");
  check("recipe", std::string(1'000'000, '[') + std::string(1'000'000, ']'));
}

TEST_CASE_METHOD(DamageProject, "a damaged trace or plan is refused before it is followed") {
  const auto [trace, plan] = stage();
  Words training = {"train", "job.json"};
  training.insert(training.end(), cached.begin(), cached.end());
  for (const fs::path& file : {trace / "batches.npy", trace / "blocks.npy", plan / "batches.npy",
                               plan / "changesets.npy", plan / "misses.npy", plan / "fill.npy"}) {
    const Damage spoiled = spoil_values(file);
    check_refused(training, 3, file.lexically_relative(path()));
  }
  // A trace's index is read before its checksum is. Its last entry is an array's length.
  const Damage lengthened(trace / "batches.npy", [](std::string& bytes) { bytes.back() = 1; });
  check_refused(training, 3, "does not describe the trace's blocks");
}

}  // namespace
}  // namespace ginex::test
