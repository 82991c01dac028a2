#include "ginex/train/train.hpp"

#include <fmt/format.h>

#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/progress.hpp"
#include "ginex/run/automatic_settings.hpp"
#include "ginex/run/run_checks.hpp"
#include "ginex/run/run_record.hpp"
#include "ginex/runtime/best_model.hpp"
#include "ginex/runtime/ranks.hpp"
#include "ginex/storage/checked_text.hpp"
#include "trainer.hpp"
#include "verdict.hpp"
#include "warm_start.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

void check_trainable(const Config& config, const Dataset& dataset) {
  const DatasetInfo& info = dataset.info();
  const auto refuse = [&](std::string_view lacking, std::string_view flags) {
    throw InputError("{}: the dataset has no {}, which training needs. Import it again with {}.",
                     config.dataset.string(), lacking, flags);
  };

  if (!has_targets(info))
    refuse("labels",
           "--labels or --label-column, or with --task link to learn from its edges alone");
  if (examples_in(info, Split::train) == 0)
    refuse(info.links ? "training edges" : "training nodes",
           info.links ? "a larger first share in --split" : "--train or --split");
  deciding_metric(config.train.metric, info);
}

/// Stopping early and halving on a plateau follow validation, and are never dropped in silence.
void note_what_is_skipped(const Config& config, const DatasetInfo& info) {
  if (config.train.eval_every > 0) {
    const std::string_view examples = info.links ? "pairs" : "nodes";
    if (examples_in(info, Split::test) == 0)
      note(fmt::format("No test {}, so the test is skipped.", examples));
    if (examples_in(info, Split::valid) > 0) return;
    note(fmt::format(
        "No validation {}, so validation is skipped and the last epoch's model is kept.",
        examples));
  }
  if (config.train.patience) warn("without validation, train.patience has no effect.");
  if (config.train.schedule == RateSchedule::plateau) {
    warn("without validation, the schedule \"plateau\" keeps the rate constant.");
  }
}

void note_idle_settings(const Config& config, const DatasetInfo& info) {
  if (config.model.type == "lightgcn" && is_given(config, "model.dropout") &&
      config.model.dropout > 0)
    warn("model.dropout has no effect, since lightgcn has no hidden layers.");
  if (is_given(config, "train.scale_targets") &&
      (!info.labels || info.labels->task != TaskKind::regression))
    note("train.scale_targets has no effect, since the task is no regression.");
  if (!is_given(config, "sampling.fanouts") && is_given(config, "sampling.eval_fanouts")) {
    note(fmt::format("The model has {} layer(s), one for each entry of sampling.eval_fanouts.",
                     config.sampling.fanouts.size()));
  }
}

enum class Start : std::uint8_t { afresh, resuming, finished };

/// A run goes on under the defaults that it began with.
std::uint32_t defaults_in(const RunFolder* folder, EarlierRun earlier) {
  const bool goes_on = folder != nullptr && earlier == EarlierRun::resume && folder->has_results();
  return static_cast<std::uint32_t>(
      broadcast(goes_on ? read_record(folder->path()).defaults : kLatestDefaults));
}

Start start_in(const RunFolder& folder, const Config& config, const DatasetInfo& info,
               EarlierRun earlier) {
  if (!folder.has_results() || earlier == EarlierRun::replace) return Start::afresh;
  if (earlier == EarlierRun::refuse) {
    throw UsageError(
        R"({}: it holds a run. Pass --resume to go on with it or --force to replace it, or set )"
        R"(another "output".)",
        folder.path().string());
  }
  const RunRecord record = read_record(folder.path());
  check_resumable(record, config, info);
  check_model(folder.path(), record);
  if (has_same_length(record, config) && fs::exists(folder / kSummaryName)) {
    return Start::finished;
  }
  if (!folder.latest_checkpoint()) {
    throw UsageError("{}: its checkpoint is gone, so it cannot go on. Start over with --force.",
                     folder.path().string());
  }
  return Start::resuming;
}

}  // namespace

std::string train(Config config, EarlierRun earlier) {
  const Dataset dataset = open_for_rank(config.dataset);
  const DatasetInfo& info = dataset.info();
  check_trainable(config, dataset);
  const auto folder = world().leads() ? std::make_unique<RunFolder>(config.output) : nullptr;
  config = fitted_to_dataset(with_defaults(config, defaults_in(folder.get(), earlier)), info,
                             world().size());
  expect_same_settings(config);
  const auto start = static_cast<Start>(
      broadcast(folder ? static_cast<std::uint64_t>(start_in(*folder, config, info, earlier)) : 0));
  if (start == Start::finished) return world().broadcast(folder ? read_summary(config.output) : "");
  const bool starts_warm = start == Start::afresh && config.train.init;
  std::optional<RunRecord> scaled_by;
  if (start == Start::resuming) scaled_by = read_leaders_record(config.output);
  if (starts_warm) scaled_by = record_to_start_from(config, dataset);

  note(fmt::format("Training {} on {}{}.", config.model.type, config.dataset.string(),
                   starts_warm ? ", starting from " + config.train.init->string() : ""));
  note_what_is_skipped(config, info);
  note_idle_settings(config, info);
  std::optional<Progress> preparing(std::in_place, "preparing");
  Job job(config, dataset, scaled_by ? &*scaled_by : nullptr);
  if (starts_warm) load_best_model(job.runtime(), *config.train.init, ModelUse::train);
  // These come before training too, so that the user can stop a run on bad data early.
  for (const std::string& warning : warnings_of_data(job)) warn(warning);
  Trainer trainer(job, folder.get());
  if (start == Start::resuming) trainer.resume();
  preparing.reset();
  trainer.fit();
  std::string summary = format_summary(trainer.test());
  if (folder) write_checked(*folder / kSummaryName, summary);
  return summary;
}

}  // namespace ginex
