#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <numeric>

#include "ginex/base/size.hpp"
#include "ginex/config/config.hpp"
#include "ginex/dataset/node_ids.hpp"
#include "ginex/dataset/times.hpp"
#include "ginex/ingest/preprocess.hpp"
#include "ingest/formats/pandas_index.hpp"
#include "ingest/formats/parquet_pages.hpp"
#include "ingest/formats/readers.hpp"
#include "ingest/formats/spelling.hpp"
#include "ingest/graph/graph_description.hpp"
#include "targets.hpp"

namespace ginex::fuzz {
namespace {

using namespace std::string_literals;
using Seeds = std::vector<std::string>;

Input input_of(std::string_view bytes) { return text_input("input", std::string(bytes)); }

std::string joined(char choice, const Seeds& files) {
  return fmt::format("{}{}", choice, fmt::join(files, kNextFile));
}

TableHints hints_from(unsigned choice) {
  TableHints hints{.role = static_cast<TableRole>((choice & 3U) % 3), .scratch = work_folder()};
  if ((choice & 4U) != 0) hints.header = (choice & 8U) != 0;
  if ((choice & 16U) != 0) hints.column_names = {"label"};
  if ((choice & 32U) != 0) {
    hints.nodes = 4;
    hints.is_node = [](std::string_view id) { return id.size() == 1; };
  }
  return hints;
}

/// Takes each cell in every way that an import may.
void read_cells(const RawTable& table, TableRole role) {
  const std::size_t width = table.info().columns.size();
  Selection selection{.columns = std::vector<std::size_t>(
                          role == TableRole::edges ? std::min<std::size_t>(width, 2) : width),
                      .blank_rows = role == TableRole::nodes};
  std::iota(selection.columns.begin(), selection.columns.end(), 0);
  table.scan(selection, [](const TableBatch& batch) {
    std::string spare;
    VectorCell list;
    for (const Cells& cells : batch.columns) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        cells.text(row, spare);
        cells.id(row, spare);
        cells.integer_id(row);
        cells.number(row, row % 2 == 0 ? '.' : ',');
        cells.vector(row, list);
      }
    }
    if (batch.rows > 0) batch.place(batch.rows - 1);
  });
  if (!table.info().has_floats) return;
  table.scan_floats([&](const TableBatch& batch, std::span<float> values) {
    expect(values.size() == batch.rows * width, "a batch of floats has whole rows");
  });
}

/// The format is the one that the content shows.
void read_table(std::string_view input) {
  const TableHints hints = hints_from(take_choice(input));
  read_cells(*open_table(input_of(input), hints), hints.role);
}

void read_arrays(std::string_view input) {
  const TableHints hints = hints_from(take_choice(input));
  Bundle members;
  for (const char* name : {"indptr.npy", "indices.npy", "shape.npy", "data.npy"}) {
    if (!input.empty()) members[name] = input_of(take_file(input));
  }
  if (const std::optional<SparseMatrix> matrix = find_sparse_matrix(members, "")) {
    read_cells(*(hints.role == TableRole::edges ? sparse_table_of_edges(*matrix, ListsHold::targets)
                                                : sparse_table_of_rows(*matrix)),
               hints.role);
  } else if (!members.empty()) {
    read_cells(*array_table(npy_array(members.at("indptr.npy")), hints), hints.role);
  }
}

Seeds array_seeds() {
  const Seeds sparse = {npy_bytes("|u1", "(3,)", "\0\1\3"s), npy_bytes("|i1", "(3,)", "\1\0\1"s),
                        npy_bytes("|u1", "(2,)", "\2\2"), npy_bytes("<f2", "(3,)", "a<b<c<")};
  return {"\0"s + npy_bytes("<i2", "(2, 2)", "\0\0\1\0\1\0\0\0"s),
          "\1" + npy_bytes("<f4", "(2, 3)", std::string(24, '='), true),
          "\1" + npy_bytes(">u8", "(2L,)", std::string(16, '\xf0')),
          "\1" + npy_bytes("<f16", "(1, 1)", std::string(16, '\x80')),
          "\2" + npy_bytes("<U2", "(1,)", "a\0\0\0b\0\0\0"s),
          "\2" + npy_bytes("|S3", "(2,)", "1.0abc"),
          "\2" + npy_bytes("|b1", "(1, 4)", "\1\0\1\0"s),
          joined(0, sparse),
          joined(1, sparse)};
}

void read_torch_file(std::string_view input) {
  const Bundle members = {{"a/data.pkl", input_of(input)},
                          {"a/data/0", input_of(std::string(96, '\1'))}};
  const bool is_old = input.starts_with("\x80\2\x8a");
  for (const auto& [key, member] :
       is_old ? old_torch_arrays(input_of(input)) : torch_arrays(members, "input")) {
    if (member.size > 64 * kKiB) continue;  // A range of a few bytes can hold millions of rows.
    read_cells(*open_table(member, hints_from(2)), TableRole::split);
  }
}

Seeds pickle_seeds() {
  const std::string storage = "(U\7storagectorch\nLongStorage\nU\1"s + "0U\3cpuK\ftQ";
  const std::string dtype =
      "cnumpy\ndtype\nU\2i2\x85RK\3U\1<\x86"
      "b";
  const std::string bytes =
      "c_codecs\nencode\nU\5ab\xc3\xa9"
      "dU\6latin1\x86R";
  return {"\x80\2\x8a\1l.M\xe9\3.}.cnumpy\n_frombuffer\n(cginex\nlong_bytes\nK\1K\4\x86R" + dtype +
              "K\2\x85U\1CtR.",
          "\x80\2}(U\5trainctorch._utils\n_rebuild_tensor_v2\nq\1(" + storage +
              "K\1K\3\x85K\1\x85\x89" + "ccollections\nOrderedDict\n)RtRu.",
          "\x80\2}(U\1acnumpy\n_reconstruct\n)R(K\1K\2\x85" + dtype + "\x89" + bytes +
              "tbU\1b](cnumpy\nscalar\n"s + dtype + "U\2ab\x86RK\1G?\xf0......Ne" +
              "U\1cc__builtin__\nxrange\nK\1J\xfe\xff\xff\xffJ\xff\xff\xff\xff\x87R" +
              "U\1d}U\1e](](U\1xU\2yzeq\1h\1esu.",
          "\x80\5cnumpy\n_frombuffer\n(U\4abcd" + dtype + "K\1K\2\x86U\1FtR.",
          "\x80\2ctorch_geometric.data\nData\n)\x81}U\6_storecs\nS\n)\x81}U\10_mapping}U\1x"s +
              "ct\n_rebuild_parameter\nct\n_rebuild_tensor_v2\n(" + storage +
              "K\1K\3\x85K\1\x85tR\x85RssbsbN\x86.",
          "\x80\4\x95........}\x94\x8c\4test\x8c\ftorch._utils\x8c\x12_rebuild_tensor_v2\x93(" +
              storage + "\x8a\1\2K\2K\3\x86K\1K\2\x86\x88]h\0atRs."s};
}

Seeds text_seeds() {
  return {"\0source,target\n0,1\n1,2\n"s,
          "\0# a graph\n% of three\n0 \t1\n  1 2\r\n2 0"s,
          " \xef\xbb\xbfMy graph\n\nfrom|to|\na|b|\n\"b\"|\"c\nd\"|\n",
          "\1id;x;label\r007;1.234,5;True\r8.0;1 000;N/A\r;;\rid;x;label\r",
          "\x11\"\",\"v\",\"label\"\n\"1\",\"[1, 2e3]\",$4\n\"2\",\"(3,4)\",5%\n",
          "\0% sym\n#a #b\n#b c\n# end\n"s + "c #a\n",
          "\0"s + "0 1 {'w': 1, 'y': 2}\n1 1e+05 {}\n",
          "\0Source,Target,Type\na,b,Undirected\n# so, far, so, good\nb,c,Directed\n"s,
          "\1"s + "2 2\n1 0.5 1\n0 2 3\n",
          "\2\xff\xfe"s + "1\0\n\0\n\0-\0"s + "2\0"s};
}

Seeds matrix_seeds() {
  return {"\0%%MatrixMarket matrix coordinate pattern symmetric\n% c\n4 4 2\n2 1\n3 3\n"s,
          "\0%%MatrixMarket matrix coordinate complex general\n\n2 2 1\n2  1 0.5 -1\n"s,
          "\0%MatrixMarket matrix coordinate real general\n2 2 2\n2 1 0\n1 2 1\n"s,
          "\0"s + R"([[0, 1], ["a", 2.0]])",
          "\1"s + R"({"0": null, "1": "u", "2": 1.5, "3": true})",
          "\1[[1, 2], null, [3]]",
          "\1"s + R"({"1": [2, 0, 2], "a\u00e9": [], "0": null, "3": [1.5e3, true, null]})"};
}

/// The headers of a Parquet column's pages, which ginex reads itself. Arrow reads the rest.
void read_page_headers(std::string_view input) {
  const PageSizes pages =
      measure_pages(File::open(put_file("pages", input)), 0, input.size(), "input");
  expect(pages.memory >= pages.largest, "the largest page is counted");
}

Seeds page_seeds() {
  return {
      "\x15\4\x15\x80\1\x15\6\x4c\x15\2\x12\0\0xyz\x15\0\x15\4\x15\2\x2c\x5c\x18\1m\x26\2\0\0\0z"s};
}

void read_pandas_metadata(std::string_view input) {
  TableInfo table{.columns = {{.name = "id"}, {.name = "__index_level_0__"}}, .rows = 3};
  const bool has_range = read_pandas_index(std::string(input), table).has_value();
  expect(table.columns.size() == (has_range ? 3 : 2), "only a range adds a column");
  expect(std::ranges::count(table.columns, table.columns.back().name, &Column::name) == 1,
         "no two columns share a name");
}

Seeds pandas_seeds() {
  return {
      R"({"index_columns": ["id", "__index_level_0__"], "columns": [{"name": null}]})",
      R"({"index_columns": [{"kind": "range", "name": "n", "start": 7, "stop": 2, "step": -2}]})",
      R"({"index_columns": [{"name": null, "start": 0, "stop": 3, "step": 1}]})",
      R"({"index_columns": [{"name": null, "start": 4, "stop": 7, "step": 1}]})"};
}

void read_spellings(std::string_view input) {
  const std::string one = take_file(input);
  std::vector<double> list;
  parse_list(one, list);
  is_decorated_number(one);
  parse_number(one, ',');
  parse_size(one);
  if (const std::optional<CacheSize> size = parse_cache_size(one)) {
    expect(size->rows_held(100, 8) <= 100, "a cache holds no more rows than there are");
  }
  if (const std::optional<std::int64_t> integer = parse_integer(one)) {
    expect(std::to_string(*integer) == one, "an integer has one spelling");
    expect(parse_number(one, '.') == static_cast<double>(*integer), "an integer is that number");
  }
  expect(canonical_id(canonical_id(one)) == canonical_id(one), "a canonical id stays");
  expect(!naturally_before(one, input) || !naturally_before(input, one), "names have an order");
  expect(shown(one).find('\n') == std::string::npos, "a value is shown on one line");
}

void read_settings(std::string_view input) {
  if (take_choice(input) % 2 == 0) {
    read_spellings(input);
    return;
  }
  ConfigSource source{.file = "job.json", .text = take_file(input)};
  while (!input.empty()) source.overrides.push_back(take_file(input));
  const Config config = parse_config(source);
  const Config again = parse_config({.file = "other.json", .text = format_config(config)});
  expect(values_behind_losses(again) == values_behind_losses(config),
         "a written config is the same");
}

Seeds settings_seeds() {
  return {"\0-1,234.5e-3"s,
          "\0 1.5 GiB"s,
          "\0"s + "12.5%",
          "\0[1; 2, null]"s,
          "\0($1'000)"s,
          joined(0, {"7.000e+02", "7.1"}),
          joined(1, {R"({"dataset": "d/{rank}", /* a remark */ "memory": "6GiB", "device": "cuda:1",
              "model": {"type": "gat", "heads": 2, "dropout": 0.1}, "cache.feature_size": "10%",
              "sampling": {"fanouts": [1e1, -1]}, "train": {"class_weights": [1, 2.5]}})",
                     "train.patience=null", "output=2024", R"(io={"engine": "aio"})"})};
}

void read_times(std::string_view input) {
  const unsigned choice = take_choice(input);
  const bool dates = choice > kMostDecimals;
  const TimeInfo info{.dates = dates, .decimals = dates ? kDecimalsOfDates : choice};
  const Time time = parse_time(input, info);
  // The last second before the range's start has no spelling of its own.
  if (time / 2 < kAlways / 4) return;
  try {
    expect(parse_time(format_time(time, info), info) == time, "a time reads back as it is written");
  } catch (const UsageError& error) {
    throw std::logic_error("a written time cannot be read: "s + error.what());
  }
}

Seeds time_seeds() {
  return {"\0-17"s, "\3+1.25e-1", "x2025-03-04", "x1969/12/31 23:59:59,5 UTC",
          "x20250304T1030-02:30"};
}

/// A graph file, and the tables `a`, `b` and `c` that it may name.
void import_graph_file(std::string_view input) {
  static WorkerPool pool(1);
  const std::string text = take_file(input);
  const std::filesystem::path path = put_file("graph/graph.json", text);
  for (const char* name : {"graph/a", "graph/b", "graph/c"}) put_file(name, take_file(input));
  const GraphDescription graph = parse_graph_file(text, path);
  // Other paths lead out of the input, and a count of nodes makes the graph larger than it.
  if (text.find_first_of("/\\.") != std::string::npos) return;
  if (std::ranges::any_of(graph.types,
                          [](const auto& type) { return type.second.options.node_count > 1000U; }))
    return;
  const std::filesystem::path folder = work_folder() / "imported";
  preprocess({.graph = path}, folder, Overwrite::yes, MemoryBudget(kGiB, "--memory"), pool);
  try {
    Dataset::open(folder).split(Split::train);
  } catch (const std::runtime_error& error) {
    throw std::logic_error("an imported dataset cannot be read: "s + error.what());
  }
}

Seeds graph_file_seeds() {
  const auto files = [](const Seeds& texts) {
    return fmt::format("{}", fmt::join(texts, kNextFile));
  };
  return {
      files(
          {R"({"nodes": {"u": {}, "i": {}}, "task": {"relation": "r", "valid": "b", "valid_negatives": "c"},
                     "edges": {"r": {"edges": ["a"], "source_type": "u", "target_type": "i", "time_column": "t", "weight_column": 3, "edge_features": ["x"]}}})",
           "u,i,t,x\n1,1,5,2\n2,1,6,0\n", "u,i,t,x\n1,2,7,1\n", "u,i,t\n2,2,7\n"}),
      files(
          {R"({"nodes": {"u": {}, "o": {"nodes": "a", "time_column": "t", "foreign_keys": {"u": "u"}, "dtype": "int8"}},
                     "task": {"node_type": "u", "labels": "b", "time_column": "t", "header": true}})",
           "id,u,t,x\n1,p,2025-01-01,3\n2,,2025-01-02,4\n",
           "u,t,label\np,2025-01-02,0\np,2025-01-03,1\n"}),
      files(
          {R"({"nodes": {"n": {}}, "edges": {"e": {"edges": "a", "undirected": true}}, "task": {"kind": "link", "split": [1, 0, 0]}})",
           "0,1\n1,2\n"})};
}

/// The whole of `preprocess`. The table of nodes keeps the graph as small as the input.
void import_graph(std::string_view input) {
  static WorkerPool pool(1);
  const unsigned choice = take_choice(input);
  const auto has = [&](unsigned bit) { return (choice >> bit & 1U) != 0; };
  PreprocessOptions options{.edges = {put_file("edges", take_file(input)).string()},
                            .undirected = has(0),
                            .unknown = has(1) ? UnknownNodes::keep : UnknownNodes::error};
  (has(2) ? options.features : options.nodes).push_back(put_file("nodes", take_file(input)));
  if (has(3)) options.labels = {put_file("labels", take_file(input)).string()};
  if (has(4)) options.categorical = "1";
  if (has(5)) options.missing = MissingFeatures::mean;
  if (has(6)) options.split_column = "split";
  if (!input.empty()) options.split_files[0] = put_file("train", input);
  const std::filesystem::path folder = work_folder() / "imported";
  preprocess(options, folder, Overwrite::yes, MemoryBudget(kGiB, "--memory"), pool);
  try {
    const Dataset dataset = Dataset::open(folder);
    const std::vector<Row> train = dataset.split(Split::train);
    NodeIds(dataset).ids_of(train);
    if (dataset.info().labels) dataset.labels(train);
  } catch (const std::runtime_error& error) {
    throw std::logic_error("an imported dataset cannot be read: "s + error.what());
  }
}

Seeds import_seeds() {
  const std::string edges = "0,1\n1,2\n";
  return {
      joined(0, {"src,dst\na,b\nc,a\n", "id,x,label\na,1,u\nb,2.5,v\nc,3,u\n", "a\nb\n"}),
      joined(0x33, {"0 1\n1 7\n", "id;kind;x;label\n0;u;1,5;0,5\n1;v;;1\n2;u;3;2\n"}),
      joined(0x40,
             {edges,
              "id,v,label,split\n0,\"[.5,2]\",1,train\n1,\"[3,4]\",0,val\n2,\"[5,6]\",1,test\n"}),
      joined(0x0c, {edges, R"({"0": [1], "1": [0, 2], "2": []})", "1,0\n0,1\n1,1\n"}),
      joined(0x0c, {npy_bytes("|u1", "(2, 2)", "\0\1\1\2"s), npy_bytes("<f2", "(3, 1)", "a<b<c<"),
                    npy_bytes("|i1", "(3,)", "\0\1\xff"s), npy_bytes("|b1", "(3,)", "\1\1\0"s)})};
}

}  // namespace

std::vector<Target> raw_targets() {
  return {{"arrays", read_arrays, array_seeds},
          {"pickle", read_torch_file, pickle_seeds},
          {"text", read_table, text_seeds},
          {"matrix", read_table, matrix_seeds},
          {"pages", read_page_headers, page_seeds},
          {"pandas", read_pandas_metadata, pandas_seeds},
          {"settings", read_settings, settings_seeds},
          {"import", import_graph, import_seeds},
          {"times", read_times, time_seeds},
          {"graph", import_graph_file, graph_file_seeds}};
}

}  // namespace ginex::fuzz
