#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cost_bars.hpp"
#include "ginex/report/report_file.hpp"
#include "markup.hpp"
#include "plots.hpp"
#include "test_figures.hpp"

namespace ginex {
namespace {

constexpr std::string_view kPageStart = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --soft: #59636e; --rule: #dde2e7;
  --tint: #f6f8fa; --good: #1a7f37; --open: #9a6700; --bad: #cf222e }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --ink: #e6edf3; --soft: #9ea7b3; --rule: #2c333b; --tint: #161b22;
    --good: #3fb950; --open: #d29922; --bad: #ff7b72 }
}
body { max-width: 1240px; margin: 0 auto; padding: 28px 24px 56px; background: var(--page);
  color: var(--ink); font: 14px/1.5 system-ui, sans-serif }
h1 { margin: 0; font-size: 26px }
h2 { margin: 36px 0 4px; font-size: 18px }
h1, p, li, dd { overflow-wrap: anywhere }
p { margin: 0 0 10px; color: var(--soft) }
.wide { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 5px 10px; border-bottom: 1px solid var(--rule); text-align: left }
th { color: var(--soft); font-weight: 600; vertical-align: bottom }
tbody tr:hover { background: var(--tint) }
.number { text-align: right }
td.number { white-space: nowrap }
.finished td:first-child { color: var(--good) }
.unfinished td:first-child { color: var(--open); font-weight: 600 }
.failed td:first-child, .errors b { color: var(--bad); font-weight: 600 }
.errors { margin: 12px 0; padding: 0; list-style: none; font-size: 13px }
td.bar { width: 15%; min-width: 100px }
.bar div { display: flex; align-items: center; gap: 6px }
.bar span { flex: 0 0 4.6em; text-align: right; white-space: nowrap }
.bar svg { flex: 1; width: 0; border-radius: 2px; background: var(--tint) }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 0 0 10px; padding: 0;
  list-style: none; font-size: 13px }
.legend svg { margin-right: 6px }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(270px, 1fr)); gap: 12px }
.chart { box-sizing: border-box; width: 100%; max-width: 520px; padding: 8px;
  border: 1px solid var(--rule); border-radius: 8px }
.chart:has(.line:hover) .line:not(:hover) { opacity: 0.2 }
.best { margin: 6px 0; color: var(--ink); font-size: 16px; font-weight: 600 }
.quality { display: flex; flex-wrap: wrap; align-items: flex-start; gap: 16px 28px }
.quality > .wide { flex: 0 1 380px }
.quality .chart { flex: 1 1 320px; max-width: 420px }
.confusion { max-width: 100%; margin: 0 }
.confusion figcaption { font-weight: 600 }
.confusion p { max-width: 340px; font-size: 13px }
.confusion table { width: auto }
.confusion th { padding: 2px 6px; border: 0; text-align: right; vertical-align: middle }
.confusion th[scope=col] { text-align: center; vertical-align: bottom }
.confusion span { display: inline-block; max-width: 14em; max-height: 14em; overflow: hidden;
  text-overflow: ellipsis; white-space: nowrap; vertical-align: middle }
.confusion th[scope=col] span { writing-mode: vertical-rl; rotate: 180deg }
.confusion td { min-width: 30px; padding: 5px; border: 1px solid var(--rule); text-align: center }
.confusion tr:first-child td { border: 0 }
.dense table { font-size: 10px; line-height: 12px }
.dense td, .dense th[scope=col] { min-width: 12px; padding: 0 }
.dense th { padding: 0 4px }
details { margin-top: 36px }
summary { color: var(--soft); cursor: pointer }
dl { margin: 8px 0; columns: 280px; column-gap: 32px; font-size: 13px }
dl div { display: flex; justify-content: space-between; gap: 12px; padding: 2px 0;
  border-bottom: 1px solid var(--rule); break-inside: avoid }
dt { color: var(--soft) }
dd { margin: 0 }
</style>
)";

std::string section_start(std::string_view title, std::string_view caption) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n", escaped(title), escaped(caption));
}

std::string cells_html(const TextTable& table, const std::vector<std::string>& row,
                       std::string_view tag) {
  std::string html;
  for (std::size_t at = 0; at < row.size(); ++at) {
    html += fmt::format("<{0}{1}>{2}</{0}>", tag,
                        at < table.word_columns ? "" : R"( class="number")", escaped(row[at]));
  }
  return html;
}

/// `row_attributes` has the markup for each row's tag, or is empty.
std::string table_html(const TextTable& table,
                       const std::vector<std::string>& row_attributes = {}) {
  std::string html = fmt::format(R"(<div class="wide"><table><thead><tr>{}</tr></thead><tbody>)",
                                 cells_html(table, table.titles, "th"));
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    html += fmt::format("\n<tr{}>{}</tr>", row_attributes.empty() ? "" : row_attributes[at],
                        cells_html(table, table.rows[at], "td"));
  }
  return html + "</tbody></table></div>\n";
}

std::string runs_html(const Comparison& comparison) {
  std::vector<std::string> attributes;
  std::string errors;
  for (const ReportedRun& run : comparison.runs) {
    attributes.push_back(fmt::format(R"( class="{}" title="{}{}{}")", name_of(run.state),
                                     escaped(run.name), run.advice.empty() ? "" : "&#10;",
                                     escaped(run.advice)));
    if (run.state != RunState::failed) continue;
    errors += fmt::format("<li><b>{}</b>: {}</li>\n", escaped(run.name), escaped(run.error));
  }
  return section_start("Runs",
                       "Metrics are those of the best epoch. Seconds, misses and reads cover all "
                       "training batches.") +
         table_html(table_of_runs(comparison), attributes) +
         (errors.empty() ? "" : R"(<ul class="errors">)" + errors + "</ul>\n");
}

std::string plots_html(PlotRow row) {
  std::erase_if(row.charts, std::mem_fn(&LineChart::is_flat));
  if (row.charts.empty()) return {};
  std::string html = section_start(row.title, row.caption);
  if (!row.legend.labels.empty()) {
    html += fmt::format(R"(<ul class="legend"><li><b>{}</b></li>)", escaped(row.legend.title));
    for (std::size_t style = 0; style < row.legend.labels.size(); ++style)
      html +=
          fmt::format("<li>{}{}</li>", legend_mark_svg(style), escaped(row.legend.labels[style]));
    html += "</ul>\n";
  }
  html += R"(<div class="charts">)";
  for (const LineChart& chart : row.charts) html += chart_svg(chart);
  return html + "</div>\n";
}

std::string costs_html(const Comparison& comparison) {
  if (comparison.count(RunState::finished) == 0) return {};
  const std::string means = comparison.has_repeats() ? " Means over seeds." : "";
  return section_start("Time by stage",
                       "Milliseconds for each batch. The model computes or waits, while the first "
                       "three stages work ahead of it." +
                           means) +
         stage_bars_html(comparison) +
         section_start("Cache hits and bytes moved",
                       "Hits are a share of the feature rows needed. Bytes read and written are "
                       "for one batch." +
                           means) +
         traffic_bars_html(comparison);
}

std::string shared_settings_html(const Comparison& comparison) {
  RunSettings shared;
  for (const ReportedRun& run : comparison.runs)
    shared.insert(run.settings.begin(), run.settings.end());
  for (const std::string& key : comparison.varied) shared.erase(key);
  std::string html = comparison.runs.size() == 1 ? "Settings" : "Settings that all runs share";
  html = "<details><summary>" + html + "</summary>\n<dl>";
  for (const auto& [key, value] : shared)
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", escaped(key), escaped(value));
  return html + "</dl></details>\n";
}

std::string warnings_html(const Comparison& comparison) {
  std::string html;
  for (const ReportedRun& run : comparison.runs) {
    const std::string name = comparison.runs.size() == 1 ? "Warning" : run.name;
    for (const std::string& warning : run.warnings) {
      html += fmt::format("<p><strong>{}:</strong> {}</p>\n", escaped(name), escaped(warning));
    }
  }
  return html;
}

std::string scores_html(const ReportedRun& run) {
  if (run.valid.empty() && run.test.empty()) return {};
  const std::string caption = fmt::format(
      "The model of epoch {} of {}.{}", run.best_epoch, run.epochs.size(),
      run.baseline.empty() ? "" : " The baseline is the best constant prediction, on the test.");
  return section_start("Quality", caption) + R"(<div class="quality">)" +
         table_html(table_of_scores(run)) + test_figures_html(run.details) + "</div>\n";
}

std::string ranking_html(const Comparison& comparison) {
  if (comparison.count(RunState::finished) == 0) return {};
  std::string caption;
  if (comparison.ranked_by) {
    caption = fmt::format("By validation {}, the best first. ", name_of(*comparison.ranked_by));
  }
  if (comparison.has_repeats()) caption += "The mean ± the standard deviation over seeds.";
  std::string html = section_start("Quality", caption) + table_html(table_of_groups(comparison));
  for (const PlotRow& row : quality_trends(comparison)) html += plots_html(row);
  return html;
}

}  // namespace

std::string report_html(const Comparison& comparison) {
  const ReportedRun& first = comparison.runs.front();
  const bool is_alone = comparison.runs.size() == 1;
  const std::string title = is_alone ? first.name : fmt::format("{} runs", comparison.runs.size());

  std::string html(kPageStart);
  html += fmt::format("<title>ginex: {0}</title>\n</head>\n<body>\n<h1>{0}</h1>\n", escaped(title));
  if (const std::string best = describe_best(comparison); !best.empty()) {
    html += fmt::format("<p class=\"best\">{}</p>\n", escaped(best));
  }
  if (!is_alone) html += fmt::format("<p>{}.</p>\n", describe_states(comparison));
  const std::string warnings = warnings_html(comparison);
  // Many runs may have many warnings, which must not push the ranking out of sight.
  html += is_alone ? warnings + scores_html(first) : ranking_html(comparison);
  if (!is_alone && !warnings.empty()) html += "<h2>Warnings</h2>\n" + warnings;
  html += plots_html(learning_curves(comparison));
  for (const PlotRow& row : cost_trends(comparison)) html += plots_html(row);
  html += costs_html(comparison);
  if (is_alone && !first.advice.empty()) {
    html += section_start("Speed", "It was " + first.advice + ".");
  }
  return html + runs_html(comparison) + shared_settings_html(comparison) + "</body>\n</html>\n";
}

}  // namespace ginex
