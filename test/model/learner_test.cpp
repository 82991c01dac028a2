#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <utility>

#include "ginex/base/error.hpp"
#include "ginex/storage/file.hpp"
#include "reference.hpp"

namespace ginex::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Each model with narrow and with wide rows.
LearnerOptions any_form() {
  const char* type = GENERATE("sage", "gcn", "gat", "gin");
  LearnerOptions options = small_options(type, GENERATE(21, 131));
  options.norm = "batch";
  return options;
}

void train_briefly(Rig& rig, std::uint32_t first = 0) {
  for (std::uint32_t index = first; index < first + 2; ++index) rig.train(rig.draw(300, index));
}

}  // namespace

TEST_CASE("Training is bit-identical whatever the chunks, lanes and threads") {
  const LearnerOptions options = any_form();
  CAPTURE(options.type, options.inputs[0].features.width);
  Rig whole(options, 1, 4000);
  whole.delivery = {.chunk_rows = 4000, .lanes = 1};
  train_briefly(whole);
  for (const std::size_t chunk_rows : {1, 777}) {
    Rig cut(options, 3, 4000);
    cut.delivery = {.chunk_rows = chunk_rows, .lanes = 3};
    train_briefly(cut);
    CHECK((cut.state() == whole.state()));
  }
}

TEST_CASE("A step makes few passes over its rows, and marks the last") {
  constexpr Pass kMore = Pass::more_follow;
  const auto [type, width, training, scoring] =
      GENERATE_COPY(table<const char*, std::uint32_t, std::vector<Pass>, std::vector<Pass>>(
          {{"sage", 96, {}, {}},
           {"sage", 97, {kMore, Pass::last}, {Pass::last}},
           {"gat", 96, {kMore, kMore, Pass::last}, {kMore, Pass::last}},
           {"gat", 97, {kMore, Pass::last}, {Pass::last}}}));
  Rig rig(small_options(type, width));
  rig.train(rig.draw(10));
  CHECK(rig.passes == training);
  rig.score(rig.draw(10));
  CHECK(rig.passes == scoring);
}

TEST_CASE("A step's stated memory covers that of every smaller batch") {
  const Rig rig(any_form());
  const StepNeeds step = rig.learner.step_needs(Purpose::train);
  BatchShape shape{.targets = {0, 0, 0}, .edges = {0, 0, 0}};
  Bytes stated = step.bytes({});
  const Bytes least = stated;
  for (std::uint64_t growth = 1; growth < 1'000'000; growth *= 3) {
    for (std::uint64_t* size : {&shape.rows, &shape.targets[0], &shape.edges[0], &shape.targets[1],
                                &shape.edges[1], &shape.targets[2], &shape.edges[2]}) {
      *size += growth;
      const Bytes smaller = std::exchange(stated, step.bytes(shape));
      REQUIRE(stated >= smaller);
    }
  }
  CHECK(stated > least + shape.targets[0] * rig.options.hidden * sizeof(float));
}

TEST_CASE("A step's estimated time follows its rows, its purpose and the threads") {
  const LearnerOptions options = any_form();
  const auto seconds = [&](std::uint64_t rows, unsigned threads, Purpose purpose) {
    const BatchShape shape{.targets = {rows, rows, rows}, .edges = {0, 0, 0}, .rows = rows};
    return Learner::step_needs(options, threads, purpose).seconds(shape);
  };
  const double usual = seconds(1000, 2, Purpose::train);
  CHECK(usual > 0);
  CHECK(seconds(2000, 2, Purpose::train) == 2 * usual);
  CHECK(seconds(1000, 4, Purpose::train) == usual / 2);
  CHECK(seconds(1000, 2, Purpose::score) < usual);
}

TEST_CASE("An empty batch changes nothing, and one without edges trains") {
  Rig rig(any_form());
  rig.train(rig.draw(20));
  const SavedTensors before = rig.state();
  const StepResult result = rig.train(rig.draw(0));
  CHECK(result.loss_sum == 0);
  CHECK(result.loss_weight == 0);
  CHECK(result.outputs.empty());
  CHECK(rig.score(rig.draw(0)).embeddings.empty());
  CHECK((rig.state() == before));

  const DrawnBatch alone = rig.draw(20, 1, 0);
  const ReferenceStep expected = reference_step(rig, alone, Purpose::train);
  CHECK(relative_error(rig.train(alone).outputs, expected.outputs) < 1e-4);
}

TEST_CASE("Steps follow Adam with weight decay added to the gradient") {
  LearnerOptions options = small_options("sage");
  options.weight_decay = 0.1F;
  Rig rig(options);
  const std::string name = "convs.1.lin_r.weight";
  std::vector<double> expected = rig.state().at(name).values;
  std::vector<double> first(expected.size());
  std::vector<double> second(expected.size());
  for (std::uint32_t step = 1; step <= 3; ++step) {
    const DrawnBatch drawn = rig.draw(50, step);
    const auto gradients = reference_step(rig, drawn, Purpose::train).gradients.at(name).values;
    for (std::size_t index = 0; index < expected.size(); ++index) {
      const double gradient = gradients[index] + 0.1 * expected[index];
      first[index] = 0.9 * first[index] + 0.1 * gradient;
      second[index] = 0.999 * second[index] + 0.001 * gradient * gradient;
      expected[index] -= Rig::kLearningRate * first[index] / (1 - std::pow(0.9, step)) /
                         (std::sqrt(second[index] / (1 - std::pow(0.999, step))) + 1e-8);
    }
    rig.train(drawn);
  }
  CHECK(relative_error(rig.state().at(name).values, expected) < 1e-4);
}

TEST_CASE("Ranks step along the mean over all their seeds, and share running statistics") {
  LearnerOptions options = small_options("sage");
  options.norm = "batch";
  std::vector<std::vector<float>> messages;
  std::vector<ReferenceStep> alone;
  std::vector<double> weights;
  std::vector<double> rows;
  for (const std::uint32_t seeds : {30, 90}) {
    Rig rank(options);
    const DrawnBatch drawn = rank.draw(seeds, 1);
    alone.push_back(reference_step(rank, drawn, Purpose::train));
    rows.push_back(static_cast<double>(drawn.nodes.size()));
    weights.push_back(rank.train(drawn,
                                 [&](std::span<float> values) {
                                   messages.emplace_back(values.begin(), values.end());
                                 })
                          .loss_weight);
  }

  Rig idle(options);
  idle.train(idle.draw(0), [&](std::span<float> values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      values[index] += messages[0][index] + messages[1][index];
    }
  });
  const auto blend = [](const SavedTensor& a, const SavedTensor& b, const std::vector<double>& by,
                        double scale) {
    std::vector<double> mean;
    mean.reserve(a.values.size());
    for (std::size_t index = 0; index < a.values.size(); ++index) {
      mean.push_back(scale * (by[0] * a.values[index] + by[1] * b.values[index]) / (by[0] + by[1]));
    }
    return mean;
  };
  const SavedTensors state = idle.state();
  const std::string weight = "convs.0.lin_l.weight";
  CHECK(relative_error(
            state.at("adam.exp_avg." + weight).values,
            blend(alone[0].gradients[weight], alone[1].gradients[weight], weights, 0.1)) < 1e-4);
  const std::string variance = "norms.0.module.running_var";
  CHECK(relative_error(state.at(variance).values,
                       blend(alone[0].state[variance], alone[1].state[variance], rows, 1)) < 1e-4);
  CHECK(state.at("norms.0.module.num_batches_tracked").values == std::vector<double>{1});
}

TEST_CASE("Weights start as PyG's do, and follow from the seed") {
  const auto [type, name, bound] = GENERATE(table<const char*, const char*, double>(
      {{"sage", "convs.0.lin_r.weight", 1 / std::sqrt(21.0)},
       {"gin", "convs.1.nn.lins.1.weight", 1 / std::sqrt(24.0)},
       {"gcn", "convs.0.lin.weight", std::sqrt(6 / 45.0)},
       {"gat", "convs.2.lin.weight", std::sqrt(6 / 29.0)}}));
  LearnerOptions options = small_options(type);
  const std::vector<double> values = Rig(options).state().at(name).values;
  const auto [lowest, highest] = std::ranges::minmax(values);
  for (const double extreme : {-lowest, highest}) {
    CHECK(extreme <= bound);
    CHECK(extreme > 0.9 * bound);
  }
  CHECK(Rig(options).state().at(name).values == values);
  ++options.seed;
  CHECK(Rig(options).state().at(name).values != values);
}

TEST_CASE("A saved state goes on exactly, and saved weights score alike") {
  LearnerOptions options = small_options("gin");
  options.norm = "batch";
  Rig first(options);
  train_briefly(first);
  first.learner.save_state(first.folder / "state");
  first.learner.save_weights(first.folder / "weights");

  Rig resumed(options);
  resumed.learner.load_weights(first.folder / "weights");
  CHECK(std::ranges::equal(resumed.score(resumed.draw(50)).outputs,
                           first.score(first.draw(50)).outputs));
  resumed.learner.load_state(first.folder / "state");
  train_briefly(first, 2);
  train_briefly(resumed, 2);
  CHECK((resumed.state() == first.state()));
}

TEST_CASE("A damaged file or another model's weights are refused, and change nothing") {
  Rig rig(small_options("sage"));
  const std::filesystem::path path = rig.folder / "weights";
  const std::vector<float> before = rig.learner.weights();
  LearnerOptions other = rig.options;
  ++other.seed;
  const auto check_refusal = [&](const char* cause, const auto& damage) {
    Learner(other, rig.graph, rig.pool).save_weights(path);
    write_file(path, damage(read_file(path)));
    CHECK_THROWS_AS(rig.learner.load_weights(path), InputError);
    CHECK_THROWS_WITH(rig.learner.load_weights(path),
                      ContainsSubstring(path.string()) && ContainsSubstring(cause));
    CHECK(rig.learner.weights() == before);
  };
  const auto intact = [](const std::string& bytes) { return bytes; };
  check_refusal("cut short",
                [](const std::string& bytes) { return bytes.substr(0, bytes.size() - 1); });
  check_refusal("not a safetensors", [](const std::string& bytes) { return "text" + bytes; });
  check_refusal("not a safetensors", [](std::string bytes) { return bytes.replace(8, 1, "["); });
  other.norm = "layer";
  check_refusal("norms.0.bias is not expected", intact);
  other.hidden = 8;
  check_refusal("has shape [8,21] instead of [24,21]", intact);
  other.type = "gcn";
  check_refusal("convs.0.lin_l.weight is missing", intact);
}

}  // namespace ginex::test
