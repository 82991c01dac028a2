#include "superbatches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ginex/base/bounded_queue.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/stopwatch.hpp"
#include "ginex/storage/folder.hpp"
#include "trace_files.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

/// So that short superbatches do not hold a descriptor for each batch.
constexpr std::size_t kLeastBatchesInFile = 4;

/// Once so many pieces in a burst have fitted, pieces of twice their size are tried.
constexpr std::size_t kBurstBeforeGrowing = 4;

/// Ends a call of the sampler at a batch that the feed has no room for.
struct Misfit : std::exception {
  explicit Misfit(BatchShape of_batch) : shape(std::move(of_batch)) {}
  BatchShape shape;
};

void grow_after_success(ScheduleCursor& cursor, std::size_t batch_size) {
  constexpr std::size_t kNoLimit = ScheduleCursor::kNoLimit;
  if (cursor.piece_seeds == kNoLimit || cursor.burst < kBurstBeforeGrowing) {
    cursor.burst = 2 * std::min(cursor.burst, kNoLimit / 2);
    return;
  }
  cursor.piece_seeds = 2 * cursor.piece_seeds < batch_size ? 2 * cursor.piece_seeds : kNoLimit;
  cursor.burst = 1;
}

}  // namespace

std::vector<fs::path> saved_folders(const LoadRequest& request, const std::string& prefix) {
  std::vector<fs::path> folders = entries_of(request.options.scratch);
  std::erase_if(folders, [&](const fs::path& folder) {
    return !folder.filename().string().starts_with(prefix);
  });
  return folders;
}

Workload workload_of(const LoadRequest& request) {
  const bool trains = request.schedule.batches(Purpose::train) > 0;
  Workload workload =
      trains ? workload_of(request.schedule, Purpose::train, request.options.fanouts)
             : workload_of(request.schedule, Purpose::score, request.options.eval_fanouts);
  if (request.options.draws.sums_last_hop) workload.fanouts.pop_back();
  return workload;
}

Superbatches::Superbatches(const LoadRequest& request, const MemoryPlan& memory)
    : request_(request),
      memory_(memory),
      prints_(request),
      lists_(request.graph,
             {.bytes = memory.neighbor_cache_bytes,
              .policy = request.options.neighbor_policy,
              .workload = workload_of(request)},
             request.pool),
      sampler_(request.graph, lists_,
               {.sampling = {.seed = request.schedule.options().seed,
                             .fanouts = request.options.fanouts,
                             .eval_fanouts = request.options.eval_fanouts,
                             .draws = request.options.draws},
                .engine = request.options.engine,
                .scratch = memory.scratch,
                .memory = memory.sampler_bytes},
               request.pool) {
  for (const char* prefix : {"trace-", "plan-"}) {
    ArtifactWriter::remove_abandoned(request.options.scratch, prefix);
  }
  for (const fs::path& folder : saved_folders(request, folder_prefix())) add_saved(folder, false);
}

void Superbatches::add_saved(const fs::path& folder, bool verified) {
  const Artifact artifact = Artifact::open(folder, "trace");
  const bool scores_alike = artifact.details().value("scoring", "") == prints_.of(Purpose::score);
  const Trace trace(artifact);
  for (std::size_t index = 0; index < trace.size(); ++index) {
    if (trace.descriptor(index).purpose == Purpose::train || scores_alike) {
      saved_batches_[trace.descriptor(index)] = {.trace = saved_.size(), .index = index};
    }
  }
  saved_.push_back({.artifact = artifact, .verified = verified});
}

std::shared_ptr<const Trace> Superbatches::open(SavedTrace& saved) {
  if (!saved.verified) {
    note_once(
        fmt::format("Taking over the traces saved in {}.", request_.options.scratch.string()));
    saved.artifact.verify();
    saved.verified = true;
  }
  std::shared_ptr<const Trace> trace = saved.open.lock();
  if (!trace) saved.open = trace = std::make_shared<Trace>(saved.artifact);
  return trace;
}

/// A superbatch while it is being filled.
class Superbatches::Draft {
 public:
  Draft(const LoadRequest& request, const MemoryPlan& memory, std::uint64_t batches_left)
      : memory_(memory),
        sink_(memory.scratch),
        files_(
            sink_,
            std::clamp<std::size_t>(
                std::min<std::uint64_t>(batches_left, memory.superbatch_size) / kLeastBatchesInFile,
                1, most_trace_files(request.pool.threads())),
            request.pool) {}

  /// How many more batches it takes.
  std::size_t room() const {
    return closed_ ? 0 : memory_.superbatch_size - superbatch_.batches.size();
  }

  /// Whether one memory plan could feed this batch and those admitted before.
  bool admits(const BatchShape& shape) {
    if (shape_.covers(shape)) return true;
    BatchShape wider = shape_;
    wider.widen(shape);
    if (!memory_.has_room_for(wider)) return false;
    shape_ = std::move(wider);
    return true;
  }

  void add_saved(TracedBatch batch) { superbatch_.batches.push_back(std::move(batch)); }

  void add_sampled(std::span<const SampledBatch> batches) {
    files_.add(batches);
    superbatch_.batches.resize(superbatch_.batches.size() + batches.size());
  }

  void count_read(Bytes bytes) { superbatch_.costs.bytes_read += bytes; }

  void close(std::optional<MemoryRefusal> refusal) {
    closed_ = true;
    superbatch_.refusal = std::move(refusal);
  }

  Superbatch finish() && {
    const std::vector<TracedBatch> sampled = std::move(files_).finish();
    for (auto next = sampled.begin(); TracedBatch& batch : superbatch_.batches) {
      if (!batch.trace) batch = *next++;
    }
    superbatch_.costs.bytes_written = sink_.bytes_written();
    return std::move(superbatch_);
  }

 private:
  const MemoryPlan& memory_;
  ArraySink sink_;
  TraceFiles files_;
  BatchShape shape_;
  Superbatch superbatch_;  ///< A batch has no trace while that is being written.
  bool closed_ = false;
};

/// What is sampled in one call: whole batches, or pieces of the one at the cursor.
struct Superbatches::Attempt {
  std::vector<BatchDescriptor> batches;

  /// For pieces: a schedule of the seeds that the batch has left. A scored node's draws do not
  /// depend on its batch, so they are those of the whole.
  std::optional<Schedule> pieces;
};

Superbatch Superbatches::next(ScheduleCursor& cursor, std::uint64_t end) {
  const Stopwatch watch;
  Draft draft(request_, memory_, end - cursor.position);
  while (draft.room() > 0 && cursor.position < end) {
    if (!take_saved(cursor, draft)) sample(attempt_at(cursor, end, draft.room()), cursor, draft);
  }
  Superbatch superbatch = std::move(draft).finish();
  superbatch.costs.sample_seconds = watch.seconds();
  return superbatch;
}

bool Superbatches::take_saved(ScheduleCursor& cursor, Draft& draft) {
  if (cursor.seeds_done > 0) return false;
  std::optional<TracedBatch> batch = saved(request_.schedule.at(cursor.position));
  if (!batch || !draft.admits(batch->shape())) return false;
  draft.add_saved(std::move(*batch));
  ++cursor.position;
  return true;
}

Superbatches::Attempt Superbatches::attempt_at(const ScheduleCursor& cursor, std::uint64_t end,
                                               std::size_t most) const {
  const Schedule& schedule = request_.schedule;
  const auto must_cut = [&](const BatchDescriptor& batch) {
    return batch.purpose == Purpose::score && cursor.piece_seeds != ScheduleCursor::kNoLimit &&
           schedule.seeds(batch).nodes.size() > cursor.piece_seeds;
  };
  Attempt attempt;
  const BatchDescriptor first = schedule.at(cursor.position);
  if (cursor.seeds_done > 0 || must_cut(first)) {
    const Seeds whole = schedule.seeds(first);
    Seeds seeds = whole.slice(cursor.seeds_done, whole.nodes.size());
    const auto size = static_cast<std::uint32_t>(std::min(cursor.piece_seeds, seeds.nodes.size()));
    const Schedule& pieces =
        attempt.pieces.emplace(Schedule::scoring(schedule.options().seed, size, std::move(seeds)));
    while (attempt.batches.size() < std::min<std::size_t>({most, cursor.burst, pieces.size()})) {
      attempt.batches.push_back(pieces.at(attempt.batches.size()));
    }
    return attempt;
  }
  std::size_t scored = 0;
  for (std::uint64_t at = cursor.position; at < std::min(end, cursor.position + most); ++at) {
    const BatchDescriptor batch = schedule.at(at);
    if (at > cursor.position && (saved_batches_.contains(batch) || must_cut(batch))) break;
    attempt.batches.push_back(batch);
    if (batch.purpose == Purpose::score && ++scored == cursor.burst) break;
  }
  return attempt;
}

void Superbatches::sample(const Attempt& attempt, ScheduleCursor& cursor, Draft& draft) {
  const Schedule& schedule = attempt.pieces ? *attempt.pieces : request_.schedule;
  std::size_t done = 0;
  const auto take = [&](std::span<const SampledBatch> round) {
    if (cancelled_) throw Cancelled();
    std::vector<SampledBatch> admitted;
    for (const SampledBatch& batch : round) {
      if (!draft.admits(batch.shape())) break;
      admitted.emplace_back(batch).descriptor = request_.schedule.at(cursor.position);
      ++done;
      const bool ends_batch = !attempt.pieces || done == schedule.size();
      cursor.seeds_done = ends_batch ? 0 : cursor.seeds_done + batch.seeds().size();
      cursor.position += ends_batch ? 1 : 0;
    }
    draft.add_sampled(admitted);
    if (admitted.size() < round.size()) throw Misfit(round[admitted.size()].shape());
  };
  const auto halves_next = [&] {
    const BatchDescriptor& batch = attempt.batches[done];
    const std::size_t seeds = schedule.seeds(batch).nodes.size();
    if (batch.purpose == Purpose::train || seeds <= 1) return false;
    cursor.piece_seeds = divide_up(seeds, 2);
    cursor.burst = 1;
    return true;
  };

  try {
    draft.count_read(sampler_.sample(schedule, attempt.batches, take));
  } catch (const SamplerOverflow& overflow) {
    if (!halves_next()) draft.close(sampler_refusal(memory_.outline, overflow.needed));
    return;
  } catch (const Misfit& misfit) {
    if (halves_next()) return;
    // It may only be too large beside the others, and can then start the next superbatch.
    draft.close(memory_.has_room_for(misfit.shape)
                    ? std::nullopt
                    : std::optional(batch_refusal(memory_.outline, misfit.shape)));
    return;
  }
  grow_after_success(cursor, request_.schedule.options().batch_size);
}

fs::path Superbatches::save(std::uint64_t first, std::uint64_t end) {
  std::vector<BatchDescriptor> batches;
  std::string fingerprint;
  for (std::uint64_t at = first; at < end; ++at) {
    fingerprint = prints_.extended(fingerprint, batches.emplace_back(request_.schedule.at(at)));
  }
  fs::path folder = request_.options.scratch / (folder_prefix() + fingerprint);
  const auto artifact = ArtifactWriter::unless_written(folder, "trace");
  if (!artifact) {
    const auto is_known = [&](const SavedTrace& one) { return one.artifact.folder() == folder; };
    if (std::ranges::none_of(saved_, is_known)) add_saved(folder, false);
    return folder;
  }

  ArraySink sink(*artifact);
  TraceFiles files(sink, 1, request_.pool);
  for (std::span<const BatchDescriptor> left = batches; !left.empty();) {
    try {
      sampler_.sample(request_.schedule, left, [&](std::span<const SampledBatch> round) {
        files.add(round);
        left = left.subspan(round.size());
      });
    } catch (const SamplerOverflow& overflow) {
      if (take_front(left, 1).front().purpose == Purpose::train) {
        throw sampler_refusal(memory_.outline, overflow.needed);
      }
    }
  }
  const std::size_t count = std::move(files).finish().size();
  artifact->commit(fingerprint, {{"batches", count},
                                 {"first_epoch", batches.front().epoch},
                                 {"seed", request_.schedule.options().seed},
                                 {"batch_size", request_.schedule.options().batch_size},
                                 {"fanouts", request_.options.fanouts},
                                 {"scoring", prints_.of(Purpose::score)}});
  add_saved(folder, true);
  return folder;
}

std::optional<TracedBatch> Superbatches::saved(const BatchDescriptor& batch) {
  const auto found = saved_batches_.find(batch);
  if (found == saved_batches_.end()) return std::nullopt;
  return TracedBatch{.trace = open(saved_[found->second.trace]), .index = found->second.index};
}

}  // namespace ginex
