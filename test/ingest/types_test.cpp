#include <catch2/generators/catch_generators.hpp>
#include <nlohmann/json.hpp>

#include "ginex/dataset/feature_names.hpp"
#include "ginex/ingest/generate.hpp"
#include "ginex/ingest/id_list.hpp"
#include "ginex/ingest/import_flags.hpp"
#include "typing.hpp"

namespace ginex::test {
namespace {

struct Types : Typing {
  Types() {
    save({{"plays.csv", "user_id,item_id\n1,1\n1,2\n2,1\n"},
          {"paper.csv", "id,x,label,split\n7,0.5,a,train\n8,1.5,b,train\n9,2.5,a,test\n"},
          {"wrote.csv", "author,paper\n7,8\nann,7\n"},
          {"cites.csv", "7,8\n"}});
  }

  /// The graph of papers, with a JSON merge patch applied.
  std::string papers(const std::string& patch = "{}") const {
    auto graph = nlohmann::json::parse(R"({
      "nodes": {"paper": {"nodes": "paper.csv"}, "author": {}},
      "edges": {"written_by": {"edges": "wrote.csv", "source_type": "paper", "target_type": "author"},
                "cites": {"edges": "cites.csv", "source_type": "paper", "target_type": "paper", "reverse": false}},
      "task": {"node_type": "paper"}})");
    graph.merge_patch(nlohmann::json::parse(patch));
    file("graph.json", "// Comments are allowed.\n" + graph.dump());
    return "--graph graph.json";
  }
};

TEST_CASE_METHOD(Types,
                 "two types keep their ids apart, and a held-out pair leaves the reverse too") {
  save({{"v", "item_id,user_id\n2,1\n"}});
  const Imported graph =
      run("--task link --edges plays.csv --source-type user --target-type item --valid v");
  CHECK(graph.info.nodes() == 4);
  CHECK(graph.edges() ==
        Texts{"rev_user_item:1>1", "rev_user_item:1>2", "user_item:1>1", "user_item:2>1"});
  CHECK(graph.pairs(Split::valid) == Texts{"1>2"});
  CHECK(graph.info.relations[graph.info.links->relation].name == "user_item");
  CHECK(run("--edges plays.csv --like " + graph.folder()).info.links->pairs[0] == 3);
}

TEST_CASE_METHOD(Types, "a header of two kinds is refused where ids would merge") {
  CHECK_THAT(refusal("--edges plays.csv"), ContainsSubstring("--source-type and --target-type"));
  CHECK(run("--edges plays.csv --source-type node --target-type node").info.nodes() == 2);
  CHECK(run("--edges plays.csv --node-count 3").info.nodes() == 3);
  for (const char* edges : {"payer_id,payee_id\n1,2\n2,1\n", "user_id,friend_id\n1,2\n2,1\n",
                            "userId,movieId\n1,2\n"}) {
    save({{"e", edges}});
    CHECK(run("--edges e").info.nodes() == 2);
  }
}

TEST_CASE_METHOD(Types, "a graph file gives each type its ids, features and relations") {
  const Imported graph = run(papers());
  CHECK(graph.ids == Texts{"7", "ann", "7", "8", "9"});
  CHECK(graph.edges() == Texts{"cites:7>8", "rev_written_by:7>8", "rev_written_by:ann>7",
                               "written_by:7>ann", "written_by:8>7"});
  CHECK(stored_features(graph.dataset, 1) == Floats{0.5, 1.5, 2.5});
  CHECK(feature_columns(graph.dataset, 1) == Texts{"x"});
  CHECK(graph.labels == Floats{kUnlabelled, kUnlabelled, 0, 1, 0});
  CHECK(graph.splits == std::array<Rows, 3>{{{2, 3}, {}, {4}}});
  CHECK(IdList(file("list", "author\n7\n"), graph.dataset, path(""), 0).rows() == Rows{0});
  CHECK(IdList(file("list", "7\n"), graph.dataset, path(""), 1).rows() == Rows{2});
}

TEST_CASE_METHOD(Types, "a second graph with types follows the recipe of each") {
  const Imported first = run(papers(R"({"nodes": {"paper": {"categorical": ["x"]}}})"));
  save({{"paper.csv", "x,id\n2.5,7\n9,8\n"}});
  const Imported second = run(papers(R"({"task": null})") + " --like " + first.folder());
  CHECK(stored_features(second.dataset, 1) == Floats{0, 0, 1, 0, 0, 0});
  CHECK(second.info.labels->names == Texts{"a", "b"});
  CHECK_THAT(misuse(papers(R"({"edges": {"cites": null}})") + " --like " + first.folder()),
             ContainsSubstring("has the relations cites, written_by"));
}

TEST_CASE_METHOD(Types, "a fault in a graph file is named with its place and its remedy") {
  for (const auto& [patch, message] :
       Files{{R"({"edges": {"cites": {"target_type": "papers"}}})",
              R"(edges.cites.target_type: "papers" is no node type)"},
             {R"({"nodes": {"paper": {"feature_colums": "x"}}})",
              R"(The nearest is "feature_columns")"},
             {R"({"relations": {}})", R"("relations" is no key)"},
             {R"({"nodes": {"a/b": {}}})", "cannot be a name"},
             {R"({"nodes": {"paper": {"missing": "none"}}})", "expected one of error, zero, mean"},
             {R"({"edges": {"cites": {"undirected": "yes"}}})", "true or false"},
             {R"({"task": {"node_type": null}})", "the node type is missing"},
             {R"({"task": {"relation": "cites"}})",
              R"("node_type" does not suit a task on links)"}}) {
    CHECK_THAT(misuse(papers(patch)), ContainsSubstring(message));
  }
  CHECK_THAT(misuse(papers() + " --undirected"), ContainsSubstring("cannot stand beside --graph"));
  CHECK_THAT(refusal(papers(R"({"nodes": {"tag": {}}})")),
             ContainsSubstring("the type tag has no nodes"));
  CHECK_THAT(refusal(papers(R"({"nodes": {"paper": {"id_column": "key"}}})")),
             ContainsSubstring(R"(is the key "id_column")"));
  save({{"cites.csv", "source,target\n"}});
  CHECK_THAT(run(papers()).summary, ContainsSubstring("cites.csv: it holds no edges"));
  save({{"graph.json", R"({"nodes": {"a": {}, "a": {}}})"}});
  CHECK_THAT(misuse("--graph graph.json"), ContainsSubstring("stands twice"));
}

TEST_CASE_METHOD(Types, "the schema has a graph file's keys where they may stand") {
  const auto schema = nlohmann::json::parse(graph_file_schema()).at("properties");
  const auto keys = [&](const char* section) {
    return schema.at(section).at("additionalProperties").at("properties");
  };
  CHECK(keys("nodes").contains("foreign_keys"));
  CHECK(keys("edges").at("undirected").at("type") == "boolean");
  CHECK(!keys("edges").contains("labels"));
  CHECK(schema.at("task").at("properties").at("kind").at("enum").back() == "link");
}

TEST_CASE_METHOD(Types,
                 "a foreign key is a relation at its row's time, and an empty one is no edge") {
  save(
      {{"order.csv",
        "id,buyer,day,total\n1,5,2025-01-02,3\n2,,2025-01-03,4\n3,6.0,2025-01-04,5\n4,NA,2025-01-"
        "05,6\n"},
       {"graph.json",
        R"({"nodes": {"user": {}, "order": {"nodes": "order.csv", "time_column": "day", "foreign_keys": {"buyer": "user"}}}})"}});
  const Imported graph = run("--graph graph.json");
  CHECK(graph.edges() == Texts{"order_buyer:1>5@2025-01-02", "order_buyer:3>6@2025-01-04",
                               "rev_order_buyer:5>1@2025-01-02", "rev_order_buyer:6>3@2025-01-04"});
  CHECK(graph.features == Floats{3, 4, 5, 6});
}

TEST_CASE_METHOD(
    Types, "all types store their features in one element type, and int8 has codes for each") {
  save({{"half.npy", npy_file("<f2", "(2, 1)", bytes_of<std::uint16_t>({0x3c00, 0x5640}))},
        {"wrote.csv", "author,paper\n0,8\n"}});
  const std::string command = papers(R"({"nodes": {"author": {"features": "half.npy"}}})");
  CHECK(run(command).info.node_types[0].features.type == ElementType::float32);
  const Imported graph = run(command + " --dtype int8");
  CHECK(graph.features == Floats{1, 100});
  CHECK(std::abs(stored_features(graph.dataset, 1)[2] - 2.5) < 0.005);
}

TEST_CASE_METHOD(Types, "a generated graph with types or times imports as it says") {
  const GenerateOptions options{.nodes = 3001,
                                .edges = 20'000,
                                .features = GENERATE(0U, 4U),
                                .classes = 3,
                                .train_nodes = 100,
                                .types = GENERATE(1U, 3U),
                                .timed = GENERATE(false, true)};
  WorkerPool pool(2);
  const Imported graph = run(fmt::format(
      "{}", fmt::join(generate(options, path("raw"), Overwrite::no, pool).import_arguments, " ")));
  CHECK(graph.info.nodes() == 3001);
  CHECK(graph.info.edges() == 40'000);
  CHECK(graph.info.relations.size() == options.types * options.types);
  CHECK(graph.info.features().width == options.features);
  CHECK(graph.info.split_sizes == std::array<Row, 3>{100, 20, 20});
  REQUIRE(graph.info.labels->timed == options.timed);
  if (options.timed)
    CHECK(3 * std::ranges::min(graph.dataset.split_times(Split::train).read_all<Time>()) >=
          2 * graph.info.time->last);
}

TEST_CASE_METHOD(Typing, "a graph file may be in UTF-16, as PowerShell writes it") {
  const std::string text =
      R"({"nodes": {"a": {}, "b": {}}, "edges": {"r": {"edges": "e", "source_type": "a", "target_type": "b"}}})";
  std::string wide = "\xff\xfe";
  for (const char letter : text) wide += {letter, '\0'};
  save({{"e", "src,dst\n0,1\n"}, {"narrow", text}, {"wide", wide}});
  CHECK(run("--graph wide").fingerprint() == run("--graph narrow").fingerprint());
}

}  // namespace
}  // namespace ginex::test
