#include <array>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/cgroups.hpp"
#include "ginex/dataset/describe.hpp"
#include "ginex/dataset/node_ids.hpp"
#include "ginex/ingest/id_list.hpp"
#include "ginex/ingest/pair_list.hpp"
#include "ginex/partition/renumber.hpp"
#include "ginex/sample/sampler.hpp"
#include "ginex/sample/trace.hpp"
#include "ingest/recipe.hpp"
#include "model/safetensors.hpp"
#include "support/damage.hpp"
#include "support/made_graphs.hpp"
#include "support/tiny_dataset.hpp"
#include "targets.hpp"

namespace ginex::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

constexpr Row kNodes = 8;

/// What the first byte of an input makes of the rest.
enum class Stored : char {
  manifest,
  damage,
  weights,
  recipe,
  trace_index,
  cgroups,
  assignment,
  kinds
};

WorkerPool& one_worker() {
  static WorkerPool pool(1);
  return pool;
}

/// A dataset with every kind of array: it has ids, and is in two parts.
fs::path write_specimen() {
  test::TinyGraph source = test::random_graph(1, kNodes, 30, 2, 2);
  for (Row node = 0; node < kNodes; ++node) source.ids.push_back("n" + std::to_string(node));
  const Dataset whole = test::write_dataset(work_folder() / "whole", source);
  Assignment parts(kNodes);
  parts[1] = parts[4] = 1;
  DatasetWriter writer(work_folder() / "parts", Overwrite::no);
  write_in_parts(
      Graph(whole), std::move(parts),
      {.parts = 2, .batch_size = 2, .fanouts = {2}, .memory = renumbering_need(whole.info()).bytes},
      writer, one_worker());
  return work_folder() / "parts";
}

const Dataset& specimen() {
  static const Dataset dataset = Dataset::open(write_specimen());
  return dataset;
}

/// Gives one of the specimen's files other contents, for as long as it lives.
class Substitute {
 public:
  Substitute(const fs::path& path, std::string_view content) : path_(path), was_(read_file(path)) {
    put_file(path_, content);
  }
  ~Substitute() { put_file(path_, was_); }
  Substitute(const Substitute&) = delete;
  Substitute& operator=(const Substitute&) = delete;

 private:
  fs::path path_;
  std::string was_;
};

void sample_from(const Graph& graph, Bytes cache_bytes) {
  const Schedule schedule({.batch_size = 3, .epochs = 1}, graph.dataset().split(Split::train), {});
  const Fanouts fanouts = {2, kAllNeighbors};
  const NeighborCache cache(
      graph,
      {.bytes = cache_bytes, .workload = {schedule.examples(Purpose::train).nodes(), 3, fanouts}},
      one_worker());
  Sampler sampler(graph, cache,
                  {.sampling = {.fanouts = fanouts},
                   .engine = IoEngine::pread,
                   .scratch = work_folder(),
                   .memory = 16 * kMiB},
                  one_worker());
  if (schedule.size() == 0) return;
  sampler.sample(schedule, std::array{schedule.at(0)}, [&](std::span<const SampledBatch> batches) {
    for (const Row row : batches.front().input.rows) {
      expect(row < graph.nodes(), "a batch's rows are nodes");
    }
  });
}

void use_specimen(Bytes cache_bytes) {
  const Dataset dataset = Dataset::open(specimen().artifact().folder());
  nlohmann::ordered_json json;
  std::string text;
  describe(dataset, json, text);
  dataset.features();
  const NodeIds ids(dataset);
  ids.rows_of(ids.ids_of(ids.rows_in_order(0, dataset.info().nodes())));
  for (const Split split : kAllSplits) dataset.labels(dataset.split(split));
  sample_from(Graph(dataset), cache_bytes);
}

fs::path manifest_path() { return specimen().artifact().folder() / kManifestName; }

/// The input is all that follows the checksum, which is made to match.
void read_sealed_manifest(std::string_view input) {
  const Substitute manifest(
      manifest_path(), "{\n  \"ginex_checksum\": \"" + fingerprint_of(input) + std::string(input));
  use_specimen(kMiB);
}

/// The input is a choice of cache and file, and then pairs of a place and a byte. The places are
/// the start of the header and the start of the data.
void read_damaged_array(std::string_view input) {
  const Bytes cache_bytes = take_choice(input);
  const FileRecords& files = specimen().artifact().files();
  const fs::path path = specimen().artifact().path_of(
      std::next(files.begin(), take_choice(input) % files.size())->first);
  std::string bytes = read_file(path);
  while (!input.empty()) {
    const unsigned place = take_choice(input);
    const std::size_t at = place < 128 ? kPageBytes + place : place - 128;
    bytes[std::min(at, bytes.size() - 1)] = static_cast<char>(take_choice(input));
  }
  const Substitute array(path, bytes);
  const Substitute manifest(manifest_path(), read_file(manifest_path()));
  test::rewrite_checksums(specimen().artifact().folder());
  use_specimen(cache_bytes);
}

std::vector<model::StoredTensor> two_tensors() {
  static std::array<float, 3> values{};
  return {{.name = "weight", .shape = {1, 2}, .values = std::span(values).first(2)},
          {.name = "step", .values = std::span(values).last(1), .integer = true}};
}

void read_trace_index(std::string_view input) {
  const Trace trace(ArrayFile(File::open(put_file("batches.npy", input))),
                    ArrayFile(File::open(
                        put_file("blocks.npy", npy_bytes("<u4", "(6,)", std::string(24, '\0'))))));
  for (std::size_t batch = 0; batch < trace.size(); ++batch) trace.map(batch);
}

void read_stored(std::string_view input) {
  switch (static_cast<Stored>(take_choice(input) % static_cast<unsigned>(Stored::kinds))) {
    case Stored::manifest:
      read_sealed_manifest(input);
      break;
    case Stored::damage:
      read_damaged_array(input);
      break;
    case Stored::weights:
      model::read_safetensors(put_file("model.safetensors", input), two_tensors());
      break;
    case Stored::recipe:
      load_recipe(put_file("run/run.json", input).parent_path());
      break;
    case Stored::trace_index:
      read_trace_index(input);
      break;
    case Stored::cgroups:
      put_file("proc/self/cgroup", take_file(input));
      put_file("proc/self/mountinfo", input);
      cgroup_folders(work_folder(), "memory");
      break;
    default:
      read_assignment(put_file(input.starts_with('\x93') ? "parts.npy" : "parts.txt", input),
                      Graph(specimen()), 2);
  }
}

std::vector<std::string> stored_seeds() {
  const auto seed = [](Stored kind, const std::string& rest) {
    return static_cast<char>(kind) + rest;
  };
  const std::string manifest = read_file(manifest_path());
  model::write_safetensors(work_folder() / "model.safetensors", two_tensors());
  const nlohmann::json run = {
      {"dataset", specimen().info()},
      {"recipe", encode_recipe({.columns = {{.name = "0"},
                                            {.name = "1"},
                                            {"kind", Encoding::categories, 2, {"u", "v"}}},
                                .fills = {0.5},
                                .flags = {{"--missing", "mean"}}})}};
  // A batch of one layer, whose one seed drew nothing.
  const std::array<std::uint64_t, 25> batch = {0, 1, 0, 0, 0, 1, 0, 0, 0, 0,
                                               1, 0, 1, 0, 1, 2, 1, 1, 1};
  return {
      seed(Stored::manifest, manifest.substr(manifest.find("\",\n"))),
      seed(Stored::damage, "\0\0\x80\x93"s),
      seed(Stored::damage, "\x40\5\x80\x93"),
      seed(Stored::weights, read_file(work_folder() / "model.safetensors")),
      seed(Stored::recipe, run.dump()),
      seed(Stored::trace_index,
           npy_bytes("<u8", "(25,)", {reinterpret_cast<const char*>(batch.data()), sizeof(batch)})),
      seed(Stored::cgroups,
           "4:cpu,memory:/a/b\n0::/c\n--\n1 2 0:3 /a /m\\040n rw - cgroup x rw,memory\n"
           "2 2 0:4 / /u rw shared:1 - cgroup2 x rw\n"),
      seed(Stored::assignment, "0\n1\n1.0\n 0\r\n\n1\n0\n1\n0"),
      seed(Stored::assignment, npy_bytes(">i2", "(8,)", std::string(15, '\0') + '\1'))};
}

/// What `predict` takes for `--nodes` and `--pairs`.
void read_list(std::string_view input) {
  static const Dataset timed =
      test::write_dataset(work_folder() / "shop", test::shop_graph(1, true));
  const unsigned choice = take_choice(input);
  const Dataset& dataset = (choice & 2U) != 0 ? timed : specimen();
  const fs::path path = put_file("list", input);
  if ((choice & 1U) == 0) {
    const IdList list(path, dataset, work_folder());
    const std::vector<Row> rows = list.rows();
    expect(rows.size() == list.size(), "a list has as many nodes as it counted");
    for (const Row row : rows) expect(row < dataset.info().nodes(), "a listed row is a node");
    expect(list.times().empty() || list.times().size() == rows.size(), "each node has a time");
    return;
  }
  const PairList list(path, dataset, work_folder());
  expect(list.pairs().size() == list.size(), "a list has as many pairs as it counted");
  expect(list.times().empty() || list.times().size() == list.size(), "each pair has a time");
}

std::vector<std::string> list_seeds() {
  return {"\0n1\nn2\n"s, "\0x,id\n1,n3\n2,n3\n"s, "\1source,target\nn1,n2\n",
          "\2id,time\n0,5\n1,7.5\n", "\3time;target;source\n4;1;0\n"};
}

}  // namespace

std::vector<Target> stored_targets() {
  return {{"stored", read_stored, stored_seeds}, {"lists", read_list, list_seeds}};
}

}  // namespace ginex::fuzz
