#include "ginex/config/config.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>

#include "ginex/base/error.hpp"
#include "ginex/config/reference.hpp"
#include "ginex/storage/file.hpp"
#include "support/errors.hpp"

namespace ginex {
namespace {

using Catch::Matchers::ContainsSubstring;

Config parse(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return parse_config({.file = "jobs/first.json", .text = text, .overrides = overrides, .rank = 3});
}

Config with(const std::vector<std::string>& overrides) {
  return parse(R"({"dataset": "d"})", overrides);
}

std::string refusal(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return test::message_of<UsageError>([&] { parse(text, overrides); });
}

std::filesystem::path source_root() {
  const char* root = std::getenv("GINEX_SOURCE");  // NOLINT(concurrency-mt-unsafe)
  return root == nullptr ? "." : root;
}

TEST_CASE("a config that names only its dataset gets the documented defaults") {
  const Config config = with({});
  CHECK(config.output == "runs/first");
  CHECK(config.io.scratch == "runs/first/scratch");
  CHECK(config.model.type == "sage");
  CHECK(config.model.hidden == 256);
  CHECK(config.sampling.eval_fanouts == std::vector{10, 10, 10});
  CHECK_FALSE(config.sampling.batch_size);
  CHECK(config.cache.policy == CachePolicyKind::belady);
  CHECK(config.train.lr == 0.003F);
  CHECK_FALSE(config.memory);
  CHECK_FALSE(config.train.patience);
}

TEST_CASE("a config means the same however it was saved") {
  const std::string text = GENERATE(
      "\xEF\xBB\xBF{\r\n\"dataset\": \"d\",\r\n\"train\": {\"epochs\": 20} // twenty\r\n}\r\n",
      R"(/* note */ {"train": {"epochs": 2e1}, "dataset": "d", "model": {}})",
      R"({"$schema": "schema.json", "dataset": "d", "train.epochs": 20.0})");
  const Config config = parse(text);
  CHECK(config.dataset == "d");
  CHECK(config.train.epochs == 20);
}

TEST_CASE("an override is JSON or else text, and the last one wins") {
  const Config config =
      with({"train.epochs=3", "train.epochs=4", "memory=2GiB", "cache.feature_size=10%",
            "sampling.fanouts=[5,-1]", "dataset=2024", "output=a=b", "io.strategy=sweep",
            R"(model={"type": "gat", "heads": 4})", "train.class_weights=[1,2.5]"});
  CHECK(config.train.epochs == 4);
  CHECK(config.memory == 2 * kGiB);
  CHECK(config.cache.feature_size == CacheSize{CacheSize::Unit::share, 0.1});
  CHECK(config.sampling.eval_fanouts == std::vector{5, -1});
  CHECK(config.dataset == "2024");
  CHECK(config.io.scratch == "a=b/scratch");
  CHECK(config.io.strategy == ReadStrategy::sweep);
  CHECK(config.model.heads == 4);
  CHECK(config.train.class_weights.listed == std::vector{1.0F, 2.5F});
}

TEST_CASE("a bad setting is refused with its cause or its remedy") {
  const auto [assignment, advice] = GENERATE(table<std::string, std::string>({
      {"train.epoch=3", R"(Did you mean "train.epochs")"},
      {"epochs=3", R"(Did you mean "train.epochs")"},
      {"train.batch_size=3", R"(Did you mean "sampling.batch_size")"},
      {"cache.neighbour_size=0", R"(Did you mean "cache.neighbor_size")"},
      {R"(trian={"lr": 1})", R"(Did you mean "train.lr")"},
      {"model=gcn", R"(such as "model.type")"},
      {"train.epochs", "KEY=VALUE"},
      {"train.epochs=0", "from 1 to"},
      {"train.epochs=2.5", "whole number"},
      {"seed=-1", "from 0"},
      {"train.lr=1e-60", "above 0"},
      {"model.dropout=1", "below 1"},
      {"memory=lots", "6GiB"},
      {"cache.feature_size=0.1", "10%"},
      {"cache.policy=fifo", R"("belady", "vip")"},
      {"sampling.fanouts=10,10", "[15, 10]"},
      {"sampling.fanouts=[10,0]", "-1 or at least 1"},

      {"model.heads=2", R"(belongs to the model "gat")"},
      {"model.residual=true", R"(belongs to the model "gat")"},
      {R"(model={"type": "gat", "heads": 3})", "must divide"},
      {"output=${GINEX_NEVER_SET}/run", "${GINEX_NEVER_SET}, which is not set"},
      {"output=${OPEN", "no closing"},
      {"output=\xFF", "not UTF-8"},
  }));
  const std::string message = refusal(R"({"dataset": "d"})", {assignment});
  CHECK(message.starts_with("--set " + assignment));
  CHECK_THAT(message, ContainsSubstring(advice));
}

TEST_CASE("both lists of fan-outs have one length, which `auto` takes from the other") {
  const std::string job = R"({"dataset": "d", "sampling.eval_fanouts": [5]})";
  CHECK(parse_config({.file = "job.json", .text = job}).sampling.fanouts == std::vector{10});
  CHECK_THAT(refusal(job, {"sampling.fanouts=[5,5]"}), ContainsSubstring("has 1 entries"));
}

TEST_CASE("a bad file is refused by name, with the place or the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"{}", R"("dataset" is missing)"},
      {"", "line 1"},
      {"[1]", "one JSON object"},
      {"{\"dataset\": \"d\",\n\"seed\": 1,\n}", "line 3"},
      {std::string("\xFF\xFE{\0}\0", 6), "UTF-8"},
      {R"({"dataset": "d", "seed": 1, "seed": 2})", "twice"},
      {R"({"dataset": "d", "train.lr": 1, "train": {"lr": 2}})", "twice"},
      {R"({"dataset": "d", "seed": 1e999})", "overflow"},
      {std::string(100'000, '['), "nested"},
      {std::string(33, '[') + std::string(33, ']'), "nested more than 32 deep"},
      {std::string(32, '[') + "1" + std::string(32, ']'), "one JSON object"},
  }));
  CHECK(refusal(text).starts_with("jobs/first.json: "));
  CHECK_THAT(refusal(text), ContainsSubstring(cause));
}

TEST_CASE("paths expand, and are written back as they were given") {
  setenv("GINEX_TEST_DISK", "/ssd", 1);  // NOLINT(concurrency-mt-unsafe)
  const Config config = with({"io.scratch=${GINEX_TEST_DISK}/{rank}", "memory=auto"});
  CHECK(config.io.scratch == "/ssd/3");

  const std::string text = format_config(config);
  CHECK_THAT(text, ContainsSubstring("${GINEX_TEST_DISK}/{rank}"));
  const Config again = parse_config({.file = "config.json", .text = text});
  CHECK(again.written == config.written);
  CHECK(again.output == "runs/first");
}

TEST_CASE("only what can alter a loss counts among the values behind it") {
  const ConfigValues plain = values_behind_losses(with({}));
  CHECK(plain ==
        values_behind_losses(with({"memory=1GiB", "cache.policy=lru", "train.epochs=99",
                                   "sampling.superbatch_size=2", "io.engine=pread", "train.lr=3e-3",
                                   "model.norm=none", "train.weight_decay=0.0",
                                   "sampling.eval_fanouts=[10,10,10]"})));
  const std::string change = GENERATE("seed=1", "train.lr=0.1", "model.hidden=8",
                                      "sampling.fanouts=[2]", "train.max_batches=1");
  CHECK(plain != values_behind_losses(with({change})));
}

TEST_CASE("every recipe parses") {
  int recipes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source_root() / "configs")) {
    CHECK_NOTHROW(parse_config({.file = entry.path(), .text = read_file(entry.path())}));
    ++recipes;
  }
  CHECK(recipes >= 2);
}

TEST_CASE("the manual's table of keys is the one that `ginex config --markdown` prints") {
  CHECK_THAT(read_file(source_root() / "docs/config.md"),
             ContainsSubstring("\n\n" + config_table() + "\n"));
}

}  // namespace
}  // namespace ginex
