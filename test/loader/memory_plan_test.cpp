#include <map>

#include "fixture.hpp"
#include "memory/table_memory_plan.hpp"

namespace ginex::test {

TEST_CASE_METHOD(Fixture, "sweeps with equal windows are estimated to read the same") {
  // Sums this large decide how many batches a sweep holds. They are only planned for.
  constexpr Bytes kSumBytes = 128 * kKiB;
  const Bytes largest = save_traces(request(), 1).largest.targets[0] * kSumBytes;
  std::map<std::uint32_t, Bytes> read_by_window;
  // Somewhere between these budgets, two whole rounds of phases fit and no more.
  for (Bytes outputs = 30; outputs <= 44; ++outputs) {
    LoadRequest chosen = request(outputs * largest);
    chosen.demand.sum_bytes = {kSumBytes};
    chosen.options.strategy = ReadStrategy::sweep;
    chosen.options.feature_size = share(0);
    const PlanReport report = save_plans(chosen, 1);
    const Bytes read = report.estimated_read;
    CHECK(read_by_window.try_emplace(report.choices.window, read).first->second == read);
  }
  CHECK(read_by_window.begin()->first < 2 * kPhases);
  CHECK(read_by_window.rbegin()->first > 2 * kPhases);
}

TEST_CASE_METHOD(Fixture, "the limit that a refusal names will do") {
  LoadRequest chosen = request(GENERATE(Bytes{0}, 6 * kMiB, 30 * kMiB));
  chosen.options.feature_size = share(1);
  chosen.step.bytes = [](const BatchShape& shape) { return shape.targets[0] * 100 * kKiB; };
  chosen.budget =
      MemoryBudget(limit_named(message_of<UsageError>([&] { load(chosen); })), "memory");
  CHECK(load(chosen).rows_are_right);
}

TEST_CASE_METHOD(Fixture, "a scored batch that does not fit comes in pieces, staged or not") {
  schedule = {{.seed = 1, .batch_size = 100, .epochs = 2, .max_batches = 2},
              dataset.split(Split::train),
              dataset.split(Split::valid)};
  const std::vector<Row> valid = dataset.split(Split::valid);
  LoadRequest chosen = request(kGiB);
  chosen.options.fanouts = {1, 1};
  chosen.options.eval_fanouts = {kAllNeighbors, 6};
  chosen.options.feature_size = share(0.1);
  chosen.options.superbatch_size = GENERATE(3, 64);
  const auto cost_for_each_target = [&](Bytes bytes) {
    chosen.step.bytes = [bytes](const BatchShape& one) { return one.targets[0] * bytes; };
  };
  if (GENERATE(false, true)) {
    // These plans are for pieces of another size.
    cost_for_each_target(2 * kMiB);
    save_plans(chosen, 2);
  }
  cost_for_each_target(4 * kMiB);

  std::vector<Row> scored;
  std::uint64_t pieces = 0;
  std::uint64_t position = 0;
  Loader loader(chosen);
  while (Batch* batch = loader.next()) {
    REQUIRE(batch->sample.descriptor == schedule.at(position));
    REQUIRE(delivered(*batch) == expected(batch->sample));
    position += batch->ends_batch ? 1 : 0;
    if (batch->sample.descriptor.purpose == Purpose::train || batch->sample.descriptor.epoch == 2)
      continue;
    ++pieces;
    std::ranges::copy(batch->sample.seeds(), std::back_inserter(scored));
  }
  CHECK(position == schedule.size());
  CHECK(scored == valid);
  CHECK(pieces > 3 * schedule.batches(Purpose::score));
  CHECK(pieces < valid.size() / 4);
}

TEST_CASE_METHOD(Fixture, "a rare training batch is refused in its turn, naming a limit for all") {
  schedule = {{.seed = 1, .batch_size = 10, .eval_every = 0}, dataset.split(Split::train), {}};
  LoadRequest chosen = request(kGiB);
  chosen.options.fanouts = {kAllNeighbors, 1};
  chosen.options.superbatch_size = 4;
  std::vector<std::uint64_t> sizes;
  for (Loader loader(chosen); const Batch* batch = loader.next();) {
    sizes.push_back(batch->sample.nodes.size());
  }
  const std::uint64_t usual = std::ranges::max(std::span(sizes).first(8));
  const auto rare = std::ranges::find_if(sizes, [&](std::uint64_t size) { return size > usual; });
  REQUIRE(std::ranges::max(sizes) > *rare);
  chosen.step.bytes = [usual](const BatchShape& shape) {
    return (shape.targets[0] - std::min(shape.targets[0], usual)) * 2 * kGiB;
  };

  Loader loader(chosen);
  for (auto size = sizes.begin(); size != rare; ++size) REQUIRE(loader.next() != nullptr);
  const Bytes limit = limit_named(message_of<UsageError>([&] { loader.next(); }));
  chosen.budget = MemoryBudget(limit, "memory");
  CHECK(load(chosen).batches.size() == sizes.size());
}

TEST_CASE_METHOD(Fixture, "auto caches all that fits, and keeps a cache of a given size") {
  CHECK(load(request()).choices.cache_rows == kNodes);
  LoadRequest chosen = request();
  chosen.options.policy = CachePolicyKind::none;
  CHECK(load(chosen).choices.strategy != ReadStrategy::packed);
  chosen.options.policy = CachePolicyKind::belady;
  chosen.options.feature_size = share(0.01);
  CHECK(load(chosen).choices.cache_rows == kNodes / 100);
}

TEST_CASE("auto packs only where that makes the whole batch three times as fast") {
  const auto chosen = [](double packed, double step) {
    const std::vector<TableMemoryPlan> plans = {{.strategy = ReadStrategy::direct, .cost = 120},
                                                {.strategy = ReadStrategy::window, .cost = 100},
                                                {.strategy = ReadStrategy::packed, .cost = packed}};
    return best_plan(plans, step).strategy;
  };
  CHECK(chosen(30, 10) == ReadStrategy::packed);
  CHECK(chosen(40, 10) == ReadStrategy::window);
  CHECK(chosen(30, 40) == ReadStrategy::window);
  CHECK(chosen(30, 1000) == ReadStrategy::window);
}

TEST_CASE_METHOD(Fixture, "a run whose data all fits in memory writes nothing to scratch") {
  CHECK(load(request()).training.bytes_written == 0);
  CHECK_FALSE(fs::exists(temp / "scratch"));
  LoadRequest chosen = request();
  chosen.options.feature_size = share(0.5);
  CHECK(load(chosen).training.bytes_written > 0);
  CHECK(fs::exists(temp / "scratch"));
}

TEST_CASE_METHOD(Fixture, "a sweep gives its spare memory to rows, which it reads once") {
  schedule = {{.seed = 1, .batch_size = 100, .epochs = 4, .eval_every = 0},
              dataset.split(Split::train),
              {}};
  std::map<std::uint64_t, std::uint64_t> read_by_held;
  const auto sweep_in = [&](Bytes spare) {
    LoadRequest chosen = request(spare);
    chosen.options.strategy = ReadStrategy::sweep;
    return chosen;
  };
  for (Bytes spare = 16 * kMiB; spare < 19 * kMiB; spare += 300 * kKiB) {
    const Loaded outcome = load(sweep_in(spare));
    CHECK(outcome.rows_are_right);
    read_by_held[outcome.choices.cache_rows] = outcome.training.rows_read;
  }
  CHECK(read_by_held.size() > 2);
  CHECK(read_by_held.rbegin()->second < read_by_held.begin()->second);
  CHECK(load(sweep_in(kGiB)).training.rows_read == kNodes);
  CHECK(save_plans(sweep_in(kGiB), 4).planned_rows_read == kNodes);
}

}  // namespace ginex::test
