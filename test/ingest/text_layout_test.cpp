#include <fmt/format.h>

#include <catch2/generators/catch_generators.hpp>

#include "reading.hpp"

namespace ginex::test {
namespace {

struct TextLayouts : Importing {
  Texts edges_of(const std::string& text, PreprocessOptions options = {}) {
    options.edges = {file("edges", text)};
    return edges_in(import(options));
  }

  std::string refusal_of(const std::string& text, PreprocessOptions options = {}) {
    options.edges = {file("edges", text)};
    return failure(options);
  }

  PreprocessOptions among(const Texts& ids) const {
    return {.nodes = {file("nodes", fmt::format("id,x\n{},1\n", fmt::join(ids, ",1\n")))}};
  }
};

TEST_CASE_METHOD(
    TextLayouts,
    "digits in a first line do not tell a header from an edge, but the flag or the nodes do") {
  for (const std::string header : {"\"V1\",\"V2\"\n", "X1,X2\n", "col_0,col_1\n"}) {
    const std::string text = header + "Ann,Bob\nBob,Cy\n";
    CHECK_THAT(refusal_of(text), ContainsSubstring("edges:1") && ContainsSubstring("--header yes"));
    CHECK(edges_of(text, {.header = true}) == Texts{"Ann>Bob", "Bob>Cy"});
    CHECK(edges_of(text, among({"Ann", "Bob", "Cy"})) == Texts{"Ann>Bob", "Bob>Cy"});
  }
  for (const std::string words : {"admin,user\nu1,u2\n", "head,tail\ntail,head\n"}) {
    CHECK_THAT(refusal_of(words), ContainsSubstring("--header no"));
    CHECK(edges_of(words, {.header = false}).size() == 2);
  }
  const std::string text = "root,admin\nu1,u2\nu2,u3\n";
  const Texts all = {"root>admin", "u1>u2", "u2>u3"};
  CHECK_THAT(refusal_of(text), ContainsSubstring("--header no"));
  CHECK(edges_of(text, {.header = false}) == all);
  CHECK(edges_of(text, among({"root", "admin", "u1", "u2", "u3"})) == all);
}

TEST_CASE_METHOD(TextLayouts, "a first line needs no flag where the rows below show what it is") {
  const auto [text, edges] = GENERATE(table<std::string, Texts>({
      {"V1,V2\n1,2\n", {"1>2"}},
      {"payer,payee,amount\nann,bob,2.5\n", {"ann>bob"}},
      {"user_id,item_id\nu1,i7\n", {"u1>i7"}},
      {"node_1,node_2\nann,bob\n", {"ann>bob"}},
      {"0,1\nann,bob\n", {"ann>bob"}},
      {"from,to\nto,be\n", {"to>be"}},
      {"u1,i7\nu22,i8\n", {"u1>i7", "u22>i8"}},
      {"0a1b2c3d,f4e5d6c7\nbb11cc22,9f9f9f9f\n", {"0a1b2c3d>f4e5d6c7", "bb11cc22>9f9f9f9f"}},
      {"ann,bob\nbob,cy\n", {"ann>bob", "bob>cy"}},
      {"# dst src\n1 2\n", {"2>1"}},
      {"#target,source\na,b\n", {"b>a"}},
      {"My graph\nsrc dst\na b\n", {"a>b"}},
      {"Who pays whom\nMay, 2024\n\npayer;payee\n1;2\n", {"1>2"}},
  }));
  CAPTURE(text);
  CHECK(edges_of(text) == edges);
}

TEST_CASE_METHOD(TextLayouts,
                 "--header for a node table of words alone leaves the edges as they are") {
  PreprocessOptions options{.nodes = {file("nodes", "ann,rare\nbob,good\ncy,good\n")}};
  CHECK_THAT(refusal_of("src,dst\nann,bob\n", options),
             ContainsSubstring("nodes:1") && ContainsSubstring("--header"));
  options.header = false;
  CHECK(edges_of("src,dst\nann,bob\n", options) == Texts{"ann>bob"});
  options = {.nodes = {file("nodes", "person,mood\nann,sad\nbob,glad\n")}, .header = true};
  CHECK(edges_of("ann,bob\n", options) == Texts{"ann>bob"});
}

TEST_CASE_METHOD(TextLayouts,
                 "--header for the edges leaves the labels and the splits as they are") {
  for (const bool header : {false, true}) {
    const Imported graph = import(
        {.edges = {file("e", header ? "V1,V2\nann,bob\n" : "ann,bob\n")},
         .labels = {file("y", std::string(header ? "" : "id,label\n") + "ann,u\nbob,v\ncy,u\n")},
         .id_column = "0",
         .header = header,
         .split_files = {file("t", header ? "ann\nbob\n" : "id\nann\nbob\n")}});
    CHECK(edges_in(graph) == Texts{"ann>bob"});
    CHECK(graph.labels == Floats{0, 1, 0});
    CHECK(graph.splits[0] == Rows{0, 1});
  }
}

TEST_CASE_METHOD(TextLayouts, "an id may start with a comment's mark, in any line") {
  const std::string mark = GENERATE("#", "%", "##");
  const std::string separator = GENERATE(",", " ", "\t");
  const std::string one = mark + "x";
  const std::string other = mark + "y";
  const std::string text =
      fmt::format("{0} tags\n{1}{3}{2}\n{2}{3}z\nz{3}{1}\n", mark, one, other, separator);
  const Texts all = {one + ">" + other, other + ">z", "z>" + one};
  CHECK(edges_of(text) == all);
  CHECK(edges_of(text, {.nodes = {file("nodes", one + ",1\n" + other + ",2\nz,3\n")}}) == all);
}

TEST_CASE_METHOD(
    TextLayouts,
    "a marked line that may be an edge is settled by the rows, the nodes or the flag") {
  CHECK(edges_of("%20,%41\n", among({"%20", "%41"})) == Texts{"%20>%41"});
  CHECK(edges_of("#1,2\n3,4\n") == Texts{"3>4"});
  CHECK(edges_of("#made today\nsrc dst\na b\n") == Texts{"a>b"});
  CHECK(edges_of("#made today\na b\n", among({"a", "b"})) == Texts{"a>b"});
  CHECK(edges_of("# a\na #\n", among({"#", "a"})) == Texts{"#>a", "a>#"});
  CHECK_THAT(refusal_of("#a,b\nb,c\n"), ContainsSubstring("--header"));
  CHECK(edges_of("#a,b\nb,c\n", {.header = false}) == Texts{"#a>b", "b>c"});
  CHECK(edges_of("#a,b\nb,c\n", {.header = true}) == Texts{"b>c"});
}

TEST_CASE("each line of a text is a row or is counted, whatever ends the lines") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const Texts lines = {"# one", "% two", "Title: edges",     "",        "src dst",
                       "1 2",   "",      "# half way there", "src dst", "2  3",
                       "# end"};
  const std::string text = fmt::to_string(fmt::join(lines, end));
  const TablePtr table = table_of(text, {.role = TableRole::edges});
  for (int scan = 0; scan < 2; ++scan) CHECK(rows_in(*table) == Texts{"1|2", "2|3"});
  CHECK(passed_counts(*table) == PassedCounts{{"comment line(s)", 2},
                                              {"title line(s)", 1},
                                              {"empty row(s) above the table", 1},
                                              {"empty row(s)", 1},
                                              {"comment line(s) among the rows", 2},
                                              {"repeated header(s)", 1}});
  CHECK_THAT(message_of<InputError>([&] {
               rows_in(*table_of(text + end + "3 4 5" + end, {.role = TableRole::edges}));
             }),
             ContainsSubstring("file:12: \"3 4 5\""));
}

TEST_CASE("a line break of two bytes is one, wherever a block ends") {
  for (const std::string first : {"7", "77", "777"}) {
    std::string text = first + "\r\n";
    for (int row = 0; row < 100'000; ++row) text += "1\r\n";
    const TablePtr table = table_of(text);
    CHECK(rows_in(*table).size() == 100'001);
    CHECK(table->passed_over().empty());
  }
}

TEST_CASE_METHOD(TextLayouts,
                 "NetworkX's attributes are passed over, and no separator cuts through a cell") {
  const std::string text =
      GENERATE("0 1 {'weight': 4, 'year': 2020}\n1 2 {}\n", "0 1 {}\n1 2 {'a': {'b': \"it's\"}}\n",
               "0,1,{'a': 1, 'b': 2}\n1,2,{'a': 1, 'b': 2}\n", "0\t1\t{'a': 1}\n1\t2\t{}\n",
               "0 1 0,5\n1 2 1,5\n", "0 1 [1,2]\n1 2 [3,4]\n");
  CAPTURE(text);
  CHECK(edges_of(text) == Texts{"0>1", "1>2"});
}

TEST_CASE_METHOD(TextLayouts, "ids that are tuples need tabs between them") {
  CHECK_THAT(refusal_of("(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n"),
             ContainsSubstring("delimiter=\"\\t\""));
  CHECK_THAT(refusal_of("(0, 0) (0, 1)\n(0, 1) (1, 1)\n"), ContainsSubstring("tabs"));
  CHECK(edges_of("(0, 0)\t(0, 1)\t{}\n") == Texts{"(0, 0)>(0, 1)"});
  CHECK(edges_of("(0, 0)\t(0, 1)\n") == Texts{"(0, 0)>(0, 1)"});
}

TEST_CASE_METHOD(TextLayouts, "a file that calls itself undirected is stored both ways") {
  const Texts both = {"1>2", "2>1", "2>3", "3>2"};
  CHECK(edges_of("% sym unweighted\n% 2 3 3\n1 2\n2 3\n") == both);
  CHECK(edges_of("# Undirected graph: g.txt\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n") == both);
  CHECK(edges_of("Source;Target;Type\n1;2;Undirected\n2;3;undirected\n") == both);
  CHECK(edges_of("Type,Source,Target\nUndirected,1,2\nDirected,2,3\n") ==
        Texts{"1>2", "2>1", "2>3"});
  for (const std::string above : {"% asym unweighted\n", "# Directed graph\n", "% symbols\n"}) {
    CHECK(edges_of(above + "1 2\n") == Texts{"1>2"});
  }
  CHECK(edges_of("source,target,type\n1,2,cites\n") == Texts{"1>2"});
  CHECK_THAT(refusal_of("% bip unweighted\n1 1\n1 2\n"), ContainsSubstring("bipartite"));
}

TEST_CASE_METHOD(TextLayouts,
                 "a header in a file of its own names the columns of the other shards") {
  const std::string header = GENERATE(":END_ID(User),:START_ID(User)\n", "~to,~from", "dst,src\n");
  file("rels/rels_0.csv", "1,0\n2,1\n");
  file("rels/rels_1.csv", "3,2\n");
  file("rels/rels_header.csv", header);
  file("rels/_SUCCESS", "");
  const TablePtr table = open_table(Texts{path("rels")}, {.role = TableRole::edges});
  CHECK(rows_in(*table) == Texts{"1|0", "2|1", "3|2"});
  CHECK(table->info().columns[0].name == header.substr(0, header.find(',')));
  CHECK(table->find_declared(Declared::source) ==
        (header.starts_with("dst") ? std::nullopt : std::optional<std::size_t>(1)));
  CHECK(passed_counts(*table) == PassedCounts{{"file(s) whose names start with _ or .", 1}});
}

TEST_CASE_METHOD(TextLayouts, "a header that only a later shard has is no edge") {
  CHECK_THAT(failure({.edges = {file("e1", "0,1\n"), file("e2", "a,b\n1,2\n")}}),
             ContainsSubstring("e2: its columns are \"a\", \"b\""));
}

TEST_CASE_METHOD(TextLayouts,
                 "R's short spelling of an integer is that id, and a rounded one is refused") {
  const std::string text = "\"from\",\"to\"\n99999,1e+05\n1e+05,1.2e+07\n";
  CHECK(edges_of(text) == Texts{"100000>12000000", "99999>100000"});
  CHECK(edges_of(text, among({"99999", "100000", "12000000"})) == edges_of(text));
  CHECK(edges_of("src,dst\n1e5,2e05\n") == Texts{"1e5>2e05"});
  for (const std::string rounded : {"1.23457e+06", "1.23457e+12", "1E+15", "1e+20"}) {
    CHECK_THAT(refusal_of("1,2\n2," + rounded + "\n"), ContainsSubstring("lost digits"));
  }
}

TEST_CASE_METHOD(TextLayouts,
                 "a number is read by its decimal mark, and a typeset one is refused") {
  const auto options = [&](const std::string& cell, std::optional<char> mark = {}) {
    return PreprocessOptions{.edges = {file("e", "0,1\n")},
                             .nodes = {file("n", "id;x\n0;" + cell + "\n1;" + cell + "\n")},
                             .decimal_mark = mark};
  };
  for (const std::string cell : {"-1234.5", "-1234,5", "-1,234.5", "-1.234,5", "-1 234,5",
                                 "-1\u00a0234,5", "-1\u202f234.5", "-1,2345e3"}) {
    CAPTURE(cell);
    CHECK(import(options(cell)).features == Floats(2, -1234.5));
  }
  CHECK_THAT(failure(options("1,250")), ContainsSubstring("--decimal point"));
  CHECK(import(options("1,250", '.')).features == Floats(2, 1250));
  CHECK(import(options("1,250", ',')).features == Floats(2, 1.25));
  for (const std::string cell : {"\u22121.5", "1'234"}) {
    CHECK_THAT(failure(options(cell)),
               ContainsSubstring("n:2: \"" + cell + "\" is not a plain number"));
  }
}

TEST_CASE_METHOD(TextLayouts,
                 "a separator that is not one of the usual ones is named by --delimiter") {
  CHECK_THAT(refusal_of("a:b\nb:c\n"), ContainsSubstring("--delimiter"));
  CHECK(edges_of("a:b\nb:c\n", {.delimiter = ':'}) == Texts{"a>b", "b>c"});
  for (const std::string nodes : {"id,x\na,1\nb,2\n", "a\t1\nb\t2\n"}) {
    CHECK(edges_of("a:b\n", {.nodes = {file("n", nodes)}, .delimiter = ':'}) == Texts{"a>b"});
  }
  for (const std::string cell : {"Class 1", "1,5", "Doe, Jo"}) {
    CHECK(rows_in(*table_of(fmt::format("{0}\n{0}\n", cell), {.delimiter = ';'})) ==
          Texts{cell, cell});
  }
}

TEST_CASE("a column of lists is one column, though it has no quotes") {
  CHECK(rows_in(*table_of("label\n[0 2]\n[1 2]\n")) == Texts{"[0 2]", "[1 2]"});
  CHECK(rows_in(*table_of("[0]\n[1, 2]\n")) == Texts{"[0]", "[1, 2]"});
}

TEST_CASE_METHOD(TextLayouts, "word2vec's embeddings are features, keyed by their first column") {
  const std::string embeddings = "3 2\n2 0.5 1\n0 1.5 2\n1 2.5 3\n";
  CHECK_THAT(refusal_of(embeddings), ContainsSubstring("--features"));
  CHECK(import({.edges = {file("e", "0,1\n")}, .features = {file("x", embeddings)}}).features ==
        Floats{1.5, 2, 2.5, 3, 0.5, 1});
}

TEST_CASE_METHOD(TextLayouts, "a format that is not read is refused by name, whatever the flags") {
  const auto [text, name] = GENERATE(table<std::string, std::string>({
      {"version https://git-lfs.example/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS"},
      {"<?xml version=\"1.0\"?>\n<graphml>\n<graph/>\n", "GraphML"},
      {"<?xml version=\"1.0\"?>\n<gexf>\n", "GEXF"},
      {"<!DOCTYPE html>\n<p>Not found</p>\n", "web page"},
      {"graph\n[\n  node [ id 0 ]\n]\n", "GML"},
      {"Creator \"me\"\ngraph [\n", "GML"},
      {"% by hand\n*Vertices 2\n*Edges\n1 2\n", "Pajek"},
      {"digraph G {\na -> b\n}\n", "DOT"},
      {"\x89HDF\r\n", "HDF5"},
      {"\x80\x04}.", "pickle"},
      {"0 1 2 3\n1 2 3\n2 3\n", "adjacency list"},
      {"0 1 2\n1 2 0\n2 0\n", "adjacency list"},
      {R"({"directed": false, "nodes": [{"id": 0}]})", "node-link"},
  }));
  for (const std::optional<bool> header : {std::optional<bool>(), std::optional(false)}) {
    CHECK_THAT(refusal_of(text, {.header = header}),
               ContainsSubstring(name) && !ContainsSubstring("--header"));
  }
}

}  // namespace
}  // namespace ginex::test
