#include "ginex/sample/sampler.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "ginex/base/error.hpp"
#include "ginex/sample/shape_bounds.hpp"
#include "ginex/sample/trace.hpp"
#include "support/damage.hpp"
#include "support/tiny_dataset.hpp"
#include "support/workspace.hpp"

namespace ginex::test {
namespace {

using Lists = std::vector<std::vector<Row>>;

/// For each layer and target, the dataset rows that it drew, ascending.
std::vector<Lists> drawn_rows(const SampledBatch& batch) {
  std::vector<Lists> layers(1, Lists(batch.nodes.size()));
  const InputBlock& input = batch.input;
  for (std::size_t index = 0; index < input.rows.size(); ++index) {
    for (std::uint32_t at = input.offsets[index]; at < input.offsets[index + 1]; ++at) {
      if ((input.uses[at] & kOwnRow) == 0) layers[0][input.uses[at]].push_back(input.rows[index]);
    }
  }
  for (const Block& block : batch.blocks) {
    Lists& lists = layers.emplace_back(block.target_count());
    for (std::uint32_t target = 0; target < block.target_count(); ++target) {
      for (std::uint32_t at = block.offsets[target]; at < block.offsets[target + 1]; ++at) {
        lists[target].push_back(batch.nodes[block.sources[at]]);
      }
    }
  }
  for (Lists& lists : layers) {
    for (std::vector<Row>& list : lists) std::ranges::sort(list);
  }
  return layers;
}

/// A skewed graph, with one list that spans many blocks of the file, and isolated nodes at its end.
struct Fixture {
  static TinyGraph make_graph() {
    TinyGraph graph = random_graph(1, 40'000, 200'000, 1, 2);
    std::erase_if(graph.edges, [](const TinyEdge& edge) { return edge.target > 39'900; });
    for (Row node = 0; node < 39'000; ++node) graph.edges.push_back({.source = node, .target = 7});
    graph.splits = {std::vector<Row>{7, 39'999}, {1, 2, 3, 7}, {}};
    for (Row node = 100; node < 198; ++node) graph.splits[0].push_back(node * 97);
    return graph;
  }

  Trace sample(const Fanouts& fanouts, NeighborCacheOptions cache_options, Bytes memory,
               unsigned threads) {
    WorkerPool pool(threads);
    cache_options.workload = {
        .seeds = schedule.examples(Purpose::train).nodes(), .batch_size = 16, .fanouts = fanouts};
    const NeighborCache cache(graph, cache_options, pool);
    Sampler sampler(graph, cache,
                    {.sampling = {.seed = 5, .fanouts = fanouts, .eval_fanouts = fanouts},
                     .scratch = temp.path(),
                     .memory = memory},
                    pool);
    std::vector<BatchDescriptor> batches;
    batches.reserve(schedule.size());
    for (std::uint64_t at = 0; at < schedule.size(); ++at) batches.push_back(schedule.at(at));
    ArraySink sink(temp.path());
    TraceWriter writer(sink);
    sampler.sample(schedule, batches, [&](std::span<const SampledBatch> round) {
      for (const SampledBatch& batch : round) writer.add(batch);
    });
    return std::move(writer).finish();
  }

  TempFolder temp;
  TinyGraph source = make_graph();
  Dataset dataset = write_dataset(temp / "graph", source);
  Graph graph{dataset};
  Schedule schedule{{.seed = 5, .batch_size = 16, .epochs = 2},
                    dataset.split(Split::train),
                    dataset.split(Split::valid)};
};

void check_draws(const SampledBatch& batch, const Fanouts& fanouts, const Lists& neighbors) {
  const std::vector<Lists> layers = drawn_rows(batch);
  bool valid = true;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const int fanout = fanouts[layers.size() - 1 - layer];
    for (std::size_t target = 0; target < layers[layer].size(); ++target) {
      const std::vector<Row>& all = neighbors[batch.nodes[target]];
      const std::size_t count = fanout < 0 ? all.size() : std::min<std::size_t>(all.size(), fanout);
      valid = valid && layers[layer][target].size() == count &&
              std::ranges::includes(all, layers[layer][target]) &&
              (layer > 0 || batch.input.drawn[target] == count);
    }
  }
  CHECK(valid);

  std::set<Row> needed(batch.nodes.begin(), batch.nodes.end());
  CHECK(needed.size() == batch.nodes.size());
  for (const std::vector<Row>& list : layers[0]) needed.insert(list.begin(), list.end());
  std::vector<Row> expected(needed.begin(), needed.end());
  const Row start = phase_start(batch.descriptor.phase, static_cast<Row>(neighbors.size()));
  std::ranges::rotate(expected, std::ranges::lower_bound(expected, start));
  CHECK(std::ranges::equal(batch.input.rows, expected));
}

}  // namespace

TEST_CASE("each neighbour, and each pair of them, is drawn equally often") {
  const std::uint32_t degree = GENERATE(4, 11, 64, 65, 90);
  constexpr int kTrials = 100'000;
  std::vector<double> singles(degree);
  std::vector<double> pairs(std::size_t{degree} * degree);
  std::array<std::uint32_t, 3> drawn{};
  for (int trial = 0; trial < kTrials; ++trial) {
    draw_positions(RandomKey(1).with(trial), degree, drawn);
    for (std::size_t index = 0; index < 3; ++index) {
      ++singles[drawn[index]];
      ++pairs[std::size_t{drawn[index == 2 ? 0 : index]} * degree +
              drawn[index == 2 ? 2 : index + 1]];
    }
  }
  const auto passes_chi_square = [](std::vector<double> counts, double cells) {
    std::erase(counts, 0.0);
    const double expected = 3.0 * kTrials / cells;
    double statistic = 0;
    for (const double count : counts)
      statistic += (count - expected) * (count - expected) / expected;
    return static_cast<double>(counts.size()) == cells &&
           statistic < cells + 4 * std::sqrt(2 * cells);
  };
  CHECK(passes_chi_square(singles, degree));
  CHECK(passes_chi_square(pairs, degree * (degree - 1) / 2.0));
}

TEST_CASE("a batch holds distinct true neighbours, as many as the fan-outs ask") {
  Fixture fixture;
  const Lists neighbors = fixture.source.in_neighbors();
  for (const Fanouts& fanouts : {Fanouts{3}, Fanouts{5, 4, 3}, Fanouts{2, -1}}) {
    const Trace trace = fixture.sample(fanouts, {}, 64 * kMiB, 2);
    REQUIRE(trace.size() == 16);
    for (std::size_t index = 0; index < trace.size(); ++index) {
      const Mapped<SampledBatch> batch = trace.map(index);
      CHECK(std::ranges::equal(batch.view.seeds(),
                               fixture.schedule.seeds(fixture.schedule.at(index)).nodes));
      CHECK(largest_possible_shape(16, fanouts, fixture.graph.info()).covers(batch.view.shape()));
      check_draws(batch.view, fanouts, neighbors);
    }
  }
}

TEST_CASE("batches do not depend on the neighbour cache, the memory or the threads") {
  Fixture fixture;
  const Fanouts fanouts = {20, 10, 5};
  const Trace expected = fixture.sample(fanouts, {}, 64 * kMiB, 1);
  BatchShape largest;
  for (std::size_t index = 0; index < expected.size(); ++index)
    largest.widen(expected.shape(index));
  const Bytes least = Sampler::memory_needed(fixture.graph.info(), largest);
  for (const NeighborCacheOptions& cache :
       std::vector<NeighborCacheOptions>{{},
                                         {.bytes = 200 * kKiB},
                                         {.bytes = 200 * kKiB, .policy = NeighborPolicy::ratio},
                                         {.bytes = kGiB}}) {
    const Trace found = fixture.sample(fanouts, cache, least, 3);
    for (std::size_t index = 0; index < expected.size(); ++index) {
      CHECK(std::ranges::equal(found.map(index).mapping.bytes(),
                               expected.map(index).mapping.bytes()));
    }
  }
  CHECK_THROWS_AS(fixture.sample(fanouts, {}, 1000, 1), SamplerOverflow);
}

TEST_CASE("training draws afresh each epoch, and scoring never does") {
  Fixture fixture;
  const Trace trace = fixture.sample({3}, {}, 64 * kMiB, 1);
  std::map<Purpose, std::set<std::vector<Row>>> hub_draws;
  for (std::size_t index = 0; index < trace.size(); ++index) {
    const Mapped<SampledBatch> batch = trace.map(index);
    const auto hub = std::ranges::find(batch.view.nodes, 7U);
    if (hub == batch.view.nodes.end()) continue;
    hub_draws[batch.view.descriptor.purpose].insert(
        drawn_rows(batch.view)[0][hub - batch.view.nodes.begin()]);
  }
  CHECK(hub_draws[Purpose::train].size() == 2);
  CHECK(hub_draws[Purpose::score].size() == 1);
}

TEST_CASE("an epoch uses each seed once, in a fresh order") {
  std::vector<Row> rows(GENERATE(1, 63, 64, 65, 1000));
  std::iota(rows.begin(), rows.end(), 0);
  const Schedule schedule({.batch_size = 16, .epochs = 5, .eval_every = 2}, rows, {1, 2});
  std::map<std::uint32_t, std::vector<Row>> seeds;
  std::vector<std::uint32_t> validated;
  for (std::uint64_t position = 0; position < schedule.size(); ++position) {
    const BatchDescriptor batch = schedule.at(position);
    if (batch.purpose == Purpose::score) {
      validated.push_back(batch.epoch);
    } else {
      std::ranges::copy(schedule.seeds(batch).nodes, std::back_inserter(seeds[batch.epoch]));
    }
  }
  CHECK(validated == std::vector<std::uint32_t>{2, 4, 5});
  CHECK((rows.size() == 1 || seeds[1] != seeds[2]));
  for (std::uint32_t epoch = 1; epoch <= 5; ++epoch) {
    std::ranges::sort(seeds[epoch]);
    CHECK(seeds[epoch] == rows);
  }
}

TEST_CASE("ranks start in the next rank's rows, and never sweep one rank's rows together") {
  const std::uint32_t ranks = GENERATE(2, 4, 16);
  std::vector<Row> rows(1000);
  std::iota(rows.begin(), rows.end(), 0);
  std::map<std::uint64_t, std::set<std::uint32_t>> owners;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    const Schedule schedule({.batch_size = 7, .epochs = 2, .share = {.rank = rank, .ranks = ranks}},
                            rows, {1, 2});
    CHECK(schedule.at(0).phase * ranks / kPhases == (rank + 1) % ranks);
    for (std::uint64_t position = 0; position < schedule.size(); ++position) {
      const BatchDescriptor batch = schedule.at(position);
      if (batch.purpose == Purpose::train) owners[position].insert(batch.phase * ranks / kPhases);
    }
  }
  REQUIRE(owners.size() > kPhases);
  for (const auto& [position, asked] : owners) CHECK(asked.size() == ranks);
}

TEST_CASE("a damaged list is an error, never a row number") {
  Fixture fixture;
  const std::filesystem::path lists = fixture.dataset.neighbors().file().path();
  std::string bytes = read_file(lists);
  std::fill(bytes.begin() + kPageBytes, bytes.end(), '\xff');
  write_file(lists, bytes);
  rewrite_checksums(lists.parent_path());
  fixture.dataset = Dataset::open(lists.parent_path());
  CHECK_THROWS_AS(fixture.sample({3}, {.bytes = GENERATE(Bytes{0}, kGiB)}, 64 * kMiB, 2),
                  InputError);
}

}  // namespace ginex::test
