#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "batch_fingerprints.hpp"
#include "division.hpp"
#include "ginex/sample/sampler.hpp"
#include "ginex/sample/trace.hpp"

namespace ginex {

struct Superbatch {
  std::vector<TracedBatch> batches;
  LoadCosts costs;               ///< Of all its batches.
  std::filesystem::path folder;  ///< If it was staged.
};

/// Whether a stage's output is written as an artifact for later runs, or goes once it has been
/// used.
enum class Keep { no, yes };

/// The folders in scratch whose names start so.
std::vector<std::filesystem::path> staged_folders(const LoadRequest& request,
                                                  const std::string& prefix);

/// Cuts positions of a schedule into superbatches, and samples the batches that no staged trace
/// has. For one thread.
class Superbatches {
 public:
  /// What it refers to must outlive it.
  Superbatches(const LoadRequest& request, const Division& division);

  /// The superbatch that starts at `first` and ends at `end` or before.
  Superbatch at(std::uint64_t first, std::uint64_t end, Keep keep);

  /// Makes a call of `at` on another thread throw Cancelled soon.
  void cancel() { cancelled_ = true; }

 private:
  struct StagedTrace {
    Artifact artifact;
    bool verified = false;
    std::weak_ptr<const Trace> open;
  };

  struct StagedBatch {
    std::size_t trace = 0;
    std::size_t index = 0;
  };

  void add_staged(const std::filesystem::path& folder, bool verified);
  std::shared_ptr<const Trace> open(StagedTrace& staged);
  std::filesystem::path stage(std::span<const BatchDescriptor> batches, LoadCosts& costs);
  std::vector<TracedBatch> sample(std::span<const BatchDescriptor> batches, ArraySink& sink,
                                  LoadCosts& costs);
  std::string folder_prefix() const { return "trace-" + prints_.of(Purpose::train) + "-"; }

  const LoadRequest& request_;
  const Division& division_;
  BatchFingerprints prints_;
  std::vector<StagedTrace> staged_;
  std::map<BatchDescriptor, StagedBatch> staged_batches_;
  NeighborCache lists_;
  Sampler sampler_;
  std::atomic<bool> cancelled_ = false;
};

/// The training batches that caches are chosen for, or else the scored ones.
Workload workload_of(const LoadRequest& request);

}  // namespace ginex
