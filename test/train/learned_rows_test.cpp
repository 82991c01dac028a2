#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <map>

#include "ginex/base/random.hpp"
#include "support/project.hpp"

namespace ginex::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using nlohmann::json;

/// Batches of at most 80 nodes, so that a cache of a tenth of the rows holds one.
Words with_rows(Words more = {}) {
  more.insert(more.begin(), {"model.embedding=8", "sampling.fanouts=[3,1]",
                             "sampling.batch_size=10", "train.max_batches=30"});
  return more;
}

TinyGraph graph_for_rows(std::uint32_t features) { return random_graph(2, 900, 6000, features, 3); }

std::map<Row, std::vector<float>> rows_kept_in(const fs::path& run) {
  const std::vector<Row> nodes =
      ArrayFile(File::open(run / "learned_rows/nodes.npy")).read_all<Row>();
  const auto values = ArrayFile(File::open(run / "learned_rows/rows.npy")).read_all<float>();
  std::map<Row, std::vector<float>> rows;
  for (std::size_t at = 0; at < nodes.size(); ++at)
    rows[nodes[at]].assign(&values[9 * at], &values[9 * at] + 9);
  REQUIRE(rows.size() > 500);
  return rows;
}

TEST_CASE("losses and learned rows are the same whether the table fits in memory or not") {
  const std::uint32_t features = GENERATE(0, 5);
  const Project project(graph_for_rows(features));
  const std::string model = features == 0 ? "model.type=sage" : "model.type=gat";
  const Outcome in_memory = project.ginex({"train", "job.json", "--json"}, with_rows({model}));
  REQUIRE(in_memory.exit_code == 0);
  CHECK_THAT(in_memory.err, ContainsSubstring("The learned rows fit in memory"));
  const json expected = results_of(json::parse(in_memory.out));
  const std::vector<float> scores = project.predict();

  for (const Words& storage :
       {Words{"cache.embedding_size=10%"},
        Words{"cache.embedding_size=0", "sampling.superbatch_size=1", "io.engine=pread"},
        Words{"cache.embedding_size=40%", "sampling.superbatch_size=7", "threads=1",
              "cache.feature_size=5%"}}) {
    CAPTURE(storage);
    Words command = with_rows({model, "output=small", "--force", "--json"});
    command.insert(command.begin(), {"train", "job.json"});
    const Outcome outcome = project.ginex(command, storage);
    REQUIRE(outcome.exit_code == 0);
    CHECK_THAT(outcome.err, ContainsSubstring("each epoch up to"));
    CHECK(results_of(json::parse(outcome.out)) == expected);
    CHECK((rows_kept_in(project / "small") == rows_kept_in(project / "run")));
    CHECK((project.predict(storage) == scores));
  }
}

TEST_CASE("the best epoch's learned rows are the ones kept, tested and predicted with") {
  // With wrong labels, validation soon gets worse.
  TinyGraph graph = graph_for_rows(0);
  for (const Row node : graph.splits[1]) graph.labels[node] = static_cast<float>(node % 3);
  const Project project(graph);
  const json longer =
      project.train(with_rows({"train.epochs=6", "train.metric=loss", "train.embedding_lr=1"}));
  const int best = longer.at("best_epoch");
  REQUIRE(best < 6);
  const auto rows = rows_kept_in(project / "run");
  const std::vector<float> scores = project.predict();
  const json shorter =
      project.train(with_rows({fmt::format("train.epochs={}", best), "train.metric=loss",
                               "train.embedding_lr=1", "--force"}));
  CHECK(shorter.at("test") == longer.at("test"));
  CHECK((rows_kept_in(project / "run") == rows));
  CHECK((project.predict() == scores));
  CHECK(fs::hard_link_count(project / "run/learned_rows/rows.npy") == 2);

  project.train({"--force", "model.embedding=0"});
  CHECK_FALSE(project.has("run/learned_rows"));
}

TEST_CASE(
    "a run with learned rows that is stopped or killed, and resumed, ends as an undisturbed one "
    "does") {
  const Project project(graph_for_rows(4));
  const Words settings = with_rows({"train.epochs=12", "cache.embedding_size=10%"});
  Words whole = settings;
  whole.insert(whole.end(), {"output=undisturbed", "cache.embedding_size=auto"});
  const json undisturbed = project.train(whole);

  CHECK(project.signal_training("TERM", 0.005, settings) == 143);
  Random random(RandomKey(4));
  for (int kills = 0; kills < 5; ++kills)
    project.signal_training("KILL", 0.05 * random.unit(), settings);
  const json resumed = project.result({"train", "job.json", "--resume"}, settings);
  CHECK(results_of(resumed) == results_of(undisturbed));
  CHECK((rows_kept_in(project / "run") == rows_kept_in(project / "undisturbed")));
}

TEST_CASE("damaged or missing learned rows are refused") {
  const Project project(graph_for_rows(0));
  project.train(with_rows());
  std::string bytes = project.read("run/learned_rows/rows.npy");
  bytes.back() ^= 1;
  write_file(project / "run/learned_rows/rows.npy", bytes);
  project.check_refused({"inspect", "run", "--verify"}, 3, "rows.npy: it is damaged");
  project.check_refused({"predict", "run", "--out", "x.csv"}, 3, "rows.npy: it is damaged");
  fs::remove_all(project / "run/learned_rows");
  project.check_refused({"inspect", "run", "--verify"}, 3, "learned_rows: it is missing");
  project.check_refused({"predict", "run", "--out", "x.csv"}, 3, "learned_rows: it is missing");
}

/// The datasets `data`, and `grown` with the nodes in another order and 50 more that only they link
/// to. A node's label shows only in its learned row, and in a feature that is nearly all noise.
struct GrownProject : Project {
  static constexpr int kOld = 400;

  GrownProject() {
    import("data", kOld, false);
    import("grown", kOld + 50, true);
  }

  void import(const std::string& name, int count, bool reversed) const {
    std::string nodes = "id,size,label,split\n";
    std::string edges = "source,target\n";
    for (int at = 0; at < count; ++at) {
      const int node = reversed ? count - 1 - at : at;
      nodes += fmt::format("n{},{},c{},{}\n", node,
                           1000 + mix_bits(node + 7) % 900 + (node < kOld ? 0 : 500),
                           mix_bits(node + 1) % 4,
                           node % 10 < 2    ? "train"
                           : node % 10 == 5 ? "valid"
                           : node % 10 == 6 ? "test"
                                            : "");
      if (node % 10 < 8) edges += fmt::format("n{},n{}\n", node, node + 1);
    }
    write_file(*this / "nodes.csv", nodes);
    write_file(*this / "edges.csv", edges);
    result({"preprocess", "--nodes", "nodes.csv", "--edges", "edges.csv", "--id-column", "id",
            "--label-column", "label", "--split-column", "split", "--undirected", "--out", name,
            "--force"});
  }
};

TEST_CASE("on another graph, learned rows go to the nodes of the same id") {
  const GrownProject project;
  project.train({"model.embedding=8"});
  const std::vector<float> before = project.predict({"--exact"});
  fs::remove_all(project / "data");
  const std::vector<float> after = project.predict({"--exact", "--dataset", "grown"});
  REQUIRE(after.size() == 4 * (GrownProject::kOld + 50));
  CHECK(std::ranges::all_of(after, [](float score) { return std::isfinite(score); }));
  std::vector<float> reordered;
  for (auto end = after.end(); reordered.size() < before.size(); end -= 4)
    reordered.insert(reordered.end(), end - 4, end);
  CHECK(distance(before, reordered) < 1e-4);
}

TEST_CASE("train.init starts from another run's weights, feature preparation and learned rows") {
  const GrownProject project;
  const bool has_rows = GENERATE(true, false);
  const std::string rows = has_rows ? "model.embedding=8" : "model.embedding=0";
  const Words settings = {"train",
                          "job.json",
                          rows,
                          "train.eval_every=0",
                          "model.dropout=0",
                          "sampling.fanouts=[-1,-1]"};
  project.result(settings, {"train.epochs=30"});
  const std::vector<float> expected = project.predict({"--dataset", "grown"});

  // At so low a rate the model stays as it started. Nodes that the first run has not trained get
  // other first values.
  const Words warm = {"dataset=grown",
                      "output=warm",
                      "train.init=run",
                      "train.lr=1e-9",
                      has_rows ? "train.embedding_lr=1e-9" : "train.embedding_lr=auto",
                      "train.epochs=1"};
  project.result(settings, warm);
  fs::rename(project / "run", project / "first");
  Words longer = warm;
  longer.insert(longer.end(), {"train.epochs=2", "--resume"});
  project.result(settings, longer);
  fs::rename(project / "warm", project / "run");
  const std::vector<float> found = project.predict();
  for (std::size_t node = 0; node < GrownProject::kOld; node += 10) {
    const std::size_t at = found.size() - 4 * (node + 1);
    CHECK(distance(std::span(found).subspan(at, 4), std::span(expected).subspan(at, 4)) < 1e-4);
  }
}

TEST_CASE(
    "a model that has trained on what is now held out says so, in its summary and in predict") {
  const Project project;
  const auto draw = [&](const std::string& name, const std::string& shares,
                        const std::string& seed) {
    project.result({"preprocess", "data", "--split", shares, "--seed", seed, "--out", name});
  };
  draw("first", "0.6,0.2,0.2", "0");
  project.train({"dataset=first", "train.epochs=1"});
  const auto check = [&](const std::string& name, bool leaks) {
    const auto warns = [](const nlohmann::json& result) {
      return result.at("warnings").dump().find("now held out") != std::string::npos;
    };
    CHECK(warns(project.train({"dataset=" + name, "train.epochs=1", "train.init=run",
                               "output=" + name + "-run"})) == leaks);
    CHECK(warns(project.result({"predict", "run", "--dataset", name, "--nodes", "test", "--out",
                                name + ".csv"})) == leaks);
  };
  draw("reseeded", "0.6,0.2,0.2", "1");
  check("reseeded", true);
  draw("less", "0.4,0.3,0.3", "0");
  check("less", true);
  draw("more", "0.8,0.1,0.1", "0");
  check("more", false);
}

TEST_CASE("train.init refuses a run whose model does not fit") {
  const Project project;
  project.train({"model.embedding=4"});
  write_dataset(project / "wider", random_graph(1, 600, 5000, 13, 4));
  write_dataset(project / "more", random_graph(1, 600, 5000, 12, 5));
  const auto check = [&](const std::string& change, int exit_code, const std::string& text) {
    project.check_refused({"train", "job.json", "model.embedding=4", "train.init=run",
                           "output=warm", "--force", change},
                          exit_code, text);
    CHECK_FALSE(project.has("warm"));
  };
  check("model.hidden=8", 2, R"("model.hidden" was 16 and is now 8)");
  check("sampling.fanouts=[3]", 2, "2 layers");
  check("model.embedding=5", 2, "model.embedding");
  check("dataset=wider", 3, "13 features");
  check("dataset=more", 3, "labels");
  check("train.init=data", 3, "not a run");
  check("output=run", 2, "another \"output\"");
}

}  // namespace
}  // namespace ginex::test
