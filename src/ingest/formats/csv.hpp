#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ginex {

/// The records at the front of a delimited text, cut into cells and unquoted. The build chooses who
/// defines it.
class CsvRecords {
 public:
  struct Options {
    std::string file;  ///< For messages.
    char delimiter = ',';
    int columns = -1;  ///< By default, as many as the first record has.
    int most_records = 1;
    bool skip_empty_lines = false;
    /// Told of each record with another number of cells, which is then left out.
    std::function<void(std::size_t records_before, int cells, std::string_view text)> misfit;
  };

  /// A record that no line break ends is left for later.
  CsvRecords(std::string_view text, const Options& options);
  ~CsvRecords();
  CsvRecords(const CsvRecords&) = delete;
  CsvRecords& operator=(const CsvRecords&) = delete;

  /// The bytes of the text that were taken.
  std::size_t consumed() const { return consumed_; }
  std::size_t records() const { return records_; }
  std::size_t columns() const { return columns_; }

  /// Appends a column's cells, untrimmed. They live as long as this does.
  void column(std::size_t index, std::vector<std::string_view>& cells) const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::size_t consumed_ = 0;
  std::size_t records_ = 0;
  std::size_t columns_ = 0;
};

}  // namespace ginex
