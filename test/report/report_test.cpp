#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <ranges>
#include <regex>

#include "ginex/base/error.hpp"
#include "ginex/experiment/grid.hpp"
#include "ginex/report/listing.hpp"
#include "ginex/report/report_file.hpp"
#include "ginex/run/speed_limit.hpp"
#include "support/errors.hpp"

namespace ginex::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Texts = std::vector<std::string>;

ReportedRun made_run(RunSettings settings, double accuracy = 0.5, std::uint64_t rows_read = 10) {
  const Scores scores{{Metric::accuracy, accuracy}, {Metric::loss, 1}};
  return {.name = "run",
          .state = RunState::finished,
          .settings = std::move(settings),
          .loss_keys = {"seed", "dataset", "model.hidden"},
          .metric = Metric::accuracy,
          .epochs = {{.loss = 2,
                      .batches = 4,
                      .seconds = 1,
                      .valid = scores,
                      .costs = {.rows_needed = 100, .rows_read = rows_read}}},
          .valid = scores,
          .test = scores};
}

Texts pieces_of(const std::string& text, char separator) {
  Texts pieces;
  for (const auto piece : std::views::split(text, separator))
    pieces.emplace_back(piece.begin(), piece.end());
  return pieces;
}

/// Of a CSV with no quotes.
Texts csv_column(const std::string& csv, const std::string& title) {
  const Texts lines = pieces_of(csv.substr(0, csv.size() - 1), '\n');
  const Texts titles = pieces_of(lines.front(), ',');
  Texts cells;
  for (const std::string& line : lines | std::views::drop(1)) {
    REQUIRE(pieces_of(line, ',').size() == titles.size());
    cells.push_back(pieces_of(line, ',').at(std::ranges::find(titles, title) - titles.begin()));
  }
  return cells;
}

Texts captures_in(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          std::sregex_token_iterator()};
}

TEST_CASE("mean and spread cover the finished runs that differ only in seed") {
  const auto run = [](const char* rate, const char* seed, double accuracy) {
    return made_run({{"train.lr", rate}, {"seed", seed}, {"model.type", "gin"}}, accuracy);
  };
  std::vector runs = {run("1", "0", 0.25), run("2", "0", 0.125), run("1", "1", 0.5),
                      run("1", "2", 0.75), run("1", "3", 0.99)};
  runs.back().state = RunState::unfinished;
  const Comparison comparison = compare(runs);
  CHECK(comparison.varied == Texts{"train.lr", "seed"});

  const std::string csv = report_csv(comparison);
  CHECK(csv_column(csv, "seed_runs") == Texts{"3", "1", "3", "3", ""});
  CHECK(csv_column(csv, "test_accuracy_mean") == Texts{"0.5", "0.125", "0.5", "0.5", ""});
  CHECK(csv_column(csv, "test_accuracy_std") == Texts{"0.25", "", "0.25", "0.25", ""});
  for (const std::string& text : {describe_comparison(comparison), report_html(comparison)}) {
    CHECK_THAT(text, ContainsSubstring("0.5000 ± 0.2500"));
    CHECK_THAT(text, ContainsSubstring("4 finished, 1 unfinished"));
  }
}

TEST_CASE("users' text stays text in the page, the picture and the terminal") {
  const std::string text = "\"'></title></svg><script>&lt;\x1B";
  std::vector<ReportedRun> runs;
  for (const std::string& dataset : {text, text + "2"}) {
    for (const char* size : {"1%", "2%"}) {
      runs.push_back(made_run({{"dataset", dataset}, {"size" + text, size}, {"shared", text}}));
      runs.back().name = runs.back().advice = text;
    }
  }
  runs.push_back({.name = text, .state = RunState::failed, .error = text});
  const Comparison comparison = compare(runs);
  for (const std::string& markup :
       {report_html(comparison), report_html(compare({runs.front()})), report_svg(comparison)}) {
    CHECK_THAT(markup, ContainsSubstring("&#34;&#39;&#62;&#60;/title&#62;"));
    CHECK(captures_in(markup, "(<script|&lt;|'>|\x1B)").empty());
  }
  CHECK_THAT(describe_comparison(comparison), !ContainsSubstring("\x1B"));
}

TEST_CASE("the winner has the best mean validation score, and comes first") {
  const auto run = [](const char* rate, const char* seed, double valid, double test) {
    ReportedRun made = made_run({{"train.lr", rate}, {"seed", seed}}, valid);
    made.test[Metric::accuracy] = test;
    made.valid[Metric::loss] = valid;
    return made;
  };
  std::vector runs = {run("1", "0", 0.9, 0.99), run("1", "1", 0.1, 0.99), run("2", "0", 0.6, 0.1),
                      run("2", "1", 0.7, 0.1), run("3", "0", 0.99, 0.99)};
  runs.back().state = RunState::unfinished;
  const Comparison comparison = compare(runs);
  CHECK(comparison_json(comparison).at("best") == comparison_json(comparison).at("groups").at(1));
  const std::string page = report_html(comparison);
  CHECK_THAT(page, ContainsSubstring("Best: train.lr=2, with a validation accuracy of 0.6500."));
  CHECK_THAT(page, ContainsSubstring("Its lead is within the spread"));
  runs[0] = run("1", "0", 0.11, 0.99);
  CHECK_THAT(report_html(compare(runs)), !ContainsSubstring("Its lead"));
  CHECK(page.find("0.6500 ±") < page.find("0.5000 ±"));
  CHECK(page.find("<h2>Quality") == page.find("<h2>"));

  for (ReportedRun& one : runs) one.metric = Metric::loss;
  CHECK(compare(runs).best()->settings.at("train.lr") == "1");
  for (ReportedRun& one : runs) one.valid.clear();
  CHECK(comparison_json(compare(runs)).at("best").is_null());
}

TEST_CASE("the page leaves out plots that are flat") {
  const auto charts = [](double accuracy, std::uint64_t rows_read) {
    const std::string page = report_html(
        compare({made_run({{"seed", "0"}, {"model.hidden", "8"}}),
                 made_run({{"seed", "0"}, {"model.hidden", "16"}}, accuracy, rows_read)}));
    return captures_in(page, "aria-label=\"([^\"]*)\"");
  };
  CHECK(charts(0.5, 10).empty());
  CHECK(charts(0.501, 10) == Texts{"Validation accuracy"});
  CHECK(charts(0.5, 20) == Texts{"Rows that miss the cache, %"});
}

TEST_CASE("one run's page has its confusion matrix and its precision-recall curve") {
  ReportedRun run = made_run({});
  run.details = {.confusion = {.classes = {"<a>", "b"}, .counts = {{3, 1}, {0, 2}}},
                 .precisions = {1, 0.5}};
  run.details = details_from(details_json(run.details));
  const std::string page = report_html(compare({run}));
  CHECK(captures_in(page, "<td style[^>]* title=\"([^\"]*)\"") ==
        Texts{"&#60;a&#62; as &#60;a&#62;: 3, 75.0%", "&#60;a&#62; as b: 1, 25.0%",
              "b as b: 2, 100.0%"});
  CHECK(captures_in(page, "<polyline points=\"([^\"]*) \"") ==
        Texts{"58.0,36.0 206.0,36.0 354.0,131.0"});
}

TEST_CASE("no cell of the CSV is a formula") {
  std::vector<ReportedRun> runs;
  for (const char* text : {"=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "-3"}) {
    runs.push_back(
        {.name = text, .state = RunState::failed, .error = text, .settings = {{"=key", text}}});
  }
  for (const char* title : {"run", "error", "'=key"}) {
    CHECK(csv_column(report_csv(compare(runs)), title) ==
          Texts{"'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "' =A1", "-3"});
  }
  runs.front().name = "a\",=B1\n=C1";
  CHECK_THAT(report_csv(compare(runs)), ContainsSubstring("\n\"a\"\",=B1\n=C1\",failed,"));
}

TEST_CASE("a numeric setting is an axis, with a line for each value of the others") {
  const auto run = [](const char* policy, const char* size, std::uint64_t rows_read) {
    return made_run({{"cache.policy", policy}, {"cache.feature_size", size}}, 0.5, rows_read);
  };
  const std::string svg = report_svg(
      compare({run("lru", "1GiB", 30), run("lru", "512MiB", 60), run("lru", "auto", 9),
               run("vip", "1GiB", 0), run("vip", "768MiB", 15), run("none", "1GiB", 99)}));
  CHECK(captures_in(svg, "<title>(\\w+)<") == Texts{"lru", "vip"});
  // The plot spans 58 to 354 across, and 226 to 36 for 0% to 60%.
  CHECK(captures_in(svg, "</title><polyline points=\"([^\"]*) \"") ==
        Texts{"58.0,36.0 354.0,131.0", "206.0,178.5 354.0,226.0"});
  CHECK_THROWS_AS(report_svg(compare({run("lru", "1%", 1), run("lru", "1GiB", 1)})), UsageError);
}

Texts grid_names(const Texts& lists, const Texts& overrides = {}) {
  Texts names;
  const ConfigSource source{
      .file = "job.json", .text = R"({"dataset":"d"})", .overrides = overrides};
  for (const GridPoint& point : expand_grid(source, "out", lists)) {
    CHECK(point.config.output == "out/" + point.name);
    names.push_back(point.name);
  }
  return names;
}

TEST_CASE("runs are named for their values, safely and distinctly") {
  CHECK(grid_names({"seed=[1,2]", "sampling.fanouts=[[15,10],[-1]]"}) ==
        Texts{"sampling.fanouts=15_10,seed=1", "sampling.fanouts=-1,seed=1",
              "sampling.fanouts=15_10,seed=2", "sampling.fanouts=-1,seed=2"});

  const std::string long_path(400, 'x');
  const Texts names = grid_names({R"js(dataset=["../a/b","../a b",".._a_b","$(x)\n*","é","è",")js" +
                                      long_path + R"(","y)" + long_path + R"("])",
                                  R"(model=[{"type":"gat","heads":2},{}])"});
  CHECK(std::set(names.begin(), names.end()).size() == 16);
  for (const std::string& name : names)
    CHECK(std::regex_match(name, std::regex("dataset=[\\w.,=%+-]{1,240}")));
}

TEST_CASE("lists that would repeat a run or void a setting are refused") {
  const auto check = [](const Texts& lists, const Texts& overrides, const std::string& text) {
    CHECK_THAT(message_of<UsageError>([&] { grid_names(lists, overrides); }),
               ContainsSubstring(text));
  };
  check({"seed=[]"}, {}, "at least one value");
  check({"seed"}, {}, "KEY=JSON_LIST");
  check({"seed=[1,1]"}, {}, "seed=1 twice");
  check({"seed=[1]", "seed=[2]"}, {}, "varied twice");
  check({"model.hidden=[1,2]", R"(model=[{"hidden":3}])"}, {}, "another overrides");
  check({"seed=[1]"}, {"seed=2"}, "also varied");
  check({R"(output=["a"])"}, {}, "under --out");
  check({"seed=[1]"}, {"output=a"}, "under --out");
  check({"model.heads=[1,2]"}, {}, R"(belongs to the model "gat")");
}

TEST_CASE("the advice names the stage that set the pace, and a setting that is in the way") {
  const auto advice = [](double wait, LoadCosts costs, const Texts& overrides = {}) {
    costs.rows_needed = 1000;
    const EpochRecord epoch{
        .seconds = 10, .compute_seconds = 10 - wait, .wait_seconds = wait, .costs = costs};
    const SpeedLimit limit = speed_limit_of(
        {.history = {.finished = {epoch}, .used = {.cache_rows = 50, .neighbor_cache_bytes = 1}},
         .threads = 1U << 20U,
         .device = "cpu",
         .config = parse_config({.text = R"({"dataset":"d"})", .overrides = overrides})},
        1);
    return limit.stage + " " + limit.setting;
  };
  const LoadCosts slow_disk{.sample_seconds = 1, .read_seconds = 9.9, .rows_read = 600};
  CHECK(advice(7, slow_disk) == "read memory");
  CHECK(advice(7, slow_disk, {"cache.feature_size=1%"}) == "read cache.feature_size");
  CHECK(advice(7, slow_disk, {"cache.policy=lru"}) == "read cache.policy");
  CHECK(advice(7, slow_disk, {"io.strategy=direct"}) == "read io.strategy");
  CHECK(advice(7, {.read_seconds = 9, .rows_read = 50}) == "read sampling.fanouts");
  CHECK(advice(7, {.read_seconds = 9, .rows_remote = 600}) == "read cluster.replication");
  CHECK(advice(7, {.sample_seconds = 9}, {"cache.neighbor_size=0"}) ==
        "sample cache.neighbor_size");
  CHECK(advice(7, {.plan_seconds = 9}) == "inspect cache.policy");

  // Reading that the model hides, a lead-in, and reading within the model's own passes.
  CHECK(advice(0.2, slow_disk) == "compute model.hidden");
  CHECK(advice(3, {.sample_seconds = 2, .read_seconds = 2}) == "compute model.hidden");
  CHECK(advice(0.2, {.rows_read = 600}) == "compute memory");
}

}  // namespace
}  // namespace ginex::test
