#include "ginex/runtime/ranks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "ginex/cluster/host.hpp"
#include "ginex/storage/checksum.hpp"

namespace ginex {
namespace {

/// Of a file on its way to the other ranks.
constexpr Bytes kPieceBytes = 4 * kMiB;

/// Each rank's value, on every rank. Exact below 2^53.
std::vector<double> from_every_rank(std::uint64_t own) {
  std::vector<double> all(world().size());
  all[world().rank()] = static_cast<double>(own);
  world().sum(all);
  return all;
}

/// Results that wait in a file for their turn.
class WaitingScores {
 public:
  explicit WaitingScores(const std::filesystem::path& scratch) : file_(File::scratch(scratch)) {}

  std::size_t size() const { return lengths_.size(); }

  void add(const Scored& scored) {
    lengths_.push_back({scored.rows.size(), scored.outputs.size(), scored.embeddings.size()});
    write(std::as_bytes(scored.rows));
    write(std::as_bytes(scored.outputs));
    write(std::as_bytes(scored.embeddings));
  }

  /// Gives what was added, one call of `add` at a time. Valid until the next call.
  Scored next() {
    const auto [rows, outputs, embeddings] = lengths_[taken_++];
    return {read(rows_, rows), read(outputs_, outputs), read(embeddings_, embeddings)};
  }

 private:
  void write(std::span<const std::byte> bytes) {
    file_.write(std::exchange(written_, written_ + bytes.size()), bytes);
  }

  template <class T>
  std::span<const T> read(Buffer<T>& buffer, std::size_t count) {
    const std::span<T> values = buffer.room_for(count);
    file_.read(std::exchange(read_, read_ + values.size_bytes()), std::as_writable_bytes(values));
    return values;
  }

  File file_;
  Bytes written_ = 0;
  Bytes read_ = 0;
  std::vector<std::array<std::size_t, 3>> lengths_;
  std::size_t taken_ = 0;
  Buffer<Row> rows_;
  Buffer<float> outputs_;
  Buffer<float> embeddings_;
};

}  // namespace

Dataset open_for_rank(const std::filesystem::path& folder) {
  Dataset dataset = Dataset::open(folder, world().rank(), world().size());
  world().expect_same(fmt::format("the fingerprint of the dataset {}", folder.string()),
                      dataset.artifact().fingerprint());
  return dataset;
}

void expect_same_settings(const Config& config) {
  ConfigValues shared = values_behind_losses(config);
  shared.erase("device");
  shared["train.epochs"] =
      config.train.open_ended ? "auto" : std::to_string(config.train.epochs.value());
  for (const auto& [key, value] : shared) world().expect_same(key, value);
}

RankShare share_of_rank(const DatasetInfo& info) {
  return {.rank = world().rank(), .ranks = world().size(), .part_ends = info.part_ends()};
}

RowSet nodes_of_rank(std::span<const Row> ascending, const DatasetInfo& info) {
  const RankShare share = share_of_rank(info);
  const std::uint64_t count = ascending.size();
  RowSet own(info.nodes());
  for (std::uint64_t position = 0; position < count; ++position) {
    const Row node = ascending[position];
    const bool is_own = share.follows_parts() ? node >= info.part_start(share.rank) &&
                                                    node < info.part_ends()[share.rank]
                                              : position * share.ranks / count == share.rank;
    if (is_own) own.insert(node);
  }
  return own;
}

std::uint64_t broadcast(std::uint64_t number) {
  return std::stoull(world().broadcast(std::to_string(number)));
}

Scores broadcast(const Scores& scores) {
  // The kind, the cutoff and the score of each.
  std::vector<double> values(3 * broadcast(scores.size()));
  auto next = values.begin();
  for (const auto& [metric, score] : world().leads() ? scores : Scores{}) {
    next = std::ranges::copy(
               std::array<double, 3>{static_cast<double>(metric.kind), 1.0 * metric.k, score}, next)
               .out;
  }
  world().sum(values);
  Scores leaders;
  for (std::size_t at = 0; at < values.size(); at += 3) {
    leaders[{static_cast<Metric::Kind>(values[at]), static_cast<std::uint32_t>(values[at + 1])}] =
        values[at + 2];
  }
  return leaders;
}

Seeds broadcast(Seeds seeds) {
  if (world().size() == 1) return seeds;
  const auto send = []<class T>(std::vector<T>& values) {
    values.resize(broadcast(values.size()));
    for (std::span<std::byte> left = std::as_writable_bytes(std::span(values)); !left.empty();) {
      const std::span<char> piece =
          view_as<char>(take_front(left, std::min<Bytes>(left.size(), kPieceBytes)));
      std::ranges::copy(world().broadcast({piece.data(), piece.size()}), piece.begin());
    }
  };
  send(seeds.nodes);
  send(seeds.times);
  return seeds;
}

LeadersFile::LeadersFile(const std::filesystem::path& path, const std::filesystem::path& scratch)
    : path_(path) {
  if (world().size() == 1) return;
  const bool leads = world().leads();
  const File& file = file_.emplace(
      leads ? File::open(path)
            : File::scratch(scratch.empty() ? std::filesystem::temp_directory_path() : scratch));
  const Bytes size = broadcast(file.size());
  std::string piece;
  for (Bytes offset = 0; offset < size; offset += piece.size()) {
    piece.resize(std::min(kPieceBytes, size - offset));
    if (leads) file.read(offset, std::as_writable_bytes(std::span(piece)));
    piece = world().broadcast(piece);
    if (!leads) file.write(offset, std::as_bytes(std::span(piece)));
  }
  if (!leads) path_ = fmt::format("/proc/self/fd/{}", file.descriptor());
}

Batch& next_training_batch(Loader& loader) {
  try {
    return *loader.next();
  } catch (const MemoryRefusal& refusal) {
    MemoryRefusal::Words words = refusal.words();
    words.sufficient_limit = largest_over_ranks(words.sufficient_limit);
    throw MemoryRefusal(std::move(words));
  }
}

void sum_gradients(std::span<float> gradients) {
  if (const Bytes limit = largest_over_ranks(0); limit > 0) {
    throw MemoryRefusal({.cause = "memory is too little for a batch of another rank.",
                         .setting = "memory",
                         .sufficient_limit = limit});
  }
  world().sum(gradients);
}

void score_on_all_ranks(const std::function<void(const ScoredVisitor&)>& score,
                        const std::filesystem::path& scratch, const ScoredVisitor& visit) {
  const Group& group = world();
  std::optional<WaitingScores> waiting;
  if (!group.leads()) waiting.emplace(scratch);
  score([&](const Scored& scored) { waiting ? waiting->add(scored) : visit(scored); });

  const std::vector<double> counts = from_every_rank(waiting ? waiting->size() : 0);
  for (unsigned rank = 1; rank < group.size(); ++rank) {
    for (auto left = static_cast<std::size_t>(counts[rank]); left > 0; --left) {
      const Scored own = rank == group.rank() ? waiting->next() : Scored{};
      const std::vector<Row> rows = group.gather(own.rows);
      const std::vector<float> outputs = group.gather(own.outputs);
      const std::vector<float> embeddings = group.gather(own.embeddings);
      if (!rows.empty()) visit({rows, outputs, embeddings});
    }
  }
}

void combine_over_ranks(StepFigures& figures) {
  const unsigned ranks = world().size();
  if (ranks == 1) return;
  LoadCosts& costs = figures.costs;
  const std::array sums = {&figures.loss_sum, &figures.loss_weight};
  const std::array times = {&figures.wait_seconds, &costs.sample_seconds, &costs.plan_seconds,
                            &costs.read_seconds};
  const std::array counts = {&figures.seeds,     &costs.rows_needed, &costs.rows_read,
                             &costs.rows_remote, &costs.bytes_read,  &costs.bytes_written};
  constexpr std::array kSignals = {SIGINT, SIGTERM};

  std::vector<double> values = figures.tally;
  for (const double* sum : sums) values.push_back(*sum);
  for (const double* time : times) values.push_back(*time / ranks);
  for (const std::uint64_t* count : counts) values.push_back(static_cast<double>(*count));
  for (const int signal : kSignals) values.push_back(figures.stop_signal == signal ? 1 : 0);
  world().sum(values);

  auto next = values.begin();
  for (double& sum : figures.tally) sum = *next++;
  for (double* sum : sums) *sum = *next++;
  for (double* time : times) *time = *next++;
  for (std::uint64_t* count : counts) *count = static_cast<std::uint64_t>(*next++);
  for (const int signal : kSignals) {
    if (*next++ > 0) figures.stop_signal = signal;
  }
}

unsigned ranks_sharing(std::string_view thing) {
  Checksum checksum;
  checksum.add(fmt::format("{} {}", host_name(), thing));
  const std::vector<double> all = from_every_rank(checksum.value() >> 12U);
  return static_cast<unsigned>(std::ranges::count(all, all[world().rank()]));
}

Bytes largest_over_ranks(Bytes own) {
  return static_cast<Bytes>(std::ranges::max(from_every_rank(own)));
}

}  // namespace ginex
