#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <vector>

#include "formats/table.hpp"
#include "ginex/dataset/dataset_writer.hpp"
#include "ginex/ingest/preprocess.hpp"
#include "recipe.hpp"

namespace ginex {

/// What the stages of one import share. Only the thread that started it changes it.
struct Import {
  PreprocessOptions options;
  std::map<std::string, std::string> given;  ///< The recipe's flags that the user has typed.
  std::optional<Recipe> like;
  DatasetWriter& dataset;
  WorkerPool& pool;
  MemoryBudget budget;  ///< What is not yet set aside.
  TableHints hints;     ///< Those that hold for every table.
  ImportReport report;
  bool has_delimited_text = false;  ///< Among the files opened so far.

  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... arguments) {
    report.notes.push_back(fmt::format(format, std::forward<Args>(arguments)...));
  }

  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... arguments) {
    report.warnings.push_back(fmt::format(format, std::forward<Args>(arguments)...));
  }

  /// Whether a column's flag comes from `--like` alone, so that this graph need not have it.
  bool may_lack(const std::string& flag) const { return like && !given.contains(flag); }

  void skip_column(const Table& table, std::size_t column, std::string reason);

  /// Reports what the table's reader decided, and sets its memory aside.
  void adopt(const Table& table);
};

/// The items of a comma-separated list.
std::vector<std::string> list_items(std::string_view list);

/// The columns that a flag lists. A name that has a comma in it may stand alone.
std::vector<std::size_t> listed_columns(const Table& table, std::string_view list,
                                        std::string_view flag);

}  // namespace ginex
