#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ginex/dataset/schema.hpp"

namespace ginex {

inline constexpr std::uint32_t kMostDecimals = 18;
inline constexpr std::uint32_t kDecimalsOfDates = 9;

/// A time as it was written, before a graph's `decimals` are known.
struct ExactTime {
  bool is_date = false;
  std::int64_t whole = 0;      ///< Rounded down. Of a date, the seconds since 1970 in UTC.
  std::uint64_t fraction = 0;  ///< What is left, times 10^kMostDecimals.

  /// The decimals that it needs.
  std::uint32_t decimals() const;
  /// Rounded up. Empty if it does not fit.
  std::optional<Time> ticks(std::uint32_t decimals) const;
  double value() const;
};

/// Reads a number, or a date as ISO 8601 has it, with or without a time of day and a zone. Without
/// a zone it is in UTC. Empty for anything else.
std::optional<ExactTime> read_time(std::string_view text);

/// Such as 03/04/2025, whose day or month may come first.
bool is_ambiguous_date(std::string_view text);

/// Why `read_time` refused the text, and the remedy. It follows the text in a sentence.
std::string_view why_no_time(std::string_view text);

/// "seconds", "milliseconds", "microseconds" or "nanoseconds", if the number counts those from 1970
/// to a day between 1980 and 2100. Otherwise empty.
std::string_view epoch_unit(double time);

/// That of a graph's times, if they are numbers and its first and last agree.
std::string_view epoch_unit(const TimeInfo& info);

/// A time in a graph's ticks. One that is none, or of another kind or `epoch_unit` than the
/// graph's, is a UsageError.
Time parse_time(std::string_view text, const TimeInfo& info);

/// As `parse_time` reads it: "12.5", "2025-03-04" or "2025-03-04T10:00:00.25Z".
std::string format_time(Time time, const TimeInfo& info);

/// A date, which need not be in the range of a Time.
std::string format_date(std::int64_t seconds, std::uint32_t nanoseconds);

}  // namespace ginex
