#include "ginex/infer/predict.hpp"

#include "ginex/storage/replaced_files.hpp"
#include "predictions.hpp"
#include "predictor.hpp"

namespace ginex {
namespace {

void check_flags(const PredictOptions& options, const RunRecord& record) {
  const int kinds =
      (options.pairs.empty() ? 0 : 1) + (options.top ? 1 : 0) + (options.embeddings ? 1 : 0);
  if (kinds > 1)
    throw UsageError("--pairs, --top and --embeddings each write another file. Pass only one.");
  if (record.dataset.links && kinds == 0) {
    throw UsageError(
        "{}: it is a link run. Pass --pairs FILE to score pairs, --top K for each node's best "
        "targets, or --embeddings.",
        options.run);
  }
  if (!record.dataset.links && (options.top || !options.pairs.empty())) {
    throw UsageError(
        "{}: it predicts labels. For --pairs and --top, train on a dataset imported with --task "
        "link.",
        options.run);
  }
  if (options.top == 0U) throw UsageError("--top is 0. Give 1 or more.");
  if (options.keep_known && !options.top)
    throw UsageError("--keep-known belongs to --top. Remove it.");
  if (!options.type.empty() && !options.embeddings)
    throw UsageError("--type belongs to --embeddings. Remove it.");
  if (!options.pairs.empty() && !options.nodes.empty())
    throw UsageError("--pairs names its own nodes. Remove --nodes.");
}

}  // namespace

PredictSummary predict(const PredictOptions& options) {
  check_may_write(options);
  const ReplacedFiles replaced(options.out);
  const TrainedRun run(options);
  check_flags(options, run.record);
  if (options.top) return predict_top(options, run);
  PredictSummary summary =
      options.pairs.empty() ? predict_nodes(options, run) : predict_pairs(options, run);
  const std::string& asked = options.pairs.empty() ? options.nodes : options.pairs;
  if (const auto warning = warning_of_other_draw(run.record, run.dataset);
      warning && (asked == "valid" || asked == "test"))
    summary.warnings.push_back(*warning);
  return summary;
}

}  // namespace ginex
