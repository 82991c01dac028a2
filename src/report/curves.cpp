#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "plots.hpp"

namespace ginex {
namespace {

/// Runs that agree in these have the same curves, so the longest stands for all.
std::map<RunSettings, const ReportedRun*> distinct_curves(const Comparison& comparison,
                                                          std::vector<RunSettings>& in_order) {
  std::map<RunSettings, const ReportedRun*> longest;
  for (const ReportedRun& run : comparison.runs) {
    if (run.epochs.empty()) continue;
    RunSettings settings = run.settings;
    std::erase_if(settings,
                  [&](const auto& entry) { return !run.loss_keys.contains(entry.first); });
    const auto [place, is_new] = longest.emplace(settings, &run);
    if (is_new) in_order.push_back(settings);
    if (run.epochs.size() > place->second->epochs.size()) place->second = &run;
  }
  return longest;
}

struct Curve {
  const ReportedRun* run = nullptr;
  std::size_t style = 0;
};

using EpochValue = std::function<std::optional<double>(const EpochRecord&)>;

void add_curve_chart(std::string title, const std::vector<Curve>& curves,
                     const EpochValue& value_of, PlotRow& row) {
  LineChart chart{.title = std::move(title), .x_title = "epoch"};
  double last_epoch = 1;
  for (const auto& [run, style] : curves) {
    ChartLine line{.style = style, .tip = run->name};
    for (const EpochRecord& epoch : run->epochs) {
      if (const auto value = value_of(epoch)) line.points.push_back({1.0 * epoch.epoch, *value});
    }
    if (line.points.empty()) continue;
    last_epoch = std::max(last_epoch, line.points.back().x);
    chart.lines.push_back(std::move(line));
  }
  chart.x_ticks = round_ticks(1, last_epoch, 1);
  if (!chart.lines.empty()) row.charts.push_back(std::move(chart));
}

}  // namespace

std::string joined_label(const std::vector<std::string>& parts) {
  return fmt::format("{}", fmt::join(parts, " · "));
}

PlotRow learning_curves(const Comparison& comparison) {
  std::vector<RunSettings> distinct;
  const auto runs = distinct_curves(comparison, distinct);
  std::vector<std::string> keys = differing_keys(distinct);
  const bool seeds_share_colors = keys.size() > 1 && std::erase(keys, "seed") > 0;

  PlotRow row{.title = "Learning curves", .legend = {.title = joined_label(keys)}};
  if (seeds_share_colors) row.caption = "A line for each seed. ";
  const auto has_epochs = [](const ReportedRun& run) { return !run.epochs.empty(); };
  if (std::cmp_less(runs.size(), std::ranges::count_if(comparison.runs, has_epochs))) {
    row.caption +=
        "Memory, caches and I/O never change a loss, so runs that differ only in them "
        "share a line.";
  }

  std::vector<Curve> curves;
  std::map<std::vector<std::string>, std::size_t> styles;
  for (const RunSettings& settings : distinct) {
    const auto [style, is_new] = styles.emplace(values_of(settings, keys), styles.size());
    if (is_new && !keys.empty()) row.legend.labels.push_back(joined_label(style->first));
    curves.push_back({runs.at(settings), style->second});
  }

  add_curve_chart(
      "Training loss", curves, [](const EpochRecord& epoch) { return epoch.loss; }, row);
  std::vector<Metric> metrics = comparison.metrics;
  std::erase(metrics, Metric::loss);
  metrics.insert(metrics.begin(), Metric::loss);
  for (const Metric metric : metrics) {
    const auto score = [metric](const EpochRecord& epoch) {
      return epoch.valid.contains(metric) ? std::optional(epoch.valid.at(metric)) : std::nullopt;
    };
    add_curve_chart(fmt::format("Validation {}", name_of(metric)), curves, score, row);
  }
  return row;
}

}  // namespace ginex
