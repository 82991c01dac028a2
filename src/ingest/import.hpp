#pragma once

#include <fmt/format.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/raw_table.hpp"
#include "ginex/dataset/dataset_writer.hpp"
#include "ginex/ingest/preprocess.hpp"
#include "recipe.hpp"
#include "roles/column_roles.hpp"

namespace ginex {

/// What all the parts of one import share. Only the thread that started it changes it.
struct ImportLedger {
  DatasetWriter& dataset;
  WorkerPool& pool;
  MemoryBudget budget;  ///< What is not yet set aside.
  std::filesystem::path scratch;

  ImportReport report;
  std::vector<TablePtr> tables;          ///< Those adopted so far.
  std::set<std::string> unread_members;  ///< Of the folders and archives opened so far.
  bool has_delimited_text = false;       ///< Among the files opened so far.
  std::string
      drawn_split;  ///< See `describe_draw`. Empty unless some examples were held out at random.
  struct PassedTimes {
    std::string place;
    std::string flag;  ///< That would take the column.
    bool is_named_so;  ///< As "date" is, and "born" is not.
  };
  std::vector<PassedTimes> passed_times;  ///< The columns of times that were passed over.
};

/// The import of one node type or one relation, or of all of a graph without types.
struct Import {
  /// `typed` are the options as the user gave them.
  Import(ImportLedger& shared, const PreprocessOptions& typed, std::optional<Recipe> first);

  PreprocessOptions options;                 ///< With those that `--like` repeats.
  std::map<std::string, std::string> given;  ///< The recipe's flags that the user has typed.
  bool has_typed_splits;                     ///< In any of the ways to give them.
  std::optional<Recipe> like;

  ImportLedger& ledger;
  DatasetWriter& dataset;
  WorkerPool& pool;
  MemoryBudget& budget;
  ImportReport& report;
  TableHints hints;  ///< Those that hold for every table.
  bool scratch_takes_memory;

  std::size_t type = 0;                        ///< Of its nodes.
  bool has_labels = true;                      ///< Its nodes may have labels and splits.
  const LabelInfo* replaced_labels = nullptr;  ///< Of a dataset that is the SOURCE.
  Recipe recipe;                               ///< Of this import, so far.

  /// For temporary files that the memory budget does not count.
  std::filesystem::path disk_scratch() const {
    return scratch_takes_memory ? dataset.artifact().staging_folder() : hints.scratch;
  }

  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... arguments) {
    report.notes.push_back(fmt::format(format, std::forward<Args>(arguments)...));
  }

  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... arguments) {
    report.warnings.push_back(fmt::format(format, std::forward<Args>(arguments)...));
  }

  /// Whether a flag was repeated by `--like` rather than typed. It is then no error if this graph
  /// lacks the column that it names.
  bool may_lack(const std::string& flag) const { return like && !given.contains(flag); }

  /// For an option that is set. One that was not typed comes from an earlier import.
  Evidence evidence_of(const std::string& flag) const {
    return given.contains(flag) ? Evidence::flag : Evidence::recipe;
  }

  /// Reports what the table's reader decided, and sets its memory aside. Call it before a scan.
  TablePtr adopt(TablePtr table);

  /// Puts the roles of a table's columns into the report and the recipe. `type_of` says what a
  /// column holds, where the file has no types.
  void account(const RawTable& table, const ColumnRoles& roles,
               const std::function<std::string(std::size_t)>& type_of);

  /// Reports the lines and members that were passed over. Call it after the last scan.
  void account_for_the_rest();

  /// Completes `recipe`, and returns it.
  Recipe finish_recipe();
};

/// The items of a comma-separated list.
std::vector<std::string> list_items(std::string_view list);

/// The columns that a flag lists. A name that has a comma in it may stand alone.
std::vector<std::size_t> listed_columns(const RawTable& table, std::string_view list,
                                        std::string_view flag);

}  // namespace ginex
