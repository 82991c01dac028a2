#include "ginex/base/size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace ginex {
namespace {

struct Quantity {
  double number = 0;
  std::string unit;  ///< In lower case, without spaces.
};

std::optional<Quantity> split_quantity(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  Quantity quantity;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, quantity.number);
  if (error != std::errc() || !std::isfinite(quantity.number) || quantity.number < 0) return {};
  for (const char letter : std::string_view(rest, end)) {
    if (letter == ' ') continue;
    quantity.unit += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return quantity;
}

std::optional<double> unit_bytes(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = std::string_view("kmgt").find(unit.front());
  unit.remove_prefix(1);
  if (power == std::string_view::npos) return {};
  if (unit == "b") return std::pow(1000, power + 1);
  if (unit.empty() || unit == "i" || unit == "ib") return std::pow(1024, power + 1);
  return {};
}

}  // namespace

std::optional<Bytes> parse_size(std::string_view text) {
  const std::optional<Quantity> quantity = split_quantity(text);
  const std::optional<double> unit = quantity ? unit_bytes(quantity->unit) : std::nullopt;
  if (!quantity || !unit || quantity->number * *unit >= 0x1p62) return {};
  return static_cast<Bytes>(std::llround(quantity->number * *unit));
}

std::string format_size(Bytes bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / kKiB;
  std::size_t unit = 0;
  for (; value >= kKiB; ++unit) value /= kKiB;
  return fmt::format("{:.{}f} {}", value, value < 100 ? 1 : 0, kUnits[unit]);
}

std::string size_setting(Bytes bytes) { return fmt::format("{}MiB", divide_up(bytes, kMiB)); }

std::string format_count(std::uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::uint64_t CacheSize::rows_held(std::uint64_t rows, Bytes row_bytes) const {
  // The nudge keeps 29% of 100 rows from rounding down to 28.
  const double held = unit == Unit::share
                          ? amount * static_cast<double>(rows) + 1e-6
                          : amount / static_cast<double>(std::max<Bytes>(row_bytes, 1));
  return std::min(rows, static_cast<std::uint64_t>(held));
}

std::optional<CacheSize> parse_cache_size(std::string_view text) {
  if (const std::optional<Bytes> bytes = parse_size(text)) {
    return CacheSize{.unit = CacheSize::Unit::bytes, .amount = static_cast<double>(*bytes)};
  }
  const std::optional<Quantity> quantity = split_quantity(text);
  if (!quantity || quantity->unit != "%" || quantity->number > 100) return {};
  return CacheSize{.unit = CacheSize::Unit::share, .amount = quantity->number / 100};
}

}  // namespace ginex
