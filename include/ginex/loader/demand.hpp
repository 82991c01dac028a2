#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "ginex/gather/row_stream.hpp"
#include "ginex/plan/plan.hpp"

// What a model asks of a loader, and what it gets.

namespace ginex {

/// What a model asks of one table: to sum each batch's rows ahead of the step, or to stream them
/// past the step.
struct Demand {
  /// For each node type, the size of the sums for one of its targets in the first layer. Empty asks
  /// for a stream.
  std::vector<Bytes> sum_bytes;

  /// Makes the sums, and outlives the loader. Planning memory does without it, so that a budget can
  /// be checked before the model exists.
  const RowFold* fold = nullptr;

  /// Whether the model runs on a device, which may come to hold the whole table.
  bool on_device = false;

  /// The size of a row in the table for a whole last hop, or 0 if the model could not use one.
  Bytes hop_sum_bytes = 0;

  bool wants_sums() const { return !sum_bytes.empty(); }

  Bytes bytes_of_sums(const BatchShape& shape) const {
    Bytes bytes = 0;
    for (std::size_t type = 0; type < sum_bytes.size() && !shape.targets.empty(); ++type)
      bytes += shape.nodes_of(1, type) * sum_bytes[type];
    return bytes;
  }
};

/// One table's part of a batch, in the form that was demanded. Where the whole table is on the
/// device, it is empty.
struct Supply {
  std::span<std::byte> sums;  ///< The model may overwrite them.
  RowStream* stream = nullptr;

  /// For a planned device tier: where it has the rows that the stream lacks, and which of the
  /// stream's it keeps. It first reads any rows of `device_fill` into its slots 0, 1, ...
  const Changeset* device_changes = nullptr;
  std::span<const Row> device_fill;
};

/// What the model's step takes. Any thread may ask.
struct StepNeeds {
  /// Host memory, apart from its Batch, for a batch within a shape: never less for a larger one.
  std::function<Bytes(const BatchShape&)> bytes = [](const BatchShape& /*shape*/) { return 0; };

  /// A rough time for such a batch. Reading faster than that gains nothing.
  std::function<double(const BatchShape&)> seconds = [](const BatchShape& /*shape*/) { return 0; };

  /// Frees what earlier steps have left in use, their results included. A loader calls it before
  /// it plans that memory anew, and when it goes.
  std::function<void()> release = [] {};
};

}  // namespace ginex
