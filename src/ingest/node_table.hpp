#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "import.hpp"
#include "nodes.hpp"
#include "profile.hpp"

namespace ginex {

/// A table with a row for each node, matched by an id or by position.
class NodeTable {
 public:
  /// Rows that match no node are `kNoNode`. The batch has the columns asked for, then the id's.
  using Visitor = std::function<void(const TableBatch&, std::span<const Row> rows)>;

  /// Makes one pass over the table.
  NodeTable(TablePtr table, std::optional<std::size_t> id_column);

  const Table& table() const { return *table_; }
  const TableInfo& info() const { return table_->info(); }
  const TableProfile& profile() const { return profile_; }
  std::optional<std::size_t> id_column() const { return id_column_; }

  /// How many nodes it describes, if nothing else says.
  std::uint64_t own_rows() const;

  /// Takes a column for ids, labels or splits, so that it is no feature.
  void reserve(std::size_t column) { reserved_.at(column) = true; }
  bool is_reserved(std::size_t column) const { return reserved_.at(column); }

  /// Settles how its rows match the nodes, which must outlive it. `chosen` are the columns that the
  /// user has picked, and which are therefore no ids.
  void match(Import& import, const Nodes& nodes, std::span<const std::size_t> chosen);

  /// After `match`: whether `scan` gives ascending rows.
  bool is_in_order() const { return in_order_; }

  /// After `match`. A repeated id is an InputError, and so is an unknown one unless the options
  /// allow it. Returns how many were unknown.
  std::uint64_t scan(std::vector<std::size_t> columns, const Visitor& visit) const;

  /// The decimal mark of these columns, as the user gave it or the table shows it.
  char decimal_mark(Import& import, std::span<const std::size_t> columns) const;

 private:
  void match_row_count(Import& import);
  void refuse_unmatched_ids(Import& import, std::span<const std::size_t> chosen);

  TablePtr table_;
  std::optional<std::size_t> id_column_;
  TableProfile profile_;
  std::vector<bool> reserved_;
  const Nodes* nodes_ = nullptr;
  bool in_order_ = true;
  bool keeps_blank_rows_ = false;
  bool allows_unknown_ = false;
};

[[noreturn]] void throw_repeated_id(const TableBatch& batch, std::size_t column, std::size_t row);

}  // namespace ginex
