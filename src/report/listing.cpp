#include "ginex/report/listing.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ginex/base/progress.hpp"
#include "ginex/base/wrap.hpp"
#include "tables.hpp"

namespace ginex {
namespace {

using nlohmann::ordered_json;

std::size_t letters_in(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

/// A table that is too wide for the terminal goes on below, with its columns of words repeated.
std::string aligned(TextTable table) {
  table.rows.insert(table.rows.begin(), table.titles);
  std::vector<std::size_t> widths(table.titles.size());
  for (std::vector<std::string>& row : table.rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      row[at] = printable(row[at]);
      widths[at] = std::max(widths[at], letters_in(row[at]));
    }
  }
  std::vector<std::string> words;
  for (const std::vector<std::string>& row : table.rows) {
    std::string& start = words.emplace_back();
    for (std::size_t at = 0; at < table.word_columns; ++at)
      start += fmt::format("{:<{}}  ", row[at], widths[at]);
  }
  const std::size_t words_width = letters_in(words.front());
  // Where the words alone take most of a line, each part would hold next to nothing.
  const bool splits = ::isatty(STDOUT_FILENO) == 1 && words_width <= kLineColumns * 3 / 4;
  std::string text;
  for (std::size_t first = table.word_columns, end = first; first < widths.size(); first = end) {
    for (std::size_t width = words_width + widths[end++]; end < widths.size(); ++end) {
      width += 2 + widths[end];
      if (splits && width > kLineColumns) break;
    }
    if (!text.empty()) text += '\n';
    for (std::size_t row = 0; row < words.size(); ++row) {
      text += words[row];
      for (std::size_t at = first; at < end; ++at)
        text +=
            fmt::format("{:>{}}{}", table.rows[row][at], widths[at], at + 1 < end ? "  " : "\n");
    }
  }
  return text;
}

ordered_json settings_json(const RunSettings& settings, const std::vector<std::string>& keys) {
  ordered_json json = ordered_json::object();
  for (const std::string& key : keys) {
    if (!settings.contains(key)) continue;
    const ordered_json value = ordered_json::parse(settings.at(key), nullptr, false);
    json[key] =
        value.is_discarded() || is_path_setting(key) ? ordered_json(settings.at(key)) : value;
  }
  return json;
}

/// So that a count is an integer.
ordered_json figure_json(double value) {
  const bool is_count = value == std::floor(value) && std::abs(value) < 0x1p53;
  return is_count ? ordered_json(static_cast<std::int64_t>(value)) : ordered_json(value);
}

ordered_json run_json(const Comparison& comparison, std::size_t index) {
  const ReportedRun& run = comparison.runs[index];
  ordered_json json = {{"name", run.name},
                       {"folder", run.folder.string()},
                       {"status", name_of(run.state)},
                       {"settings", settings_json(run.settings, comparison.varied)}};
  if (!run.error.empty()) json["error"] = run.error;
  if (!run.warnings.empty()) json["warnings"] = run.warnings;
  for (const auto& [name, value] : comparison.figures[index]) json[name] = figure_json(value);
  return json;
}

ordered_json group_json(const Comparison& comparison, const SeedGroup& group) {
  ordered_json json = {{"settings", settings_json(group.settings, comparison.group_keys())},
                       {"runs", ordered_json::array()},
                       {"mean", ordered_json::object()},
                       {"std", ordered_json::object()}};
  for (const std::size_t index : group.runs) {
    const ReportedRun& run = comparison.runs[index];
    if (run.state == RunState::finished) json["runs"].push_back(run.name);
  }
  for (const auto& [name, spread] : group.figures) {
    json["mean"][name] = spread.mean;
    if (spread.deviation) json["std"][name] = *spread.deviation;
  }
  return json;
}

}  // namespace

std::string describe_comparison(const Comparison& comparison) {
  std::string text = aligned(table_of_runs(comparison));
  if (comparison.has_repeats()) {
    text += "\nMean ± standard deviation over seeds:\n\n" + aligned(table_of_groups(comparison));
  }
  if (const std::string best = describe_best(comparison); !best.empty()) {
    text += fmt::format("\n{}\n", for_terminal(printable(best), STDOUT_FILENO));
  }
  text += fmt::format("\n{}.\n", describe_states(comparison));
  for (const ReportedRun& run : comparison.runs) {
    const auto add = [&](const std::string& remark) {
      text += for_terminal(printable(fmt::format("  {}: {}", run.name, remark)), STDOUT_FILENO, 4);
      text += '\n';
    };
    std::ranges::for_each(run.warnings, add);
    if (run.state == RunState::failed) add(run.error);
  }
  return text;
}

ordered_json comparison_json(const Comparison& comparison) {
  ordered_json json;
  for (const std::string_view state : names_of(RunState{}))
    json[state] = comparison.count(choice_named<RunState>(state).value());
  json["runs"] = ordered_json::array();
  json["groups"] = ordered_json::array();
  for (std::size_t index = 0; index < comparison.runs.size(); ++index)
    json["runs"].push_back(run_json(comparison, index));
  for (const SeedGroup& group : comparison.groups) {
    if (group.finished > 0) json["groups"].push_back(group_json(comparison, group));
  }
  const SeedGroup* best = comparison.best();
  json["best"] = best != nullptr ? group_json(comparison, *best) : ordered_json();
  return json;
}

}  // namespace ginex
