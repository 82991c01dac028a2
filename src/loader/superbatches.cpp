#include "superbatches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>

#include "ginex/base/bounded_queue.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/stopwatch.hpp"
#include "ginex/storage/folder.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

/// So that short superbatches do not hold a descriptor for each batch.
constexpr std::size_t kLeastBatchesInFile = 4;

}  // namespace

std::vector<fs::path> staged_folders(const LoadRequest& request, const std::string& prefix) {
  std::vector<fs::path> folders = entries_of(request.options.scratch);
  std::erase_if(folders, [&](const fs::path& folder) {
    return !folder.filename().string().starts_with(prefix);
  });
  return folders;
}

Workload workload_of(const LoadRequest& request) {
  const bool trains = request.schedule.batches(Purpose::train) > 0;
  return {.seeds = request.schedule.rows(trains ? Purpose::train : Purpose::score),
          .batch_size = request.schedule.options().batch_size,
          .fanouts = trains ? request.options.fanouts : request.options.eval_fanouts};
}

Superbatches::Superbatches(const LoadRequest& request, const Division& division)
    : request_(request),
      division_(division),
      prints_(request),
      lists_(request.graph,
             {.bytes = division.neighbor_cache_bytes,
              .policy = request.options.neighbor_policy,
              .workload = workload_of(request)},
             request.pool),
      sampler_(request.graph, lists_,
               {.sampling = {.seed = request.schedule.options().seed,
                             .fanouts = request.options.fanouts,
                             .eval_fanouts = request.options.eval_fanouts},
                .engine = request.options.engine,
                .scratch = request.options.scratch,
                .memory = division.sampler_bytes},
               request.pool) {
  for (const char* prefix : {"trace-", "plan-"}) {
    ArtifactWriter::remove_abandoned(request.options.scratch, prefix);
  }
  for (const fs::path& folder : staged_folders(request, folder_prefix())) add_staged(folder, false);
}

void Superbatches::add_staged(const fs::path& folder, bool verified) {
  const Artifact artifact = Artifact::open(folder, "trace");
  const bool scores_alike = artifact.details().value("scoring", "") == prints_.of(Purpose::score);
  const Trace trace(artifact);
  for (std::size_t index = 0; index < trace.size(); ++index) {
    if (trace.descriptor(index).purpose == Purpose::train || scores_alike) {
      staged_batches_[trace.descriptor(index)] = {.trace = staged_.size(), .index = index};
    }
  }
  staged_.push_back({.artifact = artifact, .verified = verified});
}

std::shared_ptr<const Trace> Superbatches::open(StagedTrace& staged) {
  if (!staged.verified) {
    note_once(
        fmt::format("Taking over the traces staged in {}.", request_.options.scratch.string()));
    staged.artifact.verify();
    staged.verified = true;
  }
  std::shared_ptr<const Trace> trace = staged.open.lock();
  if (!trace) staged.open = trace = std::make_shared<Trace>(staged.artifact);
  return trace;
}

Superbatch Superbatches::at(std::uint64_t first, std::uint64_t end, Keep keep) {
  const Stopwatch watch;
  std::vector<BatchDescriptor> batches;
  for (std::uint64_t at = first; at < std::min(end, first + division_.superbatch_size); ++at) {
    batches.push_back(request_.schedule.at(at));
  }
  Superbatch superbatch;
  if (keep == Keep::yes) superbatch.folder = stage(batches, superbatch.costs);

  std::vector<BatchDescriptor> missing = batches;
  std::erase_if(missing,
                [&](const BatchDescriptor& batch) { return staged_batches_.contains(batch); });
  std::vector<TracedBatch> fresh;
  if (!missing.empty()) {
    ArraySink sink(request_.options.scratch);
    fresh = sample(missing, sink, superbatch.costs);
  }
  for (std::size_t next_fresh = 0; const BatchDescriptor& batch : batches) {
    const auto staged = staged_batches_.find(batch);
    superbatch.batches.push_back(staged == staged_batches_.end()
                                     ? fresh[next_fresh++]
                                     : TracedBatch{.trace = open(staged_[staged->second.trace]),
                                                   .index = staged->second.index});
  }
  superbatch.costs.sample_seconds = watch.seconds();
  return superbatch;
}

fs::path Superbatches::stage(std::span<const BatchDescriptor> batches, LoadCosts& costs) {
  std::string fingerprint;
  for (const BatchDescriptor& batch : batches) fingerprint = prints_.extended(fingerprint, batch);
  fs::path folder = request_.options.scratch / (folder_prefix() + fingerprint);
  const auto artifact = ArtifactWriter::unless_written(folder, "trace");
  if (!artifact) {
    const auto is_known = [&](const StagedTrace& one) { return one.artifact.folder() == folder; };
    if (std::ranges::none_of(staged_, is_known)) add_staged(folder, false);
    return folder;
  }

  ArraySink sink(*artifact);
  sample(batches, sink, costs);
  artifact->commit(fingerprint, {{"batches", batches.size()},
                                 {"first_epoch", batches.front().epoch},
                                 {"seed", request_.schedule.options().seed},
                                 {"batch_size", request_.schedule.options().batch_size},
                                 {"fanouts", request_.options.fanouts},
                                 {"scoring", prints_.of(Purpose::score)}});
  add_staged(folder, true);
  return folder;
}

// The kernel takes writes to one file one at a time, so the batches are dealt out over several.
std::vector<TracedBatch> Superbatches::sample(std::span<const BatchDescriptor> batches,
                                              ArraySink& sink, LoadCosts& costs) {
  const std::size_t files = sink.is_kept()
                                ? 1
                                : std::clamp<std::size_t>(batches.size() / kLeastBatchesInFile, 1,
                                                          most_trace_files(request_));
  std::deque<TraceWriter> writers;
  while (writers.size() < files) writers.emplace_back(sink, request_.options.fanouts.size());
  std::size_t written = 0;
  const auto write = [&](std::span<const SampledBatch> round) {
    if (cancelled_) throw Cancelled();
    request_.pool.run(std::min(files, round.size()), [&](std::size_t first) {
      for (std::size_t at = first; at < round.size(); at += files)
        writers[(written + at) % files].add(round[at]);
    });
    written += round.size();
  };
  try {
    costs.bytes_read += sampler_.sample(request_.schedule, batches, write);
  } catch (const SamplerOverflow& overflow) {
    refuse_sampler(request_, overflow.needed);
  }

  std::vector<TracedBatch> traced;
  traced.reserve(batches.size());
  for (std::size_t at = 0; at < batches.size(); ++at) {
    traced.push_back({.trace = at < files
                                   ? std::make_shared<const Trace>(std::move(writers[at]).finish())
                                   : traced[at % files].trace,
                      .index = at / files});
  }
  costs.bytes_written += sink.bytes_written();
  return traced;
}

}  // namespace ginex
