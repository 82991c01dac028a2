// Measures the model's kernels, and then whole steps on one sampled batch, each beside its floor.

#include <ATen/Parallel.h>
#include <ATen/ops/mm.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "cpu/products.hpp"
#include "cpu/row_kernels.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/machine.hpp"
#include "ginex/base/size.hpp"
#include "ginex/base/stopwatch.hpp"
#include "ginex/sample/sampler.hpp"
#include "host_tensor.hpp"
#include "network.hpp"
#include "onednn_product.hpp"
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

struct Seconds {
  double wall = 0;
  double cpu = 0;
};

/// The run of median CPU time, after one to warm up.
Seconds time_of(
    std::uint32_t repeats, const std::function<void()>& work,
    const std::function<void()>& prepare = [] {}) {
  std::vector<Seconds> runs;
  for (std::uint32_t run = 0; run <= repeats; ++run) {
    prepare();
    const std::clock_t start = std::clock();
    const Stopwatch watch;
    work();
    if (run == 0) continue;
    runs.push_back({watch.seconds(), static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC});
  }
  std::ranges::sort(runs, {}, &Seconds::cpu);
  return runs[runs.size() / 2];
}

Buffer<float> random_floats(std::size_t size, double share_of_zeros) {
  Buffer<float> values(size);
  Random random{RandomKey(size)};
  for (float& value : values) {
    value = random.unit() < share_of_zeros ? 0 : static_cast<float>(random.unit() - 0.5);
  }
  return values;
}

at::Tensor tensor_of(const float* data, const Operand& shape) {
  const auto wide = [](std::size_t size) { return static_cast<std::int64_t>(size); };
  return at::from_blob(const_cast<float*>(data), {wide(shape.rows), wide(shape.columns)},
                       {wide(shape.row_step), wide(shape.column_step)}, at::kFloat);
}

/// Products of a tall matrix, which comes from memory, on one thread.
class ProductTimes {
 public:
  explicit ProductTimes(const Settings& settings)
      : repeats_(settings.repeats),
        width_(settings.model.hidden),
        tall_(random_floats(kRows * width_, 0)),
        sparse_(random_floats(kRows * width_, 0.75)),
        square_(random_floats(width_ * width_, 0)),
        sums_(std::max(kLibraryRows, width_) * width_),
        packed_(Panels::floats_needed(std::max(kTileRows, width_), width_)) {}

  /// Returns LibTorch's operations a second.
  double forward() {
    fmt::print("\n{:<40}{:>10}{:>14}\n", "Rows times weights", "GFLOP/s", "of LibTorch");
    const Operand weights = transposed({square_.data(), width_, width_, width_});
    libraries(plain(rows_of(tall_, 0, kLibraryRows)), weights, true);
    for (const Precision precision : {Precision::float32, Precision::bfloat16}) {
      const Panels panels{packed_.data(), width_, width_, precision};
      pack(weights, panels);
      report(precision == Precision::float32 ? "ginex" : "ginex, bfloat16", kSmallTileRows,
             [&](std::size_t first) {
               const Matrix sum = rows_of(sums_, 0, kSmallTileRows);
               Lookahead lookahead;
               lookahead.add(rows_of(tall_, 0, kRows), first + sum.rows, sum.rows);
               clear(sum);
               add_product(plain(rows_of(tall_, first, sum.rows)), {panels, sum}, Zeros::few,
                           &lookahead);
             });
    }
    return floor_;
  }

  void weight_gradient() {
    fmt::print("\n{:<40}{:>10}{:>14}\n", "Weight gradient, 75% zeros", "GFLOP/s", "of LibTorch");
    libraries(transposed(rows_of(sparse_, 0, kLibraryRows)), plain(rows_of(tall_, 0, kLibraryRows)),
              false);
    for (const Zeros zeros : {Zeros::few, Zeros::maybe_many}) {
      report(zeros == Zeros::few ? "ginex, dense" : "ginex, passing over zeros", kTileRows,
             [&](std::size_t first) {
               Lookahead lookahead;
               lookahead.add(rows_of(tall_, 0, kRows), first + kTileRows, kTileRows);
               lookahead.add(rows_of(sparse_, 0, kRows), first + kTileRows, kTileRows);
               const Panels panels{packed_.data(), kTileRows, width_};
               pack(plain(rows_of(tall_, first, kTileRows)), panels);
               add_product(transposed(rows_of(sparse_, first, kTileRows)),
                           {panels, rows_of(sums_, 0, width_)}, zeros, &lookahead);
             });
    }
  }

 private:
  /// Libraries do better with larger tiles than ours.
  static constexpr std::size_t kLibraryRows = 8 * kTileRows;
  static constexpr std::size_t kRows = 40 * kLibraryRows;

  Matrix rows_of(Buffer<float>& values, std::size_t first, std::size_t count) const {
    return {&values[first * width_], count, width_, width_};
  }

  void libraries(const Operand& left, const Operand& right, bool constant_right) {
    const auto right_at = [&](std::size_t first) {
      return right.data + (constant_right ? 0 : first * width_);
    };
    floor_ = 0;
    at::Tensor sum = tensor_of(sums_.data(), plain(rows_of(sums_, 0, left.rows)));
    report("LibTorch", kLibraryRows, [&](std::size_t first) {
      at::mm_out(sum, tensor_of(left.data + first * width_, left),
                 tensor_of(right_at(first), right));
    });
    if (const OnednnProduct product = prepare_onednn_product(left, right, constant_right)) {
      report("oneDNN", kLibraryRows, [&](std::size_t first) {
        product(left.data + first * width_, right_at(first), sums_.data());
      });
    }
  }

  void report(std::string_view name, std::size_t tile,
              const std::function<void(std::size_t)>& work) {
    const Seconds seconds = time_of(repeats_, [&] {
      for (std::size_t first = 0; first < kRows; first += tile) work(first);
    });
    const double rate = static_cast<double>(2 * kRows * width_ * width_) / seconds.cpu;
    if (floor_ == 0) floor_ = rate;
    fmt::print("  {:<38}{:>10.1f}{:>13.2f}x\n", name, rate / 1e9, rate / floor_);
  }

  std::uint32_t repeats_;
  std::size_t width_;
  Buffer<float> tall_;
  Buffer<float> sparse_;
  Buffer<float> square_;
  Buffer<float> sums_;
  Buffer<float> packed_;
  double floor_ = 0;
};

/// A batch's feature rows, all in memory.
class HeldRows final : public RowStream {
 public:
  HeldRows(const Dataset& dataset, std::span<const Row> rows)
      : bytes_(rows.size() * dataset.info().features.row_bytes()), addresses_(rows.size()) {
    const Bytes row_bytes = dataset.info().features.row_bytes();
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
  const Consumer consumer = learner.consumer();
  Buffer<std::byte> folded(consumer.fold != nullptr ? consumer.fold->output_bytes(shape) : 0);
  Batch batch{.sample = sample, .folded = folded, .rows = &rows};
  const auto fold = [&] {
    if (consumer.fold == nullptr) return;
    consumer.fold->start(sample, {}, folded);
    rows.pass(Pass::last,
              [&](const RowChunk& chunk) { consumer.fold->add(sample, chunk, {}, folded); });
  };

  fmt::print("{:<40}{:>10}{:>14}{:>14}\n", "", "seconds", "CPU seconds", "CPU floor");
  if (consumer.fold != nullptr) {
    print_step("fold, one lane (floor: copying rows)", time_of(settings.repeats, fold),
               copying.cpu);
  }
  const Bytes before = peak_resident_memory();
  print_step("train (floor: LibTorch's products)",
             time_of(
                 settings.repeats, [&] { learner.train(batch, labels, 1e-4F); }, fold),
             dense_operations(settings.model, shape) / product_rate);
  const Seconds scoring = time_of(settings.repeats, [&] { learner.score(batch, labels); }, fold);
  fmt::print("  {:<38}{:>10.3f}{:>14.3f}\n", "score", scoring.wall, scoring.cpu);
  fmt::print("Steps raised the peak memory by {}. Stated: {} for a step and {} fixed.\n",
             format_size(peak_resident_memory() - before), format_size(consumer.step_memory(shape)),
             format_size(total_bytes(Learner::fixed_needs(settings.model, settings.threads))));
}

void measure(Settings settings) {
  keep_heap_tight();
  at::set_num_threads(1);
  const Dataset dataset = Dataset::open(settings.dataset);
  const DatasetInfo& info = dataset.info();
  if (info.features.width == 0 || !info.labels || info.split_size(Split::train) == 0) {
    throw InputError(
        "{}: a step needs features, labels and training nodes. Give a dataset with all three.",
        settings.dataset);
  }
  if (settings.model.hidden % settings.model.heads != 0) {
    throw UsageError("--heads must divide --hidden.");
  }
  if (settings.batch_norm) settings.model.norm = "batch";
  settings.model.features = info.features;
  settings.model.task = info.labels->task;
  settings.model.outputs = static_cast<std::uint32_t>(info.labels->names.size());

  ProductTimes products(settings);
  const double product_rate = products.forward();
  products.weight_gradient();

  WorkerPool pool(settings.threads);
  const Graph graph(dataset);
  const NeighborCache cache(graph, {}, pool);
  const Fanouts fanouts(settings.model.layers, static_cast<int>(settings.fanout));
  const BatchShape largest =
      largest_possible_shape(settings.batch_size, fanouts, graph.nodes(), graph.edges());
  Sampler sampler(graph, cache,
                  {.sampling = {.fanouts = fanouts, .eval_fanouts = fanouts},
                   .scratch = std::filesystem::temp_directory_path(),
                   .memory = Sampler::memory_needed(graph, largest)},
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
