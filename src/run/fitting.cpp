#include "fitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/progress.hpp"
#include "ginex/dataset/elements.hpp"

namespace ginex {
namespace {

constexpr Bytes kLabelBytesAtOnce = kMiB;

/// For each class or label, the training nodes that have it.
std::vector<double> count_positives(const Dataset& dataset, std::span<const Row> train) {
  const LabelInfo& info = dataset.info().labels.value();
  std::vector<double> counts(info.names.size());
  const std::size_t step = divide_up(kLabelBytesAtOnce, info.width * sizeof(float));
  for (std::size_t first = 0; first < train.size(); first += step) {
    const std::vector<float> labels =
        dataset.labels(train.subspan(first, std::min(step, train.size() - first)));
    for (std::size_t at = 0; at < labels.size(); ++at) {
      if (info.task == Task::multilabel) {
        counts[at % info.width] += labels[at] > 0 ? 1 : 0;
      } else if (!std::isnan(labels[at])) {
        counts.at(static_cast<std::size_t>(labels[at])) += 1;
      }
    }
  }
  return counts;
}

void warn_of_absent(const std::vector<double>& counts, const LabelInfo& info) {
  const auto absent = std::ranges::find(counts, 0);
  if (absent == counts.end()) return;
  warn(fmt::format(
      R"(no training node has {} of the {} {}, "{}" first, so they cannot be learned.)",
      std::ranges::count(counts, 0), counts.size(),
      info.task == Task::multilabel ? "labels" : "classes", info.names[absent - counts.begin()]));
}

/// A class gets an equal share of the total weight, and a label's positives that of its negatives.
std::vector<float> balanced_weights(const std::vector<double>& counts, Task task, double nodes) {
  const auto present = static_cast<double>(counts.size() - std::ranges::count(counts, 0));
  std::vector<float> weights;
  for (const double count : counts) {
    const double share = task == Task::multilabel ? nodes - count : nodes / present;
    weights.push_back(count == 0 || share == 0 ? 1 : static_cast<float>(share / count));
  }
  return weights;
}

/// Each column's mean and summed squared deviations, by Welford's method.
struct Moments {
  explicit Moments(std::size_t width) : mean(width), squares(width) {}

  void add(std::span<const float> row) {
    count += 1;
    const double weight = 1 / count;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const double deviation = row[column] - mean[column];
      mean[column] += deviation * weight;
      squares[column] += deviation * (row[column] - mean[column]);
    }
  }

  double count = 0;
  std::vector<double> mean;
  std::vector<double> squares;
};

}  // namespace

std::vector<float> fit_class_weights(const ClassWeights& setting, const Dataset& dataset,
                                     std::span<const Row> train) {
  const LabelInfo& info = dataset.info().labels.value();
  if (info.task == Task::regression) {
    if (!setting.balanced && setting.listed.empty()) return {};
    throw UsageError(R"("train.class_weights" is set, but regression has no classes. Remove it.)");
  }
  if (!setting.listed.empty() && setting.listed.size() != info.names.size()) {
    throw UsageError(
        R"("train.class_weights" has {} weights, but the dataset has {} classes or labels. Give )"
        "one each, in the order that `ginex inspect` lists them.",
        setting.listed.size(), info.names.size());
  }
  const std::vector<double> counts = count_positives(dataset, train);
  warn_of_absent(counts, info);
  if (!setting.balanced) return setting.listed;
  return balanced_weights(counts, info.task, static_cast<double>(train.size()));
}

void fit_standardization(const Dataset& dataset, std::span<const Row> train,
                         const FeatureStore& store, const MemoryBudget& budget,
                         LearnerOptions& model) {
  const FeatureInfo features = model.features;
  const Bytes least = RowReader::least_memory(features.row_bytes());
  const Bytes tables =
      RowSet::memory_needed(dataset.info().nodes) + features.width * (4 * sizeof(double));
  const Bytes spare = budget.without({{"standardising", least + tables}}).free();
  const std::unique_ptr<RowSource> reader = store.open(least + spare).rows;
  RowSet wanted(dataset.info().nodes);
  for (const Row row : train) wanted.insert(row);

  Progress progress("standardising", train.size(), "nodes");
  Moments moments(features.width);
  std::vector<float> values(features.width);
  Row row = wanted.next(0);
  reader->scan(wanted, [&](const RowPiece& piece) {
    for (PieceCursor cursor(piece); row < piece.end(); row = wanted.next(row + 1)) {
      widen({cursor.find(row), features.row_bytes()}, features.type, values);
      moments.add(values);
      progress.advance();
    }
  });
  for (std::size_t column = 0; column < features.width; ++column) {
    const auto scale = static_cast<float>(std::sqrt(moments.count / moments.squares[column]));
    model.feature_mean.push_back(static_cast<float>(moments.mean[column]));
    model.feature_scale.push_back(std::isfinite(scale) ? scale : 1);
  }
}

}  // namespace ginex
