#pragma once

#include <filesystem>
#include <string>

#include "ginex/report/comparison.hpp"

namespace ginex {

/// A row for each run, with its group's mean and standard deviation beside its own figures.
std::string report_csv(const Comparison& comparison);

/// One page, which has no script and loads nothing.
std::string report_html(const Comparison& comparison);

/// The page's first plot of misses, as a picture for any background. Without one, a UsageError.
std::string report_svg(const Comparison& comparison);

using ReportFormat = std::string (*)(const Comparison&);

/// The one of the above that the extension names. Any other is a UsageError.
ReportFormat report_format_of(const std::filesystem::path& path);

}  // namespace ginex
