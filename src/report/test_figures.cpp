#include "test_figures.hpp"

#include <fmt/format.h>

#include <numeric>

#include "ginex/base/size.hpp"
#include "line_chart.hpp"
#include "markup.hpp"
#include "tables.hpp"

namespace ginex {
namespace {

/// With more classes, the cells are too small for their counts.
constexpr std::size_t kMostClassesWithCounts = 12;

std::string precision_chart_svg(const std::vector<double>& precisions) {
  if (precisions.empty()) return {};
  ChartLine line{.tip = "precision", .points = {{0, precisions.front()}}};
  for (const double precision : precisions) {
    line.points.push_back(
        {static_cast<double>(line.points.size()) / static_cast<double>(precisions.size()),
         precision});
  }
  return chart_svg({.title = "Precision against recall, on the test",
                    .x_title = "recall",
                    .x_ticks = round_ticks(0, 1),
                    .from_zero = true,
                    .lines = {line}});
}

std::string confusion_html(const ConfusionMatrix& matrix) {
  if (matrix.classes.empty()) return {};
  const bool has_counts = matrix.classes.size() <= kMostClassesWithCounts;
  std::string html = fmt::format(
      R"(<figure class="confusion{}"><figcaption>Confusion matrix, on the test</figcaption>)"
      "<p>Rows are true classes, and columns are predictions. Shading is by the share of the "
      "row.</p>"
      R"(<div class="wide"><table><tr><td></td>)",
      has_counts ? "" : " dense");
  for (const std::string& name : matrix.classes) {
    html += fmt::format(R"(<th scope="col"><span>{}</span></th>)", escaped(name));
  }
  for (std::size_t actual = 0; actual < matrix.classes.size(); ++actual) {
    const std::vector<std::uint64_t>& counts = matrix.counts[actual];
    const auto all = static_cast<double>(std::reduce(counts.begin(), counts.end()));
    const std::string name = escaped(matrix.classes[actual]);
    html += fmt::format("</tr>\n<tr><th scope=\"row\"><span>{}</span></th>", name);
    for (std::size_t predicted = 0; predicted < counts.size(); ++predicted) {
      if (counts[predicted] == 0) {
        html += "<td></td>";
        continue;
      }
      const double share = static_cast<double>(counts[predicted]) / all;
      const std::string count = format_count(counts[predicted]);
      html += fmt::format(
          R"html(<td style="background: rgb(59 130 246 / {:.2f})" title="{} as {}: {}, {}">{}</td>)html",
          0.06 + 0.8 * share, name, escaped(matrix.classes[predicted]), count, as_percent(share),
          has_counts ? count : "");
    }
  }
  return html + "</tr></table></div></figure>\n";
}

}  // namespace

std::string test_figures_html(const TestDetails& details) {
  return precision_chart_svg(details.precisions) + confusion_html(details.confusion);
}

}  // namespace ginex
