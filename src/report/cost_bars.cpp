#include "cost_bars.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "markup.hpp"

namespace ginex {
namespace {

struct BarColumn {
  const char* title;
  const char* figure;
  const char* color;
  std::string (*format)(double);
};

std::string as_milliseconds(double seconds) { return rounded(1000 * seconds); }

class BarTable {
 public:
  explicit BarTable(const Comparison& comparison) {
    const std::vector<std::string> keys = comparison.group_keys();
    for (const std::string& key : keys) head_ += fmt::format("<th>{}</th>", escaped(key));
    for (const SeedGroup& group : comparison.groups) {
      if (!group.figures.contains("batches")) continue;
      std::string& row = rows_.emplace_back();
      for (const std::string& value : values_of(group.settings, keys))
        row += fmt::format("<td>{}</td>", escaped(value));
      figures_.push_back(figures_of(group));
    }
  }

  double largest(const char* figure) const {
    double most = 0;
    for (const Figures& figures : figures_) most = std::max(most, figures.at(figure));
    return most;
  }

  /// `whole` is the value that fills a cell.
  void add(const BarColumn& column, double whole) {
    head_ += fmt::format(R"(<th class="bar">{}</th>)", column.title);
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      const double value = figures_[at].at(column.figure);
      rows_[at] += fmt::format(
          R"(<td class="bar"><div><span>{}</span><svg height="12"><rect width="{:.1f}%" )"
          R"(height="12" rx="2" fill="{}"/></svg></div></td>)",
          column.format(value), whole > 0 ? 100 * value / whole : 0, column.color);
    }
  }

  std::string html() const {
    std::string html = R"(<div class="wide"><table><thead><tr>)" + head_ + "</tr></thead><tbody>\n";
    for (const std::string& row : rows_) html += "<tr>" + row + "</tr>\n";
    return html + "</tbody></table></div>\n";
  }

 private:
  /// Seconds and bytes for each batch, and rows as shares of those needed.
  static Figures figures_of(const SeedGroup& group) {
    const auto mean = [&](const char* name) { return group.figures.at(name).mean; };
    Figures figures{{"hits", std::max(1 - mean("miss_rate"), 0.0)},
                    {"remote", mean("rows_remote") / mean("rows_needed")},
                    {"peak_memory", mean("peak_memory")}};
    for (const char* name : {"sample_seconds", "inspect_seconds", "read_seconds", "compute_seconds",
                             "wait_seconds", "bytes_read", "bytes_written"}) {
      figures[name] = mean(name) / mean("batches");
    }
    return figures;
  }

  std::string head_;
  std::vector<std::string> rows_;
  std::vector<Figures> figures_;
};

}  // namespace

std::string stage_bars_html(const Comparison& comparison) {
  const std::array<BarColumn, 5> columns = {
      {{"sample", "sample_seconds", "#16a34a", as_milliseconds},
       {"inspect", "inspect_seconds", "#9b6cf0", as_milliseconds},
       {"read", "read_seconds", "#ea7317", as_milliseconds},
       {"compute", "compute_seconds", "#3b82f6", as_milliseconds},
       {"wait", "wait_seconds", "#7d8590", as_milliseconds}}};
  BarTable table(comparison);
  double longest = 0;
  for (const BarColumn& column : columns) longest = std::max(longest, table.largest(column.figure));
  for (const BarColumn& column : columns) table.add(column, longest);
  return table.html();
}

std::string traffic_bars_html(const Comparison& comparison) {
  BarTable table(comparison);
  table.add({"cache hits", "hits", "#16a34a", as_percent}, 1);
  if (table.largest("remote") > 0) table.add({"remote rows", "remote", "#e5484d", as_percent}, 1);
  const double most = std::max(table.largest("bytes_read"), table.largest("bytes_written"));
  table.add({"read", "bytes_read", "#ea7317", as_size}, most);
  table.add({"written", "bytes_written", "#9b6cf0", as_size}, most);
  table.add({"peak memory", "peak_memory", "#3b82f6", as_size}, table.largest("peak_memory"));
  return table.html();
}

}  // namespace ginex
