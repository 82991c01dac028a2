#pragma once

#include <string>

#include "ginex/report/comparison.hpp"

// Tables of bars in HTML, with a row for each group that has a finished run.

namespace ginex {

std::string stage_bars_html(const Comparison& comparison);
std::string traffic_bars_html(const Comparison& comparison);

}  // namespace ginex
