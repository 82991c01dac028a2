#include "ginex/gather/learned_rows.hpp"

#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "ginex/base/error.hpp"
#include "ginex/base/random.hpp"
#include "ginex/gather/learned_feed.hpp"
#include "ginex/storage/system_calls.hpp"
#include "support/workspace.hpp"

namespace ginex {
namespace {

using Use = LearnedFeed::Use;
using Batches = std::vector<std::vector<Row>>;

constexpr Row kNodes = 24'000;
constexpr Row kRows = 20'000;

/// The middle type has no rows, and the last has narrower ones.
LearnedLayout three_types() {
  return {.segments = {{0, 12'000, 0}, {12'000, 16'000, 1}, {16'000, kNodes, 2}},
          .widths = {6, 0, 3}};
}

FirstValues first_values(std::uint64_t seed = 1) {
  return {.seed = seed, .key_of = [](Row node) { return node; }};
}

Row same_node(Row node) { return node; }

Batches random_batches(std::size_t count, std::size_t size, std::uint64_t seed) {
  Random random{RandomKey(seed)};
  Batches batches;
  while (batches.size() < count) {
    std::set<Row> nodes;
    while (nodes.size() < size) {
      // Some nodes are far more frequent than others.
      nodes.insert(static_cast<Row>(random.below(random.below(kNodes) + 1) * 7919 % kNodes));
    }
    batches.emplace_back(nodes.begin(), nodes.end());
  }
  return batches;
}

void prefetch(LearnedFeed& feed, const Batches& batches, std::size_t superbatch) {
  for (std::size_t first = 0; first < batches.size(); first += superbatch) {
    std::vector<ComingBatch> coming;
    for (std::size_t at = first; at < std::min(first + superbatch, batches.size()); ++at) {
      coming.emplace_back(
          [&nodes = batches[at]] { return Mapped<std::span<const Row>>{{}, nodes}; });
    }
    feed.prefetch(std::move(coming));
  }
  feed.close();
}

/// The store under test, and a plain table that takes the same updates.
struct Rig {
  test::TempFolder folder;
  LearnedLayout layout = three_types();
  LearnedOptions options{.layout = layout, .scratch = folder / "scratch"};
  LearnedRows rows{options, first_values()};
  std::vector<std::vector<float>> plain = all_of(rows);
  LearnedCosts costs;
  std::size_t steps = 0;

  std::vector<std::vector<float>> all_of(LearnedRows& table) const {
    Batches all(1);
    for (Row node = 0; node < kNodes; ++node) all[0].push_back(node);
    LearnedFeed feed(table);
    prefetch(feed, all, 1);
    std::vector<std::vector<float>> values;
    for (const float* row : feed.next(Use::read).rows) {
      const std::size_t width = layout.width_of(static_cast<Row>(values.size()));
      values.emplace_back(row, row == nullptr ? row : row + width + 1);
    }
    return values;
  }

  void step(LearnedFeed& feed, const std::vector<Row>& nodes, Use use) {
    const LearnedBatch batch = feed.next(use);
    REQUIRE(batch.rows.size() == nodes.size());
    std::size_t wrong = 0;
    ++steps;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      std::vector<float>& expected = plain[nodes[index]];
      float* row = batch.rows[index];
      wrong += (row == nullptr) != expected.empty() ? 1 : 0;
      for (std::size_t at = 0; at < expected.size(); ++at) {
        wrong += row[at] != expected[at] ? 1 : 0;
        if (use == Use::update) row[at] = expected[at] += static_cast<float>(steps + at) / 64;
      }
    }
    REQUIRE(wrong == 0);
    costs.rows_read += batch.costs.rows_read;
    costs.bytes_read += batch.costs.bytes_read;
    costs.bytes_written += batch.costs.bytes_written;
  }

  void run(const Batches& batches, Row capacity, std::size_t superbatch, Use use = Use::update) {
    LearnedFeed feed(rows);
    prefetch(feed, batches, superbatch);
    feed.resize(capacity);
    for (const std::vector<Row>& nodes : batches) step(feed, nodes, use);
  }

  Artifact save(const std::string& name) {
    ArtifactWriter writer(folder / name, "rows", Overwrite::no);
    rows.save(writer);
    writer.commit(name, {});
    return Artifact::hold(folder / name, "rows");
  }

  bool is_saved_in(const Artifact& saved) const {
    LearnedRows loaded(options, first_values(99));
    loaded.load(saved, first_values(), same_node);
    return all_of(loaded) == plain;
  }
};

TEST_CASE("first values are small, distinct, and follow from the seed and the key") {
  const Rig rig;
  double squares = 0;
  std::set<std::vector<float>> distinct;
  for (Row node = 0; node < 12'000; ++node) {
    const std::vector<float>& row = rig.plain[node];
    for (std::size_t at = 0; at < 6; ++at) squares += row[at] * row[at];
    if (row.at(6) == 0) distinct.insert(row);
  }
  CHECK(distinct.size() == 12'000);
  CHECK(std::abs(std::sqrt(squares / (6 * 12'000)) - 0.1) < 0.002);
  CHECK(rig.plain[13'000].empty());

  LearnedRows shifted(rig.options, {.seed = 1, .key_of = [](Row node) { return node + 1; }});
  CHECK(rig.all_of(shifted)[0] == rig.plain[1]);
  LearnedRows reseeded(rig.options, first_values(2));
  CHECK(rig.all_of(reseeded)[0] != rig.plain[0]);
}

TEST_CASE("learned rows match a plain table under any cache and superbatch") {
  const Row capacity = GENERATE(0, 900, kRows / 10, kRows);
  const std::size_t superbatch = GENERATE(1, 7, 64);
  CAPTURE(capacity, superbatch);
  Rig rig;
  const Batches batches = random_batches(120, 800, capacity + superbatch);
  {
    LearnedFeed feed(rig.rows);
    prefetch(feed, batches, superbatch);
    feed.resize(capacity);
    for (std::size_t at = 0; at < batches.size(); ++at) {
      rig.step(feed, batches[at], at % 10 < 7 ? Use::update : Use::read);
    }
    CHECK(rig.rows.capacity() <= std::max<Row>(capacity, 800));
  }
  CHECK((rig.costs.bytes_written == 0) == (capacity == kRows));
  CHECK(rig.all_of(rig.rows) == rig.plain);
}

TEST_CASE("the cache of learned rows can change size between batches") {
  Rig rig;
  const Batches batches = random_batches(60, 500, 3);
  LearnedFeed feed(rig.rows);
  prefetch(feed, batches, 16);
  const std::array<Row, 4> sizes = {kRows, 1500, 600, 4000};
  for (std::size_t at = 0; at < batches.size(); ++at) {
    if (at % 5 == 0) feed.resize(sizes[at / 5 % sizes.size()]);
    rig.step(feed, batches[at], Use::update);
  }
}

TEST_CASE("the log of learned rows stays bounded") {
  Rig rig;
  rig.run(random_batches(400, 600, 4), 1500, 2);
  const Bytes table = kRows * rig.layout.row_bytes();
  CHECK(rig.costs.bytes_written > 8 * table);
  CHECK(rig.rows.log_bytes() < table * 5 / 2);
}

TEST_CASE("looking further ahead reads fewer learned rows") {
  const auto rows_read = [](std::size_t superbatch) {
    Rig rig;
    rig.run(random_batches(100, 500, 5), 5000, superbatch);
    return rig.costs.rows_read;
  };
  CHECK(rows_read(50) < rows_read(1) * 2 / 3);
}

TEST_CASE("a saved table has the trained rows alone, and is never written when read") {
  Rig rig;
  const Batches batches = random_batches(30, 700, 6);
  LearnedFeed feed(rig.rows);
  prefetch(feed, batches, 8);
  feed.resize(kRows / 10);
  std::set<Row> trained;
  for (std::size_t at = 0; at < 20; ++at) {
    rig.step(feed, batches[at], at < 15 ? Use::update : Use::read);
    if (at < 15) trained.insert(batches[at].begin(), batches[at].end());
  }
  std::erase_if(trained, [&](Row node) { return rig.layout.width_of(node) == 0; });
  const Artifact saved = rig.save("first");
  std::vector<Row> nodes = saved.array(kLearnedNodesName).read_all<Row>();
  std::ranges::sort(nodes);
  CHECK(std::ranges::equal(nodes, trained));
  CHECK(rig.is_saved_in(saved));

  Rig later;
  later.plain = rig.plain;
  later.rows.load(saved, first_values(), same_node);
  later.run(batches, kRows / 10, 8, Use::read);
  CHECK(later.rows.log_bytes() == 0);
  CHECK(later.rows.capacity() == 0);
  later.run(random_batches(10, 700, 7), GENERATE(kRows / 10, kRows), 8);
  CHECK(later.is_saved_in(later.save("second")));
  saved.verify();
}

TEST_CASE("saved rows can go to other nodes") {
  Rig rig;
  rig.run({{0, 1, 2}}, 10, 1);
  const Artifact saved = rig.save("saved");
  LearnedRows moved(rig.options, first_values());
  const auto fresh = rig.all_of(moved);
  moved.load(saved, first_values(), [](Row node) { return node == 1 ? kNoNode : node + 5; });
  const auto found = rig.all_of(moved);
  CHECK(found[5] == rig.plain[0]);
  CHECK(found[6] == fresh[6]);
  CHECK(found[7] == rig.plain[2]);
  CHECK_THROWS_AS(moved.load(saved, first_values(), [](Row) { return Row{13'000}; }), InputError);
}

/// Fails one read or write.
struct OneFault : SystemCalls {
  std::atomic<int> calls_left = 0;
  ssize_t pread(int descriptor, std::span<std::byte> into, off_t offset) override {
    return --calls_left == 0 ? -EIO : SystemCalls::pread(descriptor, into, offset);
  }
  ssize_t pwrite(int descriptor, std::span<const std::byte> from, off_t offset) override {
    return --calls_left == 0 ? -ENOSPC : SystemCalls::pwrite(descriptor, from, offset);
  }
};

TEST_CASE("learned rows can be saved after a read or write has failed") {
  Rig rig;
  rig.options.engine = IoEngine::pread;
  LearnedRows rows(rig.options, first_values());
  const Batches batches = random_batches(100, 800, 8);
  OneFault fault;
  fault.calls_left = GENERATE(range(1, 400, 37));
  const ScopedSystemCalls scope(fault);
  LearnedFeed feed(rows);
  prefetch(feed, batches, 4);
  feed.resize(kRows / 10);
  const auto run = [&] {
    for (const std::vector<Row>& nodes : batches) rig.step(feed, nodes, Use::update);
  };
  CHECK_THROWS_AS(run(), Error);
  ArtifactWriter writer(rig.folder / "saved", "rows", Overwrite::no);
  rows.save(writer);
  writer.commit("saved", {});
  CHECK(rig.is_saved_in(Artifact::open(rig.folder / "saved")));
}

}  // namespace
}  // namespace ginex
