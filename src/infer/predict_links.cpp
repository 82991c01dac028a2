#include <algorithm>

#include "ginex/base/stopwatch.hpp"
#include "ginex/cluster/world.hpp"
#include "ginex/infer/prediction_file.hpp"
#include "ginex/ingest/pair_list.hpp"
#include "ginex/runtime/ranks.hpp"
#include "ginex/task/stored_pairs.hpp"
#include "ginex/task/top_targets.hpp"
#include "node_request.hpp"
#include "output/pair_file.hpp"
#include "predictions.hpp"
#include "predictor.hpp"

namespace ginex {
namespace {

/// For the pairs that are multiplied at once, and as much again for their rows.
constexpr Bytes kLeastRoomForPairs = 8 * kMiB;

std::size_t predicted_relation(const TrainedRun& run) {
  return run.record.dataset.links.value().relation;
}

/// The pairs that `--pairs` names: a split, or a file.
class PairRequest {
 public:
  PairRequest(const std::string& pairs, const TrainedRun& run)
      : dataset_(run.dataset), split_(choice_named<Split>(pairs)) {
    const std::optional<LinkInfo>& links = dataset_.info().links;
    if (split_) {
      size_ = links && links->relation == predicted_relation(run)
                  ? examples_in(dataset_.info(), *split_)
                  : 0;
      if (size_ == 0)
        throw UsageError("{}: the dataset has no {} pairs. Pass a file of pairs.",
                         dataset_.artifact().folder().string(), pairs);
      return;
    }
    if (world().leads()) {
      if (pairs != kStandardStream && !std::filesystem::exists(pairs)) {
        throw InputError("{}: no such file. --pairs takes train, valid, test or a file of pairs.",
                         pairs);
      }
      size_ = list_.emplace(pairs, dataset_, run.config.io.scratch).size();
    }
    size_ = broadcast(size_);
  }

  std::uint64_t size() const { return size_; }
  std::optional<Split> held_out() const { return split_ == Split::train ? std::nullopt : split_; }
  Bytes reading_memory() const { return list_ ? list_->reading_memory() : 0; }

  std::vector<Pair> pairs() const {
    return list_ ? list_->pairs()
                 : checked_pairs(dataset_, dataset_.pairs(split_.value()), 0, size_);
  }

  std::vector<Time> times() const {
    if (list_) return list_->times();
    return dataset_.info().time ? dataset_.split_times(split_.value()).read_all<Time>()
                                : std::vector<Time>();
  }

 private:
  const Dataset& dataset_;
  std::optional<Split> split_;
  std::optional<PairList> list_;
  std::uint64_t size_ = 0;
};

Seeds ends_of(std::span<const Pair> pairs, std::span<const Time> times) {
  Seeds ends;
  ends.nodes.reserve(2 * pairs.size());
  ends.times.reserve(2 * times.size());
  for (const Pair pair : pairs) ends.nodes.insert(ends.nodes.end(), {pair.source, pair.target});
  for (const Time time : times) ends.times.insert(ends.times.end(), {time, time});
  return distinct_seeds(ends.nodes, ends.times);
}

/// For a table of so many seeds, beside what the caller needs.
Work work_with_table(const TrainedRun& run, std::uint64_t seeds, MemoryNeed other, Bytes passing) {
  return {.scored = seeds,
          .needs = {{"the embeddings",
                     EmbeddingTable::memory_needed(seeds, run.model.outputs,
                                                   run.dataset.info().time.has_value())},
                    std::move(other)},
          .passing = passing,
          .scratch = EmbeddingTable::most_scratch(seeds, run.model.outputs)};
}

void fill(EmbeddingTable& table, Predictor& predictor) {
  predictor.score(table.seeds(), Embeddings::no,
                  [&](const Scored& scored) { table.append(scored.outputs); });
}

/// As training judges the split.
Scores judge_split(Task& task, Split split, Predictor& predictor) {
  Runtime& runtime = predictor.runtime();
  const std::unique_ptr<Judge> judge =
      world().leads() ? task.judge(split, runtime.graph(), runtime.pool()) : nullptr;
  predictor.score(judge ? task.scored_seeds(split, runtime.graph()) : Seeds{}, Embeddings::no,
                  [&](const Scored& scored) { judge->add(scored); });
  return judge ? judge->finish(runtime.budget().free()).scores : Scores{};
}

/// The sources, and every node of the relation's target type.
Seeds with_all_targets(std::span<const Row> sources, const Schema& schema, std::size_t relation) {
  RowSet nodes(schema.nodes());
  for (const Row source : sources) nodes.insert(source);
  for (const Segment& segment : schema.segments()) {
    if (segment.type == schema.relations[relation].target_type)
      nodes.insert_range(segment.first, segment.end);
  }
  Seeds seeds;
  seeds.nodes.reserve(nodes.count());
  for_each_member(nodes, [&](Row node) { seeds.nodes.push_back(node); });
  return seeds;
}

}  // namespace

PredictSummary predict_pairs(const PredictOptions& options, const TrainedRun& run) {
  const DatasetInfo& info = run.dataset.info();
  const PairRequest request(options.pairs, run);
  const Bytes per_pair =
      3 * sizeof(Pair) + (info.time ? 5 * sizeof(Time) + 2 * sizeof(std::size_t) : 0);
  Work work = work_with_table(
      run,
      info.time ? 2 * request.size() : std::min<std::uint64_t>(2 * request.size(), info.nodes()),
      {"the pairs asked for", request.size() * per_pair + 2 * kLeastRoomForPairs},
      request.reading_memory());
  Config judging = run.config;
  judging.train.eval_every = 1;
  const std::unique_ptr<Task> task = request.held_out() ? make_task(judging, run.dataset) : nullptr;
  if (task) {
    const TaskNeeds needs = task->needs();
    work.scored = std::max(work.scored, needs.scored);
    work.needs.insert(work.needs.end(), needs.memory.begin(), needs.memory.end());
    work.scratch += needs.scratch;
  }
  Predictor predictor(options, run, work);
  if (!world().leads()) {
    predictor.score({}, Embeddings::no, {});
    if (task) judge_split(*task, request.held_out().value(), predictor);
    return {};
  }

  const std::vector<Pair> pairs = request.pairs();
  std::vector<Time> times = request.times();
  PairFile file(options.out,
                {.relation = info.relations[predicted_relation(run)],
                 .timed = !times.empty(),
                 .rows = pairs.size()},
                run.dataset);
  check_may_write(options);
  run.set_times(pairs.size(), times);
  PredictSummary summary = predictor.summary(pairs.size());
  EmbeddingTable table(ends_of(pairs, times), run.model.outputs, run.config.io);
  fill(table, predictor);

  const Bytes room = kLeastRoomForPairs + predictor.runtime().budget().free() / 4;
  std::vector<float> products;
  for (std::size_t first = 0; first < pairs.size(); first += products.size()) {
    products.resize(std::min<std::size_t>(room / (EmbeddingTable::kBytesPerPair + sizeof(float)),
                                          pairs.size() - first));
    const auto some_times = times.empty()
                                ? std::span<const Time>()
                                : std::span<const Time>(times).subspan(first, products.size());
    table.multiply(std::span(pairs).subspan(first, products.size()), some_times, products, room,
                   predictor.runtime().pool());
    for (std::size_t at = 0; at < products.size(); ++at) {
      file.add({.pair = pairs[first + at],
                .score = products[at] / run.model.link.value().temperature,
                .time = times.empty() ? 0 : some_times[at]});
    }
  }
  products = std::vector<float>();
  if (task) summary.scores = judge_split(*task, request.held_out().value(), predictor);
  file.commit();
  return summary;
}

PredictSummary predict_top(const PredictOptions& options, const TrainedRun& run) {
  const DatasetInfo& info = run.dataset.info();
  const TopRequest top{.relation = predicted_relation(run),
                       .k = options.top.value(),
                       .keeps_known = options.keep_known,
                       .before = run.at.value_or(kAfterAll)};
  const Relation& relation = info.relations[top.relation];
  const NodeRequest request(options, run);
  const std::uint64_t asked = broadcast(request.most());
  const Bytes ranking =
      asked * sizeof(Row) + TopTargets::least_memory(info, top.relation, top.k, run.model.outputs,
                                                     run.config.threads.value());
  const std::uint64_t most_seeds =
      std::min<std::uint64_t>(asked + info.node_types[relation.target_type].nodes, info.nodes());
  Predictor predictor(options, run,
                      work_with_table(run, most_seeds, {"ranking the targets (--top)", ranking},
                                      request.reading_memory()));
  if (!world().leads()) {
    predictor.score({}, Embeddings::no, {});
    return {};
  }

  const Seeds sources = request.seeds();
  if (!sources.times.empty()) {
    throw UsageError(
        "{}: its rows have times of their own, but --top ranks all targets at one time. Remove the "
        "column, and pass --at.",
        options.nodes);
  }
  PairFile file(options.out, {.relation = relation, .ranked = true}, run.dataset);
  check_may_write(options);
  PredictSummary summary = predictor.summary(0);
  Seeds seeds = with_all_targets(sources.nodes, info, top.relation);
  run.set_times(seeds.nodes.size(), seeds.times);
  EmbeddingTable table(std::move(seeds), run.model.outputs, run.config.io);
  fill(table, predictor);

  Runtime& runtime = predictor.runtime();
  const Stopwatch clock;
  TopTargets(runtime.graph(), table, top, runtime.pool())
      .find(sources.nodes, runtime.budget().free(),
            [&](Row source, std::span<const Match> matches) {
              for (std::uint64_t rank = 0; const Match& match : matches) {
                file.add({.pair = {source, match.target},
                          .score = match.score / run.model.link.value().temperature,
                          .rank = ++rank});
              }
              summary.rows += matches.size();
            });
  summary.ranking_seconds = clock.seconds();
  file.commit();
  return summary;
}

}  // namespace ginex
