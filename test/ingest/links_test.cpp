#include <catch2/generators/catch_generators.hpp>
#include <set>

#include "ginex/base/random.hpp"
#include "ginex/ingest/pair_list.hpp"
#include "typing.hpp"

namespace ginex::test {
namespace {

struct Links : Typing {
  static Texts sorted(Texts texts) {
    std::ranges::sort(texts);
    return texts;
  }

  static std::string turned(const std::string& pair) {
    const std::size_t mark = pair.find('>');
    return pair.substr(mark + 1) + ">" + pair.substr(0, mark);
  }

  /// A ring of 200 nodes with 1,000 distinct edges, each listed both ways.
  static std::string ring() {
    std::string text;
    for (int edge = 0; edge < 1000; ++edge)
      text += fmt::format("{0},{1}\n{1},{0}\n", edge % 200, (edge + 1 + edge / 200) % 200);
    return text;
  }
};

TEST_CASE_METHOD(Links,
                 "a held-out pair is stored in neither direction, though the edges list it") {
  save({{"e", "src,dst\na,b\nb,c\nc,d\nd,a\na,a\n"},
        {"v", "src,dst\nc,b\n"},
        {"t", "dst,src\ne,a\na,d\n"},
        {"n", "source,target\nb,d\na,c\n"}});
  const std::string command = "--task link --edges e --valid v --test t --test-negatives n";
  const Imported graph = run(command + " --undirected");
  CHECK(graph.edges() == Texts{"a>a", "a>b", "b>a", "c>d", "d>c"});
  CHECK(graph.pairs(Split::train).size() == 2);
  CHECK(graph.pairs(Split::valid) == Texts{"c>b"});
  CHECK(graph.pairs(Split::test) == Texts{"a>e", "d>a"});
  CHECK(graph.pairs(Split::test, PairKind::negative) == Texts{"b>d", "a>c"});
  CHECK(graph.report.held_out_edges == 2);
  CHECK(run(command).edges() == Texts{"a>a", "a>b", "b>c", "c>d"});
}

TEST_CASE_METHOD(
    Links,
    "drawn splits share out the distinct links exactly, and only those for training are stored") {
  save({{"e", ring()}});
  const Imported graph = run("--task link --edges e --undirected");
  CHECK(graph.info.links->pairs == std::array<std::uint64_t, 3>{850, 50, 100});
  Texts stored;
  std::set<std::string> all;
  for (const Split split : kAllSplits) {
    for (const std::string& pair : graph.pairs(split)) {
      all.insert({pair, turned(pair)});
      if (split == Split::train) stored.insert(stored.end(), {pair, turned(pair)});
    }
  }
  CHECK(all.size() == 2000);
  CHECK(graph.edges() == sorted(stored));
  const auto rows = graph.dataset.pairs(Split::train).read_all<Row>();
  int rising = 0;
  int forwards = 0;
  for (std::size_t at = 2; at < rows.size(); at += 2) {
    rising += rows[at] > rows[at - 2] ? 1 : 0;
    forwards += rows[at] < rows[at + 1] ? 1 : 0;
  }
  CHECK(std::abs(rising - 425) < 75);
  CHECK(std::abs(forwards - 425) < 75);
  CHECK(run("--task link --edges e --undirected --seed 1").pairs(Split::test) !=
        graph.pairs(Split::test));
}

TEST_CASE_METHOD(
    Links, "a column gives the links' splits, and the nodes' labels and splits are no features") {
  save({{"e", "u,v,split\n0,1,train\n1,2,valid\n2,3,test\n3,0,\n"},
        {"n", "id,x,label,split\n0,1,0,train\n1,2,1,test\n2,3,0,train\n3,4,1,valid\n"}});
  const Imported graph = run("--task link --edges e --nodes n");
  CHECK(graph.edges() == Texts{"0>1", "3>0"});
  CHECK(graph.pairs(Split::valid) == Texts{"1>2"});
  CHECK(graph.pairs(Split::test) == Texts{"2>3"});
  CHECK(graph.features == Floats{1, 2, 3, 4});
  CHECK(!graph.info.labels);
}

TEST_CASE_METHOD(Links,
                 "a graph that has grown holds out none of what the earlier one trained on") {
  const auto save_graph = [&](int first, int end) {
    std::string edges = "src,dst\n";
    std::string nodes = "id,label\n";
    for (int node = first; node < end; ++node) {
      nodes += fmt::format("n{},{}\n", node, node % 3);
      if (node > first + 1)
        edges += fmt::format("n{0},n{1}\nn{0},n{2}\n", node, node - 1, node - 2);
    }
    save({{"e", edges}, {"n", nodes}});
  };
  const auto seeds = [](const Imported& graph, Split split, int first) {
    Texts names = graph.info.links ? graph.pairs(split) : Texts{};
    for (std::string& pair : names) pair = std::min(pair, turned(pair));
    for (const Row row : graph.dataset.split(split)) names.push_back(std::to_string(first + row));
    return sorted(names);
  };
  const std::string command =
      std::string("--edges e --nodes n --undirected") + GENERATE("", " --task link");
  save_graph(50, 2000);
  const Texts trained = seeds(run(command), Split::train, 50);
  save_graph(0, 2200);
  const Imported grown = run(command);
  const auto trained_among = [&](Split split) {
    const Texts held_out = seeds(grown, split, 0);
    REQUIRE(held_out.size() > 200);
    return std::ranges::count_if(held_out, [&](const std::string& seed) {
      return std::ranges::binary_search(trained, seed);
    });
  };
  CHECK(trained_among(Split::test) == 0);
  // The shares are exact, so the line between training and validation may move a little.
  CHECK(trained_among(Split::valid) < 20);
}

TEST_CASE_METHOD(
    Links, "training that runs past validation is told from held-out pairs that are listed twice") {
  const std::string command = "--task link --edges e --time-column t --valid v";
  save({{"e", "src,dst,t\na,b,1\nb,c,100\nb,a,200\n"}, {"v", "src,dst,t\nc,a,5\na,c,9\n"}});
  CHECK_THAT(run(command).summary, ContainsSubstring("training goes on until 200"));
  save({{"e", "src,dst,t\na,b,1\nb,c,5\nc,a,5\na,c,9\n"}});
  CHECK(run(command).info.time->cut == 5);
}

TEST_CASE_METHOD(Links, "one column that is named for its type tells a pair's ends") {
  save({{"e", "user_id,item_id\n0,0\n1,1\n2,0\n"}, {"t", "item_id,customer\n1,2\n"}});
  const Imported graph =
      run("--task link --edges e --source-type user --target-type item --test t");
  const std::vector<Pair> expected = {{4, 1}};  // The two items come first.
  std::vector<Pair> stored(1);
  read_pairs(graph.dataset.pairs(Split::test), 0, stored);
  CHECK(stored == expected);
  for (const char* text : {"item_id,customer\n1,2\n", "itemId,userId\n1,2\n"})
    CHECK(PairList(file("p", text), graph.dataset, path("")).pairs() == expected);
}

TEST_CASE_METHOD(Links, "ids are read back as predict quotes them for spreadsheets") {
  save({{"e", "src,dst\n=A1,b\n"}});
  const Imported graph = run("--task link --edges e");
  CHECK(PairList(file("p", "source,target\n'=A1,b\n"), graph.dataset, path("")).pairs() ==
        std::vector<Pair>{{0, 1}});
}

TEST_CASE_METHOD(Links, "odd link tasks end well or in a clear error") {
  save({{"one", "0,1\n"},
        {"e", "0,1\n1,2\n2,3\n"},
        {"twice", "0,2\n0,2\n"},
        {"other", "0,2\n"},
        {"far", "0,3\n0,9\n"}});
  const Imported two = run("--task link --edges one");
  CHECK(two.pairs(Split::train) == Texts{"0>1"});
  CHECK_THAT(two.summary, ContainsSubstring("no link is held out for validation"));
  CHECK_THAT(run("--task link --edges e --valid twice").summary,
             ContainsSubstring("1 held-out pair(s) repeat"));
  CHECK_THAT(run("--task link --edges e --valid other --test other").summary,
             ContainsSubstring("in both the validation and the test"));
  CHECK_THAT(refusal("--task link --edges e --node-count 4 --test far"),
             ContainsSubstring("far:2: \"9\" is out of range"));
  CHECK_THAT(refusal("--task link --edges one --test one"),
             ContainsSubstring("no link is left to train on"));
  CHECK_THAT(misuse("--task link --edges e --test-negatives other"),
             ContainsSubstring("Pass --test too"));
  CHECK_THAT(misuse("--edges e --test-negatives other"), ContainsSubstring("--task link"));
  CHECK_THAT(misuse("--task link --edges e --labels one"),
             ContainsSubstring("--labels is for labelled nodes"));
  CHECK_THAT(misuse("--task link --edges e --split 0.5,0.1,0.1"), ContainsSubstring("add up to 1"));
}

TEST_CASE_METHOD(Links, "a second graph keeps all its links if the first one's splits were files") {
  save({{"e", ring()}, {"v", "0,1\n"}});
  const Imported first = run("--task link --edges e --valid v --undirected");
  CHECK(run("--edges e --like " + first.folder()).info.links->pairs ==
        std::array<std::uint64_t, 3>{1000, 0, 0});
}

TEST_CASE_METHOD(Links, "a link task's bytes do not follow the memory or the threads") {
  Random random{RandomKey(1)};
  std::vector<std::int64_t> edges(std::size_t{3} * 700'000);
  for (std::int64_t& value : edges) value = static_cast<std::int64_t>(random.below(5000));
  file("e", integers_npy("(700000, 3)", edges));
  const PreprocessOptions options =
      options_of("--task link --edges e --node-count 5000 --undirected --time-column 2");
  const MemoryBudget budget(kGiB, "--memory");
  const Bytes least = budget.limit() - budget.free() + 120 * kMiB;
  CHECK(import(options, least, 3).fingerprint() == import(options, 2 * kGiB, 1).fingerprint());
}

TEST_CASE_METHOD(Links, "a list of pairs is read by the names of the ends, with its times") {
  save({{"e", "payer,payee,at\na,b,1\nb,c,2\nc,a,3\n"}});
  const Imported graph = run("--task link --edges e --time-column at");
  const PairList list(file("p", "at,payee,payer\n7,a,b\n9,a,c\n"), graph.dataset, path(""));
  CHECK(list.pairs() == std::vector<Pair>{{1, 0}, {2, 0}});
  CHECK(list.times() == std::vector<Time>{7, 9});
  CHECK(PairList(file("p", "a c\n"), graph.dataset, path("")).times().empty());
  CHECK_THAT(message_of<InputError>(
                 [&] { PairList(file("p", "a,b\nb,z\n"), graph.dataset, path("")).pairs(); }),
             ContainsSubstring("p:2: \"z\" is not a node"));
}

TEST_CASE_METHOD(Typing,
                 "held-out pairs are read by the edges' names, or refused if they are no links") {
  save({{"e", "follower,followee\n0,1\n1,2\n2,3\n3,0\n"}});
  const std::string flags = "--task link --edges e --valid v";
  for (const char* header : {"followee,follower", "Followee,Follower", "followee,user"}) {
    save({{"v", std::string(header) + "\n2,0\n"}});
    CHECK(run(flags).pairs(Split::valid) == Texts{"0>2"});
  }
  save({{"v", "follower,followee,label\n0,2,1\n1,3,1\n"}});
  CHECK(run(flags).pairs(Split::valid).size() == 2);
  save({{"v", "follower,followee,label\n0,2,1\n1,3,0\n"}});
  CHECK_THAT(refusal(flags), ContainsSubstring("--valid-negatives"));
  save({{"v", "follower,followee\n"}});
  CHECK_THAT(refusal(flags), ContainsSubstring("names no pair"));
}

}  // namespace
}  // namespace ginex::test
