#include <algorithm>
#include <numeric>

#include "csv.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/limits.hpp"
#include "integer_lines.hpp"
#include "line_blocks.hpp"
#include "readers.hpp"
#include "spelling.hpp"
#include "text_dialect.hpp"

namespace ginex {
namespace {

constexpr std::size_t kBlockBytes = 256 * kKiB;

struct Misfit {
  std::size_t records_before = 0;
  int cells = 0;
  std::string text;
};

/// One pass over a text's rows.
class TextScan {
 public:
  TextScan(const TextDialect& dialect, const Selection& selection)
      : table_(&dialect.info),
        selection_(&selection),
        line_(dialect.lines_above + 1),
        batch_{.file = table_->name, .columns = std::vector<Cells>(selection.columns.size())} {}

  void run(const Input& input, const Table::Visitor& visit) {
    LineBlocks blocks(input);
    blocks.skip_lines(line_ - 1);
    std::string text;
    while (text.size() <= kLongestLine &&
           blocks.append_to(text, std::max(kBlockBytes, text.size()), table_->delimiter == ' ')) {
      text.erase(0, deliver(text, visit));
    }
    if (!text.empty()) {
      throw InputError("{}:{}: a quote opens in {} and never closes. Close or remove it.",
                       table_->name, line_, shown(text));
    }
  }

 private:
  std::size_t width() const { return table_->columns.size(); }

  /// An empty line, or one of blanks and another number of delimiters than a row has.
  bool is_filler(std::string_view line) const {
    const char delimiter = table_->delimiter;
    const auto is_empty = [&](char c) { return c == delimiter || c == ' ' || c == '\t'; };
    return std::ranges::all_of(line, is_empty) &&
           static_cast<std::size_t>(std::ranges::count(line, delimiter)) != width() - 1;
  }

  /// Returns how much of the text it has used.
  std::size_t deliver(std::string_view text, const Table::Visitor& visit) {
    if (const std::size_t rows = read_integer_lines(text, *table_, *selection_, batch_)) {
      number_rows_by_line(rows);
      batch_.blank_rows.clear();
      visit(batch_);
      return text.size();
    }
    const auto line_count = static_cast<std::size_t>(std::ranges::count(text, '\n'));
    std::optional<Misfit> misfit;
    const CsvRecords records(text,
                             {.file = table_->name,
                              .delimiter = table_->delimiter,
                              .columns = static_cast<int>(width()),
                              .most_records = static_cast<int>(line_count),
                              .skip_empty_lines = width() > 1,
                              .misfit = [&](std::size_t before, int cells, std::string_view line) {
                                if (!misfit && !is_filler(line))
                                  misfit = {before, cells, std::string(line)};
                              }});
    if (records.records() == line_count) {
      number_rows_by_line(line_count);
    } else {
      number_lines(text.substr(0, records.consumed()), records,
                   misfit ? misfit->records_before : records.records());
    }
    if (misfit) {
      throw InputError(
          "{}:{}: {} has {} cell(s), but the first rows have {}. Mend the line, or pass "
          "--delimiter.",
          table_->name, line_, shown(misfit->text), misfit->cells, width());
    }
    fill_batch(records);
    visit(batch_);
    return records.consumed();
  }

  void number_rows_by_line(std::size_t rows) {
    batch_.rows = rows;
    batch_.lines.resize(rows);
    std::iota(batch_.lines.begin(), batch_.lines.end(), line_);
    line_ += rows;
  }

  /// The slow way, for a block with filler or with line breaks inside cells.
  void number_lines(std::string_view text, const CsvRecords& records, std::size_t count) {
    std::vector<std::size_t> heights(records.records(), 1);
    for (std::size_t column = 0; column < width(); ++column) {
      load(records, column);
      for (std::size_t row = 0; row < count; ++row) {
        heights[row] += std::ranges::count(spare_[row], '\n');
      }
    }
    const auto pass_filler = [&] {
      for (auto rest = text; !text.empty() && is_filler(take_line(rest)); text = rest) ++line_;
    };
    batch_.lines.clear();
    for (std::size_t row = 0; row < count; ++row) {
      pass_filler();
      batch_.lines.push_back(line_);
      for (; heights[row] > 0; --heights[row], ++line_) take_line(text);
    }
    pass_filler();
  }

  void load(const CsvRecords& records, std::size_t column) {
    spare_.clear();
    records.column(column, spare_);
  }

  /// The rows whose every cell passes `test(column, cell)`.
  template <class Test>
  std::vector<std::size_t> rows_where(const CsvRecords& records, const Test& test) {
    std::vector<std::size_t> rows;
    for (std::size_t column = 0; column < width() && (column == 0 || !rows.empty()); ++column) {
      load(records, column);
      const auto fails = [&](std::size_t row) { return !test(column, cleaned_cell(spare_[row])); };
      for (std::size_t row = 0; column == 0 && row < spare_.size(); ++row) {
        if (!fails(row)) rows.push_back(row);
      }
      std::erase_if(rows, fails);
    }
    return rows;
  }

  void fill_batch(const CsvRecords& records) {
    for (std::size_t index = 0; index < batch_.columns.size(); ++index) {
      Cells& cells = batch_.columns[index];
      cells.reset(Cells::Form::text);
      records.column(selection_->columns[index], cells.texts);
      for (std::string_view& cell : cells.texts) cell = cleaned_cell(cell);
    }
    // Files that were joined end to end repeat their header.
    std::vector<std::size_t> unwanted;
    if (table_->has_header && width() > 1) {
      unwanted = rows_where(records, [&](std::size_t column, std::string_view cell) {
        return cell == table_->columns[column].name && !parse_integer(cell);
      });
    }
    batch_.blank_rows =
        rows_where(records, [](auto /*column*/, auto cell) { return cell.empty(); });
    if (selection_->blank_rows) {
      for (std::size_t& row : batch_.blank_rows) {
        row -= std::ranges::lower_bound(unwanted, row) - unwanted.begin();
      }
    } else {
      unwanted.insert(unwanted.end(), batch_.blank_rows.begin(), batch_.blank_rows.end());
      std::ranges::sort(unwanted);
      batch_.blank_rows.clear();
    }
    for (Cells& cells : batch_.columns) remove_rows(cells.texts, unwanted);
    remove_rows(batch_.lines, unwanted);
    batch_.rows = batch_.lines.size();
  }

  template <class T>
  static void remove_rows(std::vector<T>& items, const std::vector<std::size_t>& rows) {
    if (rows.empty()) return;
    std::size_t removed = 0;
    for (std::size_t row = 0; row < items.size(); ++row) {
      if (removed < rows.size() && rows[removed] == row) {
        ++removed;
      } else {
        items[row - removed] = items[row];
      }
    }
    items.resize(items.size() - removed);
  }

  const TableInfo* table_;
  const Selection* selection_;
  std::uint64_t line_;
  TableBatch batch_;
  std::vector<std::string_view> spare_;
};

class TextTable final : public Table {
 public:
  TextTable(Input input, TextDialect dialect)
      : input_(std::move(input)), dialect_(std::move(dialect)) {
    mutable_info() = dialect_.info;
  }

  void scan(const Selection& selection, const Visitor& visit) const override {
    TextScan(dialect_, selection).run(input_, visit);
  }

 private:
  Input input_;
  TextDialect dialect_;
};

/// A column that is empty in the first rows may hold labels that few nodes have.
void confirm_empty_columns(const Input& input, TextDialect& dialect) {
  std::vector<Column>& columns = dialect.info.columns;
  Selection suspects;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].seems_empty) suspects.columns.push_back(column);
  }
  if (suspects.columns.empty()) return;
  TextScan(dialect, suspects).run(input, [&](const TableBatch& batch) {
    for (std::size_t index = 0; index < batch.columns.size(); ++index) {
      const Cells& cells = batch.columns[index];
      columns[suspects.columns[index]].seems_empty &=
          cells.form == Cells::Form::text &&
          std::ranges::all_of(cells.texts, [](std::string_view cell) { return cell.empty(); });
    }
  });
}

}  // namespace

TablePtr text_table(const Input& input, TextDialect dialect) {
  return std::make_shared<TextTable>(input, std::move(dialect));
}

TablePtr text_table(const Input& input, const TableHints& hints) {
  if (hints.on_delimited_text) hints.on_delimited_text();
  TextDialect dialect = detect_dialect(input, hints);
  if (hints.role == TableRole::nodes) confirm_empty_columns(input, dialect);
  return text_table(input, std::move(dialect));
}

}  // namespace ginex
