#include "verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ginex/cluster/world.hpp"
#include "ginex/infer/whole_sums.hpp"
#include "ginex/prepare/feature_survey.hpp"
#include "ginex/run/run_record.hpp"

namespace ginex {
namespace {

/// A run is still improving if its last validations, this share of all, beat the earlier ones by so
/// much.
constexpr std::size_t kRecentShare = 5;
constexpr double kClearProgress = 0.005;

std::optional<std::string> lonely_seeds(const Job& job) {
  if (job.config().model.type == "mlp") return std::nullopt;
  const DatasetInfo& info = job.dataset().info();
  const Row seeds = job.findings().seeds;
  if (job.findings().lonely_seeds <= seeds / 2) return std::nullopt;
  return fmt::format(
      "{} of the {} training nodes have no in-neighbour, so the model sees nothing of the graph "
      "for them. {}",
      format_count(job.findings().lonely_seeds), format_count(seeds),
      info.is_typed()
          ? R"(Check that a relation leads into their type, and that none has "reverse": false where it should not.)"
      : info.undirected()
          ? "The graph was imported with --undirected, so check that its edges use the "
            "ids of these nodes."
          : "Messages flow from source to target; import with --undirected to send "
            "them both ways.");
}

std::optional<std::string> leaked_label(const Job& job) {
  const std::optional<LabelLeak>& leak = job.findings().leak;
  if (!leak) return std::nullopt;
  const LabelInfo& labels = job.dataset().info().labels.value();
  return fmt::format(
      R"(The feature "{}" alone all but gives the label{}, which may be a leak. If it will not be )"
      "known when you predict, import again without it (--ignore-columns).",
      leak->categorical.empty() ? name_of_feature(job.dataset(), labels.node_type, leak->feature)
                                : leak->categorical,
      labels.width == 1 ? "" : fmt::format(R"( "{}")", labels.names.at(leak->label)));
}

/// The earlier run may be gone by the time that this one is resumed.
std::optional<std::string> trained_on_before(const Job& job) {
  const std::optional<std::filesystem::path>& init = job.config().train.init;
  if (!init || !world().leads() || !is_run(*init)) return std::nullopt;
  return warning_of_other_draw(read_record(*init), job.dataset());
}

std::optional<std::string> still_improving(const Config::Train& train, const History& history,
                                           Metric metric) {
  if (history.finished.size() < train.epochs.value()) return std::nullopt;
  std::vector<double> scores;
  for (const EpochRecord& epoch : history.finished) {
    if (epoch.valid.contains(metric)) scores.push_back(epoch.valid.at(metric));
  }
  if (scores.size() < 2) return std::nullopt;
  const auto better = [&](double one, double other) { return is_better(metric, one, other); };
  const std::size_t earlier = scores.size() - divide_up(scores.size(), kRecentShare);
  const double before = std::ranges::min(std::span(scores).first(earlier), better);
  const double best = std::ranges::min(scores, better);
  if (!is_clearly_better(metric, best, before, kClearProgress)) return std::nullopt;
  return fmt::format(
      "The model was still improving when training ended: the validation {} went from {:.4f} to "
      "{:.4f} in the last epochs. Raise train.epochs from {}; `train --resume` or the same `sweep` "
      "goes on from here.",
      name_of(metric), before, best, train.epochs.value());
}

std::vector<std::string> those_given(std::initializer_list<std::optional<std::string>> warnings) {
  std::vector<std::string> given;
  for (const std::optional<std::string>& warning : warnings) {
    if (warning) given.push_back(*warning);
  }
  return given;
}

}  // namespace

std::vector<std::string> warnings_of_data(const Job& job) {
  return those_given({leaked_label(job), trained_on_before(job), lonely_seeds(job)});
}

std::vector<std::string> warnings_of(const Job& job, const History& history,
                                     const std::optional<Judged>& held_out) {
  std::vector<std::string> warnings = warnings_of_data(job);
  if (!held_out) return warnings;
  const std::vector<std::string> of_training =
      those_given({still_improving(job.config().train, history, job.task().metric()),
                   warning_of_whole_sums(job.config(), job.dataset().info())});
  warnings.insert(warnings.end(), held_out->warnings.begin(), held_out->warnings.end());
  warnings.insert(warnings.end(), of_training.begin(), of_training.end());
  return warnings;
}

}  // namespace ginex
