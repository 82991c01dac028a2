#include "ginex/dataset/times.hpp"

#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "ginex/dataset/feature_names.hpp"
#include "ginex/ingest/id_list.hpp"
#include "parquet_files.hpp"
#include "typing.hpp"

namespace ginex::test {
namespace {

using Times = Typing;

TEST_CASE_METHOD(Times,
                 "repeated events are kept in order of time, each no earlier than its ends") {
  save({{"e", "src,dst,t\na,b,9\na,b,2\nc,b,1\na,b,2\n"}, {"n", "id,since\na,0\nb,0\nc,5\n"}});
  const Imported graph = run("--edges e --nodes n --time-column t --node-time-column since");
  CHECK(graph.neighbors[1] == Rows{0, 0, 2, 0});
  CHECK(graph.dataset.edge_times()->read_all<Time>() == std::vector<Time>{2, 2, 5, 9});
  CHECK(graph.info.features().width == 0);
}

TEST_CASE_METHOD(Times, "one instant is one time in text and in Parquet of any unit") {
  const auto edges = [&](const std::string& content) {
    save({{"e", content}});
    return run("--edges e --time-column t").edges();
  };
  const auto in_parquet = [&](const std::shared_ptr<arrow::DataType>& type,
                              const std::string& value) {
    return edges(parquet_of({{"src", arrow::int32(), "[0]"},
                             {"dst", arrow::int32(), "[1]"},
                             {"t", type, "[" + value + "]"}}));
  };
  const Texts instant = {"0>1@2025-03-04T10:30:00Z"};
  CHECK(edges("src,dst,t\n0,1,2025-03-04 12:30:00+02:00\n") == instant);
  CHECK(in_parquet(arrow::timestamp(arrow::TimeUnit::SECOND), "1741084200") == instant);
  CHECK(in_parquet(arrow::timestamp(arrow::TimeUnit::MILLI, "Asia/Tokyo"), "1741084200000") ==
        instant);
  CHECK(in_parquet(arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), "1741084200000000") == instant);
  CHECK(in_parquet(arrow::timestamp(arrow::TimeUnit::NANO), "-1") ==
        Texts{"0>1@1969-12-31T23:59:59.999999999Z"});
  CHECK(in_parquet(arrow::date32(), "20151") == Texts{"0>1@2025-03-04"});
  CHECK(in_parquet(arrow::date64(), "1741046400000") == Texts{"0>1@2025-03-04"});
  CHECK(in_parquet(arrow::float64(), "1741084200.25") == Texts{"0>1@1741084200.25"});
  CHECK(edges("src,dst,t\n0,1,1741084200000000002\n0,1,1741084200000000001\n") ==
        Texts{"0>1@1741084200000000001", "0>1@1741084200000000002"});
  CHECK(edges("src,dst,t\n0,1,1741084200.000000002\n0,1,3\n") ==
        Texts{"0>1@1741084200.000000002", "0>1@3"});
}

TEST_CASE_METHOD(Times, "a bad time, weight or value is refused by file and line") {
  for (const auto& [row, message] :
       Files{{",1,1", "e:3: a time is missing"},
             {"03/04/2025,1,1", "e:3: \"03/04/2025\" is ambiguous"},
             {"17,1,1", "e:3: the time \"17\" is a number"},
             {"9999-12-31,1,1", "e:3: the time \"9999-12-31\" is out of range"},
             {"2025-01-02,-1,1", "e:3: the weight \"-1\" is negative"},
             {"2025-01-02,,1", "e:3: the weight"},
             {"2025-01-02,1,", "e:3, column \"x\": the value is empty"},
             {"2025-01-02,1,card", "e:3, column \"x\": \"card\" is not"}}) {
    save({{"e", "src,dst,t,w,x\n0,1,2025-01-01,1,1\n1,0," + row + "\n"}});
    CHECK_THAT(refusal("--edges e --time-column t --weight-column w --edge-features x"),
               ContainsSubstring(message));
  }
}

TEST_CASE_METHOD(Times,
                 "edge features are scaled by the past, go with both directions, and keep their "
                 "scale in a second graph") {
  const std::string past = "src;dst;t;w;x\n0;1;1;0,5;10\n1;2;2;2;20\n2;0;3;3;40\n";
  const std::string flags =
      "--task link --edges e --undirected --time-column t --weight-column w --edge-features x "
      "--split-times 4,5";
  save({{"e", past + "0;1;4;1;1e9\n0;1;5;1;1e9\n"}});
  const Imported first = run(flags);
  // The median of the past is 20, and the others are 10 and 20 from it.
  CHECK(stored_edges(first.dataset)[0][0] ==
        TinyEdge{1, 0, 0, 1, 0.5, {static_cast<float>(std::asinh(-0.5))}});
  CHECK(stored_edges(first.dataset)[2][1] ==
        TinyEdge{0, 2, 0, 3, 3, {static_cast<float>(std::asinh(1.0))}});
  save({{"e", "src;dst;t;w;x\n0;1;8;1;60\n"}});
  CHECK(stored_edges(run("--edges e --like " + first.folder()).dataset)[0][0].features ==
        Floats{static_cast<float>(std::asinh(2.0))});
}

TEST_CASE_METHOD(Times, "links are split by time without cutting a tie, and all are stored") {
  std::string edges = "src,dst,t\n";
  for (int edge = 0; edge < 20; ++edge)
    edges += fmt::format("{},{},{}\n", edge + 1, edge, edge == 14 ? 13 : edge);
  save({{"e", edges}});
  const Imported graph = run("--task link --edges e --undirected --time-column t");
  CHECK(graph.info.edges() == 40);
  CHECK(graph.info.links->pairs == std::array<std::uint64_t, 3>{13, 4, 3});
  CHECK(graph.info.time->cut == 13);
  CHECK(std::ranges::is_permutation(graph.pairs(Split::test),
                                    Texts{"18>17@17", "19>18@18", "20>19@19"}));
  const Imported drawn = run("--task link --edges e --time-column t --split 0.5,0.25,0.25");
  CHECK(drawn.info.links->pairs == std::array<std::uint64_t, 3>{10, 5, 5});
  CHECK_THAT(drawn.summary, ContainsSubstring("too good"));
}

TEST_CASE_METHOD(Times, "given pairs with times are stored once, and are not trained on") {
  save({{"e", "src,dst,t\n0,1,1\n0,1,2\n"},
        {"v", "src,dst,t\n0,1,2\n1,2,3\n"},
        {"n", "src,dst,t\n0,2,2\n"},
        {"bare", "src,dst\n0,2\n"}});
  const Imported graph = run("--task link --edges e --time-column t --valid v --valid-negatives n");
  CHECK(graph.edges() == Texts{"0>1@1", "0>1@2", "1>2@3"});
  CHECK(graph.pairs(Split::train) == Texts{"0>1@1"});
  CHECK(graph.pairs(Split::valid, PairKind::negative) == Texts{"0>2@2"});
  CHECK(graph.info.time->cut == 2);
  CHECK_THAT(refusal("--task link --edges e --time-column t --valid v --valid-negatives bare"),
             ContainsSubstring("bare: it has no column \"t\""));
}

TEST_CASE_METHOD(Times, "a node has a label at each of many times") {
  const std::string labels = "account,at,fraud\nb,9,1\na,7,0\nb,3,0\na,,\na,5,1\n";
  save({{"e", "src,dst,t\na,b,1\n"}, {"l", labels}, {"twice", labels + "a,5,0\n"}});
  const std::string flags =
      "--edges e --time-column t --id-column account --label-time-column at --split-times 8,9 "
      "--labels ";
  const Imported graph = run(flags + "l");
  CHECK(graph.examples(Split::train) == Texts{"b@3=0", "a@5=1", "a@7=0"});
  CHECK(graph.examples(Split::test) == Texts{"b@9=1"});
  CHECK(graph.info.time->cut == 8);
  const IdList list(file("list", "at,account\n4,b\n"), graph.dataset, path(""));
  CHECK(list.rows() == Rows{0});
  CHECK(list.times() == std::vector<Time>{4});
  CHECK_THAT(refusal(flags + "twice"),
             ContainsSubstring("twice:7: an earlier row has the same node and the same time"));
  CHECK(run("--edges e --like " + graph.folder()).info.labels->timed);
}

TEST_CASE_METHOD(
    Times,
    "a label follows its node by a tick, and the features' statistics come from before the cut") {
  save({{"e", "src,dst\na,b\n"},
        {"n", "id,since,x,kind,label\na,1,2,u,0\nb,2,,v,1\nc,3,4,u,0\nd,4,900,w,1\n"}});
  const Imported graph =
      run("--edges e --nodes n --node-time-column since --categorical kind --missing mean "
          "--split-times 4,5");
  CHECK(graph.examples(Split::valid) == Texts{"d@5=1"});
  CHECK(graph.features == Floats{2, 1, 0, 3, 0, 1, 4, 1, 0, 900, 0, 0});
}

TEST_CASE_METHOD(Times, "dates are features only if named, and a random split warns of them") {
  save({{"e", "src,dst\n0,1\n"},
        {"timed", "src,dst,timestamp\n0,1,5\n"},
        {"n", "id,born,label\n0,1970-01-03,0\n1,1969-12-31 12:00,1\n"}});
  const Imported skipped = run("--edges e --nodes n");
  CHECK(skipped.report.skipped_columns.at(0).type == "dates");
  CHECK_THAT(skipped.summary, ContainsSubstring("too good. Pass --node-time-column"));
  const Imported named = run("--edges e --nodes n --feature-columns born");
  CHECK(named.features == Floats{2, -0.5});
  CHECK(feature_names(named.dataset) == Texts{"born"});
  CHECK_THAT(named.summary, !ContainsSubstring("too good"));
  CHECK(run("--edges e --nodes n --like " + named.folder()).features == named.features);
  CHECK_THAT(run("--edges timed --nodes n --feature-columns born").summary,
             ContainsSubstring("Pass --time-column timestamp"));
}

TEST_CASE_METHOD(Times,
                 "times that count from 1970 in two units are refused, as are rounded ones") {
  save({{"e", "src,dst,at\n0,1,1735792793\n1,2,1735792794\n"},
        {"milli", "src,dst,at\n0,1,1735792793000\n"},
        {"l", "id,at,label\n0,1742652444000,0\n1,1742652445000,1\n"},
        {"counter", "src,dst,at\n0,1,5\n1,2,1735792793\n2,0,1735792793000\n"},
        {"excel", "src,dst,at\n0,1,1.73579E+12\n"},
        {"numpy", "src,dst,at\n0,1,1.735792793000000000e+09\n1,2,1.735792794000000000e+09\n"}});
  CHECK_THAT(refusal("--edges e --time-column at --labels l --label-time-column at"),
             ContainsSubstring("e:2: the time counts seconds") &&
                 ContainsSubstring("l:2 counts milliseconds"));
  const Imported graph = run("--edges e --time-column at");
  CHECK_THAT(refusal("--edges milli --like " + graph.folder()),
             ContainsSubstring("--like counts seconds"));
  CHECK_THROWS_AS(parse_time("1743000000000", *graph.info.time), UsageError);
  CHECK(parse_time("1743000000", *graph.info.time) == 1743000000);
  CHECK(run("--edges counter --time-column at").info.time->last == 1735792793000);
  CHECK_THAT(refusal("--edges excel --time-column at"), ContainsSubstring("may have been rounded"));
  CHECK(run("--edges numpy --time-column at").edges() == graph.edges());
}

TEST_CASE_METHOD(Times, "a graph with times warns of a column named like one that it passes over") {
  const auto summary_with = [&](const std::string& column) {
    save({{"e", "src,dst,t\n0,1,1\n"},
          {"n", "id,x," + column + "\n0,1,2025-01-03\n1,2,2025-01-04\n"},
          {"l", "id,at,label\n0,2,0\n1,3,1\n"}});
    return run("--edges e --time-column t --nodes n --labels l --label-time-column at").summary;
  };
  CHECK_THAT(summary_with("date"),
             ContainsSubstring("the later ones too. Pass --node-time-column"));
  CHECK_THAT(summary_with("born"), !ContainsSubstring("is passed over"));
}

TEST_CASE_METHOD(Times,
                 "an edge's amount may have its thousands grouped by a space that does not break") {
  const auto print_with = [&](const std::string& space) {
    save({{"e", "src;dst;x\n0;1;3" + space + "384,57\n1;2;5,5\n2;0;7\n"}});
    return run("--edges e --edge-features x").fingerprint();
  };
  CHECK(print_with("\u00a0") == print_with(""));
  CHECK(print_with("\u202f") == print_with(""));
}

TEST_CASE_METHOD(Times, "an edge's value whose mark is unclear is refused, however late it comes") {
  const int whole_rows = GENERATE(1, 5000);
  const auto save_with = [&](const std::string& last) {
    std::string text = "src;dst;x\n";
    for (int row = 0; row < whole_rows; ++row) text += "0;1;7\n";
    save({{"e", text + "1;2;" + last + "\n"}});
  };
  save_with("1.25");
  const std::string fraction = run("--edges e --edge-features x").fingerprint();
  for (const std::string cell : {"1.250", "1,250"}) {
    save_with(cell);
    for (const std::string flag : {"--edge-features x", "--weight-column x"}) {
      CHECK_THAT(refusal("--edges e " + flag),
                 ContainsSubstring(fmt::format("e:{}: \"{}\" may be", whole_rows + 2, cell)));
    }
  }
  CHECK(run("--edges e --edge-features x --decimal comma").fingerprint() == fraction);
}

}  // namespace
}  // namespace ginex::test
