#include "times/time_columns.hpp"

#include <cmath>

#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/progress.hpp"
#include "ginex/dataset/times.hpp"

namespace ginex {
namespace {

ExactTime exact_time_in(const TableBatch& batch, const Cells& cells, std::size_t row) {
  if (cells.form == Cells::Form::integers) return {.whole = cells.integers[row]};
  std::string spare;
  const std::string_view text = cells.text(row, spare);
  if (const std::optional<ExactTime> time = read_time(text)) {
    // An id is empty if it has lost digits, as in Excel's 1.73579E+12.
    const bool is_long =
        cells.form == Cells::Form::text && !time->is_date && time->whole >= 1'000'000;
    if (!is_long || time->fraction != 0 || !cells.id(row, spare).empty()) return *time;
    throw InputError(
        "{}: the time {} may have been rounded. Export the times with all their digits.",
        batch.place(row), shown(text));
  }
  if (spells_missing_number(text) || text == "NaT") {
    throw InputError("{}: a time is missing. Fill it in, or remove the row.", batch.place(row));
  }
  throw InputError("{}: {} {}.", batch.place(row), shown(text), why_no_time(text));
}

[[noreturn]] void throw_mixed_times(const TableBatch& batch, const Cells& cells, std::size_t row,
                                    bool dates) {
  std::string spare;
  throw InputError(
      "{}: the time {} is {}, but the graph's other times are {}. Write them all as dates, or all "
      "as numbers.",
      batch.place(row), shown(cells.text(row, spare)), dates ? "a number" : "a date",
      dates ? "dates" : "numbers");
}

/// Numbers that all count from 1970, but in two units, would put one part after all of the other.
class EpochUnits {
 public:
  void add_first_graph(const TimeInfo& info) {
    if (!epoch_unit(info).empty()) found_.emplace_back(epoch_unit(info), "the graph of --like");
  }

  void add(double time, const TableBatch& batch, std::size_t row) {
    const std::string_view unit = epoch_unit(time);
    has_others_ = has_others_ || (unit.empty() && time > 0);
    if (!unit.empty() && (found_.empty() || (found_.size() == 1 && found_[0].first != unit)))
      found_.emplace_back(unit, batch.place(row));
  }

  void check() const {
    if (has_others_ || found_.size() < 2) return;
    throw InputError(
        "{}: the time counts {} since 1970, but {} counts {}. Write all times in one unit.",
        found_[1].second, found_[1].first, found_[0].second, found_[0].first);
  }

 private:
  std::vector<std::pair<std::string_view, std::string>> found_;  ///< A unit, and its first place.
  bool has_others_ = false;
};

/// What a pass over columns of times has shown.
struct TimesSeen {
  std::optional<bool> dates;
  std::uint32_t decimals = 0;
  double largest = 0;
  EpochUnits units;

  /// Dates all have the same decimals, so it stops at the first.
  void add(const TimeColumn& source) {
    struct FoundDate : std::exception {};
    const TableInfo& table = source.table->info();
    Progress progress("reading the times in " + table.name, table.rows.value_or(0), "rows");
    try {
      source.table->scan({.columns = {source.column}}, [&](const TableBatch& batch) {
        const Cells& cells = batch.columns.front();
        std::string spare;
        for (std::size_t row = 0; row < batch.rows; ++row) {
          if (source.may_be_empty && spells_missing_number(cells.text(row, spare))) continue;
          const ExactTime time = exact_time_in(batch, cells, row);
          if (dates == !time.is_date) throw_mixed_times(batch, cells, row, *dates);
          dates = time.is_date;
          if (time.is_date) throw FoundDate();
          decimals = std::max(decimals, time.decimals());
          largest = std::max(largest, std::abs(time.value()));
          units.add(time.value(), batch, row);
        }
        progress.advance(batch.rows);
      });
    } catch (const FoundDate&) {
      return;
    }
  }
};

}  // namespace

TimeInfo measure_times(Import& import, const std::vector<TimeColumn>& columns) {
  TimesSeen seen;
  if (import.like && import.like->graph && import.like->graph->time) {
    seen = {.dates = import.like->graph->time->dates,
            .decimals = import.like->graph->time->decimals};
    seen.units.add_first_graph(*import.like->graph->time);
  }
  for (const TimeColumn& column : columns) seen.add(column);
  seen.units.check();
  const TableInfo& first = columns.front().table->info();
  TimeInfo info{.dates = seen.dates.value_or(false),
                .decimals = seen.dates == true ? kDecimalsOfDates : seen.decimals,
                .column = first.has_header ? first.columns[columns.front().column].name : "time"};
  if (info.dates) return info;
  // This leaves room for the difference of two times, and for later ones.
  while (info.decimals > 0 && (seen.largest + 1) * std::pow(10.0, info.decimals) > 0x1p62)
    --info.decimals;
  if (info.decimals < seen.decimals)
    import.note("the times are rounded up to {} decimals", info.decimals);
  return info;
}

Time time_in(const TableBatch& batch, const Cells& cells, std::size_t row, const TimeInfo& info) {
  const ExactTime time = exact_time_in(batch, cells, row);
  if (time.is_date != info.dates) throw_mixed_times(batch, cells, row, info.dates);
  if (const std::optional<Time> ticks = time.ticks(info.decimals)) return *ticks;
  std::string spare;
  throw InputError("{}: the time {} is out of range: {}. Mend it, or remove the row.",
                   batch.place(row), shown(cells.text(row, spare)),
                   info.dates ? "dates run from 1678 to 2261" : "a time has 64 bits");
}

std::optional<double> days_since_1970(std::string_view text) {
  constexpr double kSecondsADay = 86'400;
  if (spells_missing_number(text) || text == "NaT") return NAN;
  const std::optional<ExactTime> time = read_time(text);
  return time && time->is_date ? std::optional(time->value() / kSecondsADay) : std::nullopt;
}

}  // namespace ginex
