// Measures the model's kernels, and then whole steps on one sampled batch, each beside its floor.

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ginex/base/error.hpp"
#include "ginex/base/machine.hpp"
#include "ginex/base/size.hpp"
#include "ginex/sample/sampler.hpp"
#include "ginex/sample/shape_bounds.hpp"
#include "median_time.hpp"
#include "network.hpp"
#include "product_times.hpp"
#include "tool.hpp"

namespace ginex {
namespace {

using namespace model;

struct Settings {
  std::string dataset;
  LearnerOptions model;
  bool batch_norm = false;
  std::uint32_t fanout = 10;
  std::uint32_t batch_size = 1000;
  std::uint32_t threads = automatic_threads();
  std::uint32_t repeats = 9;
};

/// A batch's feature rows, all in memory.
class HeldRows final : public RowStream {
 public:
  HeldRows(const Dataset& dataset, std::span<const Row> rows)
      : bytes_(rows.size() * dataset.info().features().row_bytes()), addresses_(rows.size()) {
    const Bytes row_bytes = dataset.info().features().row_bytes();
    const RowTable table = dataset.features();
    std::vector<File> files;
    files.reserve(table.files.size());
    for (const RowFile& part : table.files) files.push_back(File::open(part.file->path()));
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const auto part = std::ranges::upper_bound(table.files, rows[index], {}, &RowFile::end);
      addresses_[index] = &bytes_[index * row_bytes];
      files[part - table.files.begin()].read(
          part->offset + (rows[index] - part->first) * row_bytes,
          std::span(bytes_).subspan(index * row_bytes, row_bytes));
    }
  }

  std::span<const std::byte> bytes() const { return bytes_; }

  void pass(Pass /*pass*/, const ChunkVisitor& visit) override {
    constexpr std::size_t kChunkRows = 8192;
    for (std::size_t first = 0; first < addresses_.size(); first += kChunkRows) {
      visit(
          {static_cast<std::uint32_t>(first),
           std::span(addresses_).subspan(first, std::min(kChunkRows, addresses_.size() - first))});
    }
  }

 private:
  Buffer<std::byte> bytes_;
  std::vector<const std::byte*> addresses_;
};

/// Of a training step's matrix products, if every layer sums first and no zero is passed over.
double dense_operations(const LearnerOptions& options, const BatchShape& shape) {
  const Network network(options);
  std::uint64_t total = 0;
  for (std::size_t index = 0; index < options.layers; ++index) {
    const Layer& layer = network.layers()[index];
    std::uint64_t weights = layer.convolution.weight.size();
    weights += layer.convolution.own_weight.value_or(Parameter{}).size();
    weights *= index == 0 ? 2 : 3;
    for (const Linear& linear : layer.linears) weights += 3 * linear.weight.size();
    total += 2 * weights * shape.targets[index];
  }
  return static_cast<double>(total);
}

void print_step(std::string_view name, Seconds seconds, double floor) {
  fmt::print("  {:<38}{:>10.3f}{:>14.3f}{:>14.3f}\n", name, seconds.wall, seconds.cpu, floor);
}

void time_steps(const Settings& settings, const Graph& graph, WorkerPool& pool,
                const SampledBatch& sample, double product_rate) {
  const BatchShape shape = sample.shape();
  fmt::print("\n{} on {} rows, {} first-layer edges and {} first-layer targets\n",
             settings.model.type, format_count(shape.rows), format_count(shape.edges[0]),
             format_count(shape.targets[0]));
  HeldRows rows(graph.dataset(), sample.input.rows);
  Buffer<std::byte> copied(rows.bytes().size());
  const Seconds copying = time_of(
      settings.repeats, [&] { std::memcpy(copied.data(), rows.bytes().data(), copied.size()); });
  const std::vector<float> labels = graph.dataset().labels(sample.seeds());

  Learner learner(settings.model, graph, pool);
  const Demand demand = learner.demand();
  Buffer<std::byte> folded(demand.bytes_of_sums(shape));
  Batch batch{.sample = sample, .features = {.sums = folded, .stream = &rows}};
  const auto fold = [&] {
    if (demand.fold == nullptr) return;
    demand.fold->start(sample, {}, folded);
    rows.pass(Pass::last,
              [&](const RowChunk& chunk) { demand.fold->add(sample, chunk, {}, folded); });
  };

  fmt::print("{:<40}{:>10}{:>14}{:>14}\n", "", "seconds", "CPU seconds", "CPU floor");
  if (demand.fold != nullptr) {
    print_step("fold, one lane (floor: copying rows)", time_of(settings.repeats, fold),
               copying.cpu);
  }
  const Bytes before = peak_resident_memory();
  print_step("train (floor: LibTorch's products)",
             time_of(
                 settings.repeats, [&] { learner.start_training(batch, labels, 1e-4F)(); }, fold),
             dense_operations(settings.model, shape) / product_rate);
  const Seconds scoring = time_of(settings.repeats, [&] { learner.start_scoring(batch)(); }, fold);
  fmt::print("  {:<38}{:>10.3f}{:>14.3f}\n", "score", scoring.wall, scoring.cpu);
  fmt::print("Steps raised the peak memory by {}. Stated: {} for a step and {} fixed.\n",
             format_size(peak_resident_memory() - before),
             format_size(learner.step_needs(Purpose::train).bytes(shape)),
             format_size(total_bytes(Learner::fixed_needs(settings.model, settings.threads))));
}

void measure(Settings settings) {
  keep_heap_tight();
  at::set_num_threads(1);
  const Dataset dataset = Dataset::open(settings.dataset);
  const DatasetInfo& info = dataset.info();
  if (info.features().width == 0 || !info.labels || info.split_size(Split::train) == 0) {
    throw InputError(
        "{}: a step needs features, labels and training nodes. Give a dataset with all three.",
        settings.dataset);
  }
  if (settings.model.hidden % settings.model.heads != 0) {
    throw UsageError("--heads must divide --hidden.");
  }
  if (settings.batch_norm) settings.model.norm = "batch";
  settings.model.inputs[0].features = info.features();
  settings.model.task = info.labels->task;
  settings.model.outputs = static_cast<std::uint32_t>(info.labels->names.size());

  const double product_rate = time_products(settings.model.hidden, settings.repeats);

  WorkerPool pool(settings.threads);
  const Graph graph(dataset);
  const NeighborCache cache(graph, {}, pool);
  const Fanouts fanouts(settings.model.layers, static_cast<int>(settings.fanout));
  const BatchShape largest = largest_possible_shape(settings.batch_size, fanouts, graph.info());
  Sampler sampler(graph, cache,
                  {.sampling = {.fanouts = fanouts, .eval_fanouts = fanouts},
                   .scratch = std::filesystem::temp_directory_path(),
                   .memory = Sampler::memory_needed(graph.info(), largest)},
                  pool);
  const Schedule schedule({.batch_size = settings.batch_size}, dataset.split(Split::train), {});
  const BatchDescriptor first = schedule.at(0);
  sampler.sample(schedule, {&first, 1}, [&](std::span<const SampledBatch> round) {
    time_steps(settings, graph, pool, round.front(), product_rate);
  });
}

}  // namespace
}  // namespace ginex

int main(int argc, char** argv) {
  ginex::Settings settings;
  return ginex::Tool("Measures the model's kernels, and its steps on a dataset's first batch")
      .text("dataset", settings.dataset, "A preprocessed dataset with features and labels")
      .text("model", settings.model.type, "sage, gcn, gat or gin")
      .flag("batch-norm", settings.batch_norm, "After each hidden layer")
      .count("layers", settings.model.layers, "Of the model")
      .count("hidden", settings.model.hidden, "The width of its hidden rows")
      .count("heads", settings.model.heads, "For gat")
      .flag("bfloat16", settings.model.bfloat16, "For the steps' matrix products")
      .count("fanout", settings.fanout, "For every layer")
      .count("batch-size", settings.batch_size, "Seeds")
      .count("threads", settings.threads, "For the steps")
      .count("repeats", settings.repeats, "Of each measurement, whose median is printed")
      .run(argc, argv, [&] { ginex::measure(settings); });
}
