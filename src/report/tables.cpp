#include "tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace ginex {
namespace {

struct FigureColumn {
  std::string figure;
  std::string title;
  std::string (*format)(double);
};

std::string as_score(double score) { return fmt::format("{:.4f}", score); }

std::vector<FigureColumn> headline_columns(const Comparison& comparison) {
  std::vector<FigureColumn> columns;
  for (const Metric metric : comparison.metrics) {
    for (const char* split : {"valid", "test"}) {
      columns.push_back({fmt::format("{}_{}", split, name_of(metric)),
                         fmt::format("{} {}", split, name_of(metric)), as_score});
    }
  }
  if (columns.empty()) columns.push_back({"train_loss", "train loss", as_score});
  columns.push_back({"seconds", "seconds", rounded});
  columns.push_back({"miss_rate", "misses", as_percent});
  columns.push_back({"bytes_read", "read", as_size});
  return columns;
}

template <class Texts>
void extend(std::vector<std::string>& row, const Texts& more) {
  row.insert(row.end(), more.begin(), more.end());
}

/// A sweep's names only repeat the settings beside them.
bool names_tell_more(const Comparison& comparison) {
  const auto only_repeats = [&](const ReportedRun& run) {
    return !comparison.varied.empty() && run.name.find('/') == std::string::npos &&
           std::ranges::all_of(comparison.varied, [&](const std::string& key) {
             return run.name.find(key + "=") != std::string::npos;
           });
  };
  return !std::ranges::all_of(comparison.runs, only_repeats);
}

}  // namespace

TextTable table_of_runs(const Comparison& comparison) {
  const std::vector<FigureColumn> columns = headline_columns(comparison);
  const bool named = names_tell_more(comparison);
  TextTable table{.titles = {"status"}};
  if (named) table.titles.emplace_back("run");
  extend(table.titles, comparison.varied);
  table.word_columns = table.titles.size();
  table.titles.emplace_back("epochs");
  for (const FigureColumn& column : columns) table.titles.push_back(column.title);

  for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
    const ReportedRun& run = comparison.runs[index];
    const Figures& figures = comparison.figures[index];
    std::vector<std::string>& row = table.rows.emplace_back(1, std::string(name_of(run.state)));
    if (named) row.push_back(run.name);
    extend(row, values_of(run.settings, comparison.varied));
    row.push_back(std::to_string(run.epochs.size()));
    for (const FigureColumn& column : columns) {
      const auto found = figures.find(column.figure);
      row.push_back(found == figures.end() ? "-" : column.format(found->second));
    }
  }
  return table;
}

TextTable table_of_groups(const Comparison& comparison) {
  const std::vector<FigureColumn> columns = headline_columns(comparison);
  const std::vector<std::string> keys = comparison.group_keys();
  TextTable table{.titles = keys, .word_columns = keys.size()};
  table.titles.emplace_back("runs");
  for (const FigureColumn& column : columns) table.titles.push_back(column.title);

  for (const std::size_t index : comparison.ranking) {
    const SeedGroup& group = comparison.groups[index];
    if (group.finished == 0) continue;
    std::vector<std::string>& row = table.rows.emplace_back(values_of(group.settings, keys));
    row.push_back(std::to_string(group.finished));
    for (const FigureColumn& column : columns) {
      const auto found = group.figures.find(column.figure);
      row.push_back(found == group.figures.end() ? "-" : column.format(found->second.mean));
      if (found != group.figures.end() && found->second.deviation)
        row.back() += " ± " + column.format(*found->second.deviation);
    }
  }
  return table;
}

TextTable table_of_scores(const ReportedRun& run) {
  const std::array columns = {std::pair("validation", &run.valid), std::pair("test", &run.test),
                              std::pair("baseline", &run.baseline)};
  TextTable table{.titles = {"metric"}, .word_columns = 1};
  for (const auto& [title, scores] : columns) {
    if (!scores->empty()) table.titles.emplace_back(title);
  }
  Scores all = run.valid;
  all.insert(run.test.begin(), run.test.end());
  for (const Metric metric : std::views::keys(all)) {
    std::vector<std::string> row = {std::string(name_of(metric))};
    for (const Scores* scores : std::views::values(columns)) {
      if (!scores->empty())
        row.push_back(scores->contains(metric) ? as_score(scores->at(metric)) : "-");
    }
    table.rows.insert(metric == run.metric ? table.rows.begin() : table.rows.end(), std::move(row));
  }
  return table;
}

std::string describe_best(const Comparison& comparison) {
  const SeedGroup* best = comparison.best();
  if (best == nullptr || comparison.group_keys().empty()) return {};
  std::vector<std::string> settings;
  for (const std::string& key : comparison.group_keys()) {
    if (best->settings.contains(key)) settings.push_back(key + "=" + best->settings.at(key));
  }
  const std::string metric(name_of(comparison.ranked_by.value()));
  const double score = best->figures.at("valid_" + metric).mean;
  const auto ties = std::ranges::count_if(comparison.groups, [&](const SeedGroup& group) {
    const auto found = group.figures.find("valid_" + metric);
    return &group != best && found != group.figures.end() && found->second.mean == score;
  });
  const double spread = best->figures.at("valid_" + metric).deviation.value_or(0);
  const bool is_close =
      ties == 0 && std::ranges::any_of(comparison.groups, [&](const SeedGroup& group) {
        const auto found = group.figures.find("valid_" + metric);
        return &group != best && found != group.figures.end() &&
               std::abs(found->second.mean - score) <
                   std::max(spread, found->second.deviation.value_or(0));
      });
  return fmt::format("Best: {}, with a validation {} of {}{}.{}", fmt::join(settings, ", "), metric,
                     as_score(score), ties > 0 ? fmt::format(", tied with {} more", ties) : "",
                     is_close ? " Its lead is within the spread between seeds." : "");
}

std::string describe_states(const Comparison& comparison) {
  std::vector<std::string> parts;
  for (const RunState state : {RunState::finished, RunState::unfinished, RunState::failed}) {
    if (const std::size_t count = comparison.count(state))
      parts.push_back(fmt::format("{} {}", count, name_of(state)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string rounded(double number) {
  if (number == 0) return "0";
  const double decimals = std::clamp(2 - std::floor(std::log10(std::abs(number))), 0.0, 6.0);
  return fmt::format("{:.{}f}", number, static_cast<int>(decimals));
}

std::string as_percent(double share) { return fmt::format("{:.1f}%", 100 * share); }
std::string as_size(double bytes) { return format_size(static_cast<Bytes>(bytes)); }

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const bool is_control = (letter & 0xFF) < ' ' || letter == '\x7F';
    shown += is_control ? ' ' : letter;
  }
  return shown;
}

}  // namespace ginex
