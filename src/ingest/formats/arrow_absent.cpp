#include "csv.hpp"
#include "ginex/base/error.hpp"
#include "readers.hpp"

namespace ginex {
namespace {

[[noreturn]] void refuse(const std::string& file) {
  throw UsageError(
      "{}: this build of ginex cannot read delimited text or Parquet. Save the data as .npy, or "
      "build with -Darrow=enabled.",
      file);
}

}  // namespace

struct CsvRecords::Parser {};

CsvRecords::CsvRecords(std::string_view /*text*/, const Options& options) { refuse(options.file); }
CsvRecords::~CsvRecords() = default;
void CsvRecords::column(std::size_t /*index*/, std::vector<std::string_view>& /*cells*/) const {}

TablePtr parquet_table(const Input& input, const TableHints& /*hints*/) { refuse(input.name); }

}  // namespace ginex
