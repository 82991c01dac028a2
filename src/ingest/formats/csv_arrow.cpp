#include <arrow/csv/parser.h>
#include <arrow/memory_pool.h>

#include "csv.hpp"
#include "ginex/base/error.hpp"

namespace ginex {

struct CsvRecords::Parser : arrow::csv::BlockParser {
  using BlockParser::BlockParser;
};

CsvRecords::CsvRecords(std::string_view text, const Options& options) {
  std::size_t misfits = 0;
  arrow::csv::ParseOptions parsing;
  parsing.delimiter = options.delimiter;
  parsing.newlines_in_values = true;
  parsing.ignore_empty_lines = options.skip_empty_lines;
  parsing.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    options.misfit(row.number - misfits++, row.actual_columns, row.text);
    return arrow::csv::InvalidRowResult::Skip;
  };
  parser_ = std::make_unique<Parser>(arrow::system_memory_pool(), parsing, options.columns,
                                     /*first_row=*/0, options.most_records);
  std::uint32_t consumed = 0;
  if (const arrow::Status status = parser_->Parse(text, &consumed); !status.ok()) {
    if (options.columns < 0) return;  // Arrow found no whole record to count the columns of.
    throw InputError(
        "{}: it cannot be read as delimited text: {}. Check its quotes, or pass --delimiter.",
        options.file, status.message());
  }
  consumed_ = consumed;
  records_ = parser_->num_rows();
  columns_ = records_ > 0 ? parser_->num_cols() : 0;
}

CsvRecords::~CsvRecords() = default;

void CsvRecords::column(std::size_t index, std::vector<std::string_view>& cells) const {
  const auto keep = [&](const std::uint8_t* data, std::uint32_t size, bool /*quoted*/) {
    cells.emplace_back(reinterpret_cast<const char*>(data), size);
    return arrow::Status::OK();
  };
  ARROW_UNUSED(parser_->VisitColumn(static_cast<std::int32_t>(index), keep));
}

}  // namespace ginex
