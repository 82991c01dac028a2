#pragma once

#include <string>
#include <vector>

#include "id_table.hpp"
#include "import.hpp"

namespace ginex {

/// The one spelling of a class or a category: "2.0" is "2", and "TRUE" is "True". Empty if the cell
/// is missing. The result may point into `spare`.
std::string_view value_name(const Cells& cells, std::size_t row, std::string& spare);

/// Collects the classes or the categories of a column.
class DistinctNames {
 public:
  /// `place` and `what` are for messages.
  DistinctNames(const MemoryBudget& budget, std::string place, std::string what);

  /// Adds a cell's name, unless the cell is missing.
  void add(const TableBatch& batch, std::size_t column, std::size_t row);

  /// Numbers by value, and then text. Warns of names that differ only in letter case.
  std::vector<std::string> sorted(Import& import) const;

  /// How often each name was added.
  std::uint64_t count_of(std::string_view name) const { return counts_.at(names_.find(name)); }

 private:
  IdTable names_;
  std::vector<std::uint64_t> counts_;
  std::string place_;
  std::string what_;
  std::string spare_;
};

/// Finds a name's position in the list.
IdTable index_of_names(const MemoryBudget& budget, const std::vector<std::string>& names);

}  // namespace ginex
