#pragma once

#include <vector>

#include "ginex/storage/row_set.hpp"
#include "import.hpp"
#include "node_table.hpp"

namespace ginex {

/// Where a graph's labels are, and what its layout knows of them.
struct LabelSource {
  NodeTable* table = nullptr;
  std::vector<std::size_t> columns;  ///< If empty, those of the table that are not reserved.
  std::optional<Task> task;
  Row rows = kMostNodes;  ///< Nodes from here on are unlabelled, whatever their cells say.
};

struct LabelPlan {
  LabelInfo info;
  std::vector<std::size_t> columns;
  bool from_vectors = false;  ///< One column holds each node's whole row.
  char decimal_mark = '.';
};

/// Works out the task and the classes, or takes those of `--like`.
LabelPlan plan_labels(Import& import, const LabelSource& source);

struct StoredLabels {
  LabelInfo info;
  RowSet labelled;
  ArrayFile values;
};

StoredLabels write_labels(Import& import, const LabelSource& source, const LabelPlan& plan,
                          Row nodes);

/// For a graph that is to have the classes of `--like`, but has no labels of its own.
void write_no_labels(Import& import, const LabelInfo& info, Row nodes);

/// Reads a row's numbers, with NaN for each that is missing.
void read_label_row(const TableBatch& batch, std::size_t row, const LabelPlan& plan,
                    std::span<double> values);

}  // namespace ginex
