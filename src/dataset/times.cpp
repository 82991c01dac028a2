#include "ginex/dataset/times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "ginex/base/error.hpp"

namespace ginex {
namespace {

constexpr std::int64_t kSecondsInDay = 86'400;

constexpr auto kPowersOfTen = [] {
  std::array<std::int64_t, kMostDecimals + 1> powers{1};
  for (std::size_t at = 1; at < powers.size(); ++at) powers[at] = 10 * powers[at - 1];
  return powers;
}();

/// Takes the parts of a time off the front of a text.
class TimeText {
 public:
  explicit TimeText(std::string_view text) : rest_(text) {}

  bool is_done() const { return rest_.empty(); }

  /// Takes one letter, if it is among these.
  bool take(std::string_view letters) {
    if (rest_.empty() || letters.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take_word(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view take_digits(std::size_t most = std::string_view::npos) {
    std::size_t count = 0;
    while (count < std::min(most, rest_.size()) && rest_[count] >= '0' && rest_[count] <= '9')
      ++count;
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  /// A number of `least` to `most` digits, or else -1.
  int take_field(std::size_t least, std::size_t most) {
    const std::string_view digits = take_digits(most);
    int value = 0;
    for (const char digit : digits) value = 10 * value + (digit - '0');
    return digits.size() < least ? -1 : value;
  }

 private:
  std::string_view rest_;
};

/// The number `before.after` times 10^exponent.
std::optional<ExactTime> decimal_number(std::string_view before, std::string_view after,
                                        int exponent) {
  ExactTime time;
  std::int64_t place = std::ssize(before) + exponent;
  for (const std::string_view digits : {before, after}) {
    for (const char letter : digits) {
      const int digit = letter - '0';
      if (--place > std::int64_t{kMostDecimals}) {
        if (digit > 0) return std::nullopt;
      } else if (place >= 0) {
        if (__builtin_add_overflow(
                time.whole, digit * static_cast<std::uint64_t>(kPowersOfTen[place]), &time.whole))
          return std::nullopt;
      } else if (place >= -std::int64_t{kMostDecimals}) {
        time.fraction += digit * kPowersOfTen[kMostDecimals + place];
      }
    }
  }
  return time;
}

std::optional<ExactTime> read_number(TimeText text) {
  const bool is_negative = text.take("-");
  if (!is_negative) text.take("+");
  const std::string_view before = text.take_digits();
  const std::string_view after = text.take(".") ? text.take_digits() : "";
  int exponent = 0;
  if (text.take("eE")) {
    const bool shrinks = text.take("-");
    if (!shrinks) text.take("+");
    if ((exponent = text.take_field(1, 3)) < 0) return std::nullopt;
    if (shrinks) exponent = -exponent;
  }
  if (!text.is_done() || (before.empty() && after.empty())) return std::nullopt;
  std::optional<ExactTime> time = decimal_number(before, after, exponent);
  if (!time || !is_negative) return time;
  if (time->fraction == 0) return ExactTime{.whole = -time->whole};
  return ExactTime{.whole = -time->whole - 1, .fraction = kPowersOfTen.back() - time->fraction};
}

/// "10:30", "10:30:15.25" or "103015".
bool add_time_of_day(TimeText& text, ExactTime& time) {
  const int hours = text.take_field(1, 2);
  const bool has_colons = text.take(":");
  const int minutes = text.take_field(2, 2);
  int seconds = 0;
  if (!has_colons) {
    seconds = std::max(text.take_field(2, 2), 0);
  } else if (text.take(":")) {
    seconds = text.take_field(2, 2);
  }
  if (text.take(".,")) time.fraction = decimal_number("", text.take_digits(), 0).value().fraction;
  const int total = 3600 * hours + 60 * minutes + seconds;
  time.whole += total;
  return std::min({hours, minutes, seconds}) >= 0 && minutes < 60 && seconds <= 60 &&
         total <= kSecondsInDay;
}

/// "Z", " UTC", "+02", "+0200" or "+02:00".
bool subtract_zone(TimeText& text, ExactTime& time) {
  text.take(" ");
  if (text.is_done() || text.take("Zz") || text.take_word("UTC") || text.take_word("GMT"))
    return true;
  const bool is_behind = text.take("-");
  if (!is_behind && !text.take("+")) return false;
  const int hours = text.take_field(2, 2);
  const int minutes = text.take(":") || !text.is_done() ? text.take_field(2, 2) : 0;
  time.whole -= std::int64_t{is_behind ? -60 : 60} * (60 * hours + minutes);
  return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

std::optional<ExactTime> read_date(TimeText text) {
  using namespace std::chrono;
  const int years = text.take_field(4, 4);
  const bool has_marks = text.take("-/");
  const int months = text.take_field(has_marks ? 1 : 2, 2);
  if (has_marks && !text.take("-/")) return std::nullopt;
  const int day_of_month = text.take_field(has_marks ? 1 : 2, 2);
  if (std::min({years, months, day_of_month}) < 0) return std::nullopt;
  const year_month_day date = year(years) / months / day_of_month;
  if (!date.ok()) return std::nullopt;
  ExactTime time{.is_date = true,
                 .whole = sys_days(date).time_since_epoch().count() * kSecondsInDay};
  if (text.take(has_marks ? "Tt " : "T") &&
      !(add_time_of_day(text, time) && subtract_zone(text, time)))
    return std::nullopt;
  return text.is_done() ? std::optional(time) : std::nullopt;
}

/// ".25", or nothing for no fraction.
std::string fraction_text(std::uint64_t fraction, std::uint32_t decimals) {
  if (fraction == 0) return {};
  const std::string digits = fmt::format(".{:0{}}", fraction, decimals);
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

/// The quotient rounded down, and the remainder.
std::pair<std::int64_t, std::int64_t> divided(std::int64_t value, std::int64_t divisor) {
  const std::int64_t rest = value % divisor;
  return rest < 0 ? std::pair(value / divisor - 1, rest + divisor)
                  : std::pair(value / divisor, rest);
}

}  // namespace

std::uint32_t ExactTime::decimals() const {
  std::uint32_t count = 0;
  while (fraction != 0 && fraction % kPowersOfTen[kMostDecimals - count] != 0) ++count;
  return count;
}

std::optional<Time> ExactTime::ticks(std::uint32_t decimals) const {
  const std::uint64_t rest =
      fraction == 0 ? 0 : divide_up(fraction, kPowersOfTen[kMostDecimals - decimals]);
  Time time = 0;
  if (__builtin_mul_overflow(whole, kPowersOfTen[decimals], &time) ||
      __builtin_add_overflow(time, rest, &time))
    return std::nullopt;
  // One tick later is still a time, for a seed that is to see this one.
  return time > kAlways && time < kAfterAll - 1 ? std::optional(time) : std::nullopt;
}

double ExactTime::value() const {
  return static_cast<double>(whole) +
         static_cast<double>(fraction) / static_cast<double>(kPowersOfTen.back());
}

std::optional<ExactTime> read_time(std::string_view text) {
  const std::optional<ExactTime> number = read_number(TimeText(text));
  return number ? number : read_date(TimeText(text));
}

bool is_ambiguous_date(std::string_view text) {
  TimeText date(text);
  return date.take_field(1, 2) > 0 && date.take("/.-") && date.take_field(1, 2) > 0 &&
         date.take("/.-");
}

std::string_view why_no_time(std::string_view text) {
  if (is_ambiguous_date(text)) {
    return "is ambiguous: a date in this form may have the day or the month first. Write it as "
           "year-month-day, such as 2025-03-04";
  }
  return "is not a time. Write a number, or a date such as 2025-03-04 or 2025-03-04T10:30:00Z";
}

std::string_view epoch_unit(double time) {
  for (const std::string_view unit : {"seconds", "milliseconds", "microseconds", "nanoseconds"}) {
    if (time >= 3.1e8 && time <= 4.2e9) return unit;
    time /= 1000;
  }
  return {};
}

std::string_view epoch_unit(const TimeInfo& info) {
  const auto unit_of = [&](Time ticks) {
    return epoch_unit(static_cast<double>(ticks) /
                      static_cast<double>(kPowersOfTen[info.decimals]));
  };
  return !info.dates && unit_of(info.first) == unit_of(info.last) ? unit_of(info.last) : "";
}

Time parse_time(std::string_view text, const TimeInfo& info) {
  const std::optional<ExactTime> time = read_time(text);
  if (!time) throw UsageError("{:?} {}.", text, why_no_time(text));
  if (time->is_date != info.dates) {
    throw UsageError("{:?} is {}, but the graph's times are {}. Write one such as {}.", text,
                     time->is_date ? "a date" : "a number", info.dates ? "dates" : "numbers",
                     format_time(info.last, info));
  }
  if (const std::string_view unit = epoch_unit(time->value()), usual = epoch_unit(info);
      !unit.empty() && !usual.empty() && unit != usual) {
    throw UsageError(
        "{:?} counts {} since 1970, but the graph's times count {}. Write one such as {}.", text,
        unit, usual, format_time(info.last, info));
  }
  if (const std::optional<Time> ticks = time->ticks(info.decimals)) return *ticks;
  throw UsageError("{:?} is out of range. Write a time from {} to {}.", text,
                   format_time(kAlways + kPowersOfTen[info.decimals], info),
                   format_time(kAfterAll - 2, info));
}

std::string format_date(std::int64_t seconds, std::uint32_t nanoseconds) {
  using namespace std::chrono;
  const auto [day_number, second] = divided(seconds, kSecondsInDay);
  constexpr std::int64_t kMostDays = 10'000'000;  // The calendar's years have 16 bits.
  if (std::abs(day_number) > kMostDays) return fmt::format("{} seconds from 1970", seconds);
  const year_month_day date{sys_days(days(day_number))};
  std::string day_text =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (second == 0 && nanoseconds == 0) return day_text;
  return fmt::format("{}T{:02}:{:02}:{:02}{}Z", day_text, second / 3600, second / 60 % 60,
                     second % 60, fraction_text(nanoseconds, kDecimalsOfDates));
}

std::string format_time(Time time, const TimeInfo& info) {
  const std::int64_t unit = kPowersOfTen[info.decimals];
  if (info.dates) {
    const auto [seconds, rest] = divided(time, unit);
    return format_date(seconds, static_cast<std::uint32_t>(rest));
  }
  const std::uint64_t size = time < 0 ? 0 - static_cast<std::uint64_t>(time) : time;
  return fmt::format("{}{}{}", time < 0 ? "-" : "", size / unit,
                     fraction_text(size % unit, info.decimals));
}

}  // namespace ginex
