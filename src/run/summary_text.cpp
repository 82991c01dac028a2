// What `train` prints of its epochs and its summary.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "ginex/base/wrap.hpp"
#include "ginex/run/summary.hpp"

namespace ginex {
namespace {

using Json = nlohmann::ordered_json;

std::string wrapped_under_titles(std::string text) {
  constexpr std::size_t kTitleColumns = 13;
  return wrapped(std::move(text), kTitleColumns);
}

std::string describe_costs(const EpochRecord& total) {
  const LoadCosts& costs = total.costs;
  return fmt::format(
      "Training     {} batches in {:.1f} s, {:.3f} s each; the model waited {:.0f}% of that\n"
      "Features     {} of {} rows missed the cache; {} read, {} written\n",
      format_count(total.batches), total.seconds, total.seconds / total.batches,
      100 * total.wait_seconds / total.seconds, format_count(costs.rows_read + costs.rows_remote),
      format_count(costs.rows_needed), format_size(costs.bytes_read),
      format_size(costs.bytes_written));
}

}  // namespace

std::string describe_scores(const Scores& scores) {
  std::vector<std::string> parts;
  for (const auto& [metric, score] : scores) {
    parts.push_back(fmt::format("{} {:.4f}", name_of(metric), score));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_epoch(const EpochRecord& epoch, Metric deciding) {
  Scores shown = epoch.valid;
  std::erase_if(shown, [&](const auto& score) {
    return score.first != deciding && score.first != Metric::loss;
  });
  return fmt::format("loss {:.4f} in {:.1f} s{}{}", epoch.loss, epoch.seconds,
                     shown.empty() ? "" : "; valid ", describe_scores(shown));
}

std::string describe_summary(const Json& summary, const std::filesystem::path& folder) {
  const Json& used = summary.at("used");
  std::string text = fmt::format("{:<13}{} of {}\n", "Best epoch",
                                 summary.at("best_epoch").get<int>(), summary.at("epochs").size());
  for (const auto& [name, title] : {std::pair("valid", "Validation"), std::pair("test", "Test")}) {
    const Scores scores = scores_at(summary, name);
    text += fmt::format("{:<13}{}\n", title, scores.empty() ? "skipped" : describe_scores(scores));
  }
  if (const Scores baseline = scores_at(summary, "baseline"); !baseline.empty()) {
    text += fmt::format("{:<13}{}\n", "Baseline", describe_scores(baseline));
  }
  std::vector<EpochRecord> epochs;
  for (const Json& epoch : summary.at("epochs")) epochs.push_back(epoch_from(epoch));
  text += describe_costs(total_of(epochs));
  text += fmt::format(
      "Reading      strategy {}, a cache of {} rows, superbatches of {}\n"
      "Memory       {} at the peak, of {}\n"
      "Run          {}\n",
      used.at("strategy").get<std::string>(),
      format_count(used.at("cache_rows").get<std::uint64_t>()),
      used.at("superbatch_size").get<std::uint32_t>(), format_size(summary.at("peak_memory")),
      format_size(used.at("memory")), folder.string());
  if (const std::size_t count = warnings_in(summary).size(); count > 0) {
    text += fmt::format("Quality      {} below. Fix that before tuning speed.\n",
                        count == 1 ? "1 warning" : fmt::format("{} warnings", count));
  }
  // The summary of an earlier version has none.
  if (!summary.contains("limited_by")) return wrapped_under_titles(text);
  return wrapped_under_titles(text + "Speed        " +
                              summary.at("limited_by").at("text").get<std::string>());
}

}  // namespace ginex
