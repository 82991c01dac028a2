#pragma once

#include <cstdint>
#include <forward_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ginex {

/// Several numbers in one cell.
struct VectorCell {
  bool missing = false;
  bool reals = false;  ///< The file types them as such, so they are no indices.
  std::vector<double> values;
  std::optional<std::uint64_t> sparse_size;  ///< If set, `positions` says where each value stands.
  std::vector<std::int64_t> positions;
};

/// Some consecutive cells of one column, in whichever form their file has them. Where a call takes
/// `spare`, its result may point into that.
struct Cells {
  enum class Form { text, integers, reals, vectors };

  Form form = Form::text;
  std::vector<std::string_view> texts;  ///< Trimmed. Empty for null.
  std::vector<std::int64_t> integers;
  std::vector<double> reals;  ///< NaN for null.
  double exact_below = 0;     ///< From where the reals' own type skips integers.
  std::vector<VectorCell> vectors;

  /// Empties it, for cells of this form.
  void reset(Form new_form);

  /// Adds a text that nobody else keeps.
  void add_text(std::string text) { texts.emplace_back(owned_.emplace_front(std::move(text))); }

  /// For integers that were unsigned: turns them into text if one has wrapped around.
  void spell_if_wrapped();

  std::string_view text(std::size_t row, std::string& spare) const;

  /// NaN if it is missing, 0 or 1 for a boolean, and empty if it is no number.
  std::optional<double> number(std::size_t row, char decimal_mark) const;

  /// Null if it is no list of numbers.
  const VectorCell* vector(std::size_t row, VectorCell& spare) const;

  /// In canonical form. Empty if it is missing, or has lost digits to a float.
  std::string_view id(std::size_t row, std::string& spare) const;

  /// The id, if it is an integer.
  std::optional<std::int64_t> integer_id(std::size_t row) const {
    return form == Form::integers ? integers[row] : parsed_integer_id(row);
  }

 private:
  std::optional<std::int64_t> parsed_integer_id(std::size_t row) const;

  std::forward_list<std::string> owned_;
};

}  // namespace ginex
