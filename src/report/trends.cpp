#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "ginex/base/number.hpp"
#include "plots.hpp"

namespace ginex {
namespace {

/// Values that span this ratio go on a logarithmic axis.
constexpr double kLogAxisRatio = 16;

// Costs that vary by no more than these shares are flat. Times are the noisier.
constexpr double kFlatCount = 0.02;
constexpr double kFlatTime = 0.1;

/// Shares and sizes of one key cannot stand on one axis.
enum class AxisUnit { share, amount };

/// Empty for a word such as `auto`, and for a value in the other unit.
std::optional<double> place_on_axis(const std::string& value, AxisUnit unit) {
  if (const std::optional<double> number = parse_exactly<double>(value))
    return unit == AxisUnit::amount || *number == 0 ? number : std::nullopt;
  const std::optional<CacheSize> size = parse_cache_size(value);
  if (!size || (size->unit == CacheSize::Unit::share) != (unit == AxisUnit::share)) return {};
  return size->amount;
}

/// Groups that differ only in one key, by their place on its axis.
struct Series {
  RunSettings others;
  std::map<double, const SeedGroup*> groups;
};

std::vector<Series> series_along(const Comparison& comparison, const std::string& key,
                                 AxisUnit unit) {
  std::vector<Series> all;
  std::map<RunSettings, std::size_t> places;
  for (const SeedGroup& group : comparison.groups) {
    if (!group.figures.contains("batches") || !group.settings.contains(key)) continue;
    const std::optional<double> x = place_on_axis(group.settings.at(key), unit);
    if (!x) continue;
    RunSettings others = group.settings;
    others.erase(key);
    const auto [place, is_new] = places.emplace(others, places.size());
    if (is_new) all.push_back({.others = std::move(others)});
    all[place->second].groups.emplace(*x, &group);
  }
  std::erase_if(all, [](const Series& series) { return series.groups.size() < 2; });
  return all;
}

class TrendRow {
 public:
  TrendRow(const Comparison& comparison, const std::string& subject, const std::string& key,
           std::vector<Series> series)
      : series_(std::move(series)), row_{.title = subject + " against " + key} {
    std::vector<RunSettings> others;
    std::map<double, std::string> ticks;
    for (const Series& one : series_) {
      others.push_back(one.others);
      for (const auto& [x, group] : one.groups) ticks.emplace(x, group->settings.at(key));
    }
    const std::vector<std::string> keys = differing_keys(others);
    row_.legend.title = joined_label(keys);
    for (const RunSettings& settings : others) {
      if (!keys.empty()) row_.legend.labels.push_back(joined_label(values_of(settings, keys)));
    }
    row_.caption = caption_for(comparison, keys);

    const double least = ticks.begin()->first;
    axes_.log_x = least > 0 && ticks.rbegin()->first >= kLogAxisRatio * least;
    axes_.x_title = key + (axes_.log_x ? " (log scale)" : "");
    for (const auto& [x, label] : ticks) axes_.x_ticks.push_back({x, label});
  }

  /// The largest mean of a figure for each batch.
  double most_per_batch(const std::string& figure) const {
    double most = 0;
    for (const Series& one : series_) {
      for (const auto& [x, group] : one.groups)
        most = std::max(most, group->figures.at(figure).mean / batches_of(*group));
    }
    return most;
  }

  void add_per_batch(std::string title, const std::string& figure, double unit) {
    add(std::move(title), figure, kFlatCount,
        [unit](const SeedGroup& group) { return 1 / (unit * batches_of(group)); });
  }

  void add_scaled(std::string title, const std::string& figure, double flat_within, double scale) {
    add(std::move(title), figure, flat_within,
        [scale](const SeedGroup& /*group*/) { return scale; });
  }

  const PlotRow& row() const { return row_; }

 private:
  static double batches_of(const SeedGroup& group) { return group.figures.at("batches").mean; }

  /// Names the settings that vary in the report, but not among these lines.
  std::string caption_for(const Comparison& comparison,
                          const std::vector<std::string>& shown) const {
    std::string caption;
    const RunSettings& first = series_.front().others;
    for (const std::string& key : comparison.group_keys()) {
      if (!first.contains(key) || std::ranges::count(shown, key) > 0) continue;
      caption += fmt::format("{} {} {}", caption.empty() ? "With" : ",", key, first.at(key));
    }
    if (!caption.empty()) caption += ". ";
    if (comparison.has_repeats())
      caption += "Means over seeds, with bars of one standard deviation.";
    return caption;
  }

  /// A cost's axis starts at zero, where small differences do not show. A score's does not.
  void add(std::string title, const std::string& figure, double flat_within,
           const std::function<double(const SeedGroup&)>& scale_of) {
    LineChart chart = axes_;
    chart.title = std::move(title);
    chart.from_zero = flat_within > 0;
    chart.flat_within = flat_within;
    for (std::size_t style = 0; style < series_.size(); ++style) {
      ChartLine line{.style = style,
                     .tip = row_.legend.labels.empty() ? chart.title : row_.legend.labels[style]};
      for (const auto& [x, group] : series_[style].groups) {
        if (!group->figures.contains(figure)) continue;
        const auto& [mean, deviation] = group->figures.at(figure);
        line.points.push_back(
            {x, mean * scale_of(*group), deviation.value_or(0) * scale_of(*group)});
      }
      if (!line.points.empty()) chart.lines.push_back(std::move(line));
    }
    if (!chart.lines.empty()) row_.charts.push_back(std::move(chart));
  }

  std::vector<Series> series_;
  PlotRow row_;
  LineChart axes_;
};

std::vector<PlotRow> trend_rows(const Comparison& comparison, const std::string& subject,
                                const std::vector<std::string>& keys,
                                const std::function<void(TrendRow&)>& add_charts) {
  std::vector<PlotRow> rows;
  for (const std::string& key : keys) {
    if (is_path_setting(key)) continue;
    for (const AxisUnit unit : {AxisUnit::share, AxisUnit::amount}) {
      std::vector<Series> series = series_along(comparison, key, unit);
      if (series.empty()) continue;
      TrendRow row(comparison, subject, key, std::move(series));
      add_charts(row);
      rows.push_back(row.row());
    }
  }
  return rows;
}

}  // namespace

std::vector<PlotRow> quality_trends(const Comparison& comparison) {
  std::vector<std::string> keys = comparison.group_keys();
  std::erase_if(keys, [&](const std::string& key) {
    return std::ranges::none_of(
        comparison.runs, [&](const ReportedRun& run) { return run.loss_keys.contains(key); });
  });
  return trend_rows(comparison, "Quality", keys, [&](TrendRow& row) {
    for (const Metric metric : comparison.metrics) {
      row.add_scaled(fmt::format("Validation {}", name_of(metric)),
                     fmt::format("valid_{}", name_of(metric)), 0, 1);
    }
  });
}

std::vector<PlotRow> cost_trends(const Comparison& comparison) {
  return trend_rows(comparison, "Costs", comparison.group_keys(), [](TrendRow& row) {
    row.add_scaled("Rows that miss the cache, %", "miss_rate", kFlatCount, 100);
    if (row.most_per_batch("rows_remote") > 0) {
      row.add_per_batch("Rows from other ranks, thousands a step", "rows_remote", 1000);
    }
    row.add_per_batch("Read from disk, MiB a batch", "bytes_read", kMiB);
    row.add_scaled("Time, ms a batch", "seconds_per_batch", kFlatTime, 1000);
  });
}

}  // namespace ginex
