#include <algorithm>
#include <cmath>

#include "distinct_names.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "labels.hpp"

namespace ginex {
namespace {

/// More distinct integers than this, with gaps between them, may well be amounts.
constexpr std::size_t kPlausibleClasses = 100;
constexpr double kLeastShareOfRange = 0.9;

bool is_negative(std::string_view name) { return parse_number(name, '.').value_or(0) < 0; }

class LabelPlanner {
 public:
  LabelPlanner(Import& import, const LabelSource& source)
      : import_(&import), source_(&source), table_(source.table) {
    plan_.columns = source.columns.empty() ? unreserved_columns() : source.columns;
    const ColumnProfile& first = profile(0);
    plan_.from_vectors = plan_.columns.size() == 1 && first.vectors > 0 && first.texts.count == 0;
    const std::size_t width = plan_.from_vectors ? first.lists.longest : plan_.columns.size();
    if (width == 0 || width > kMostClasses) {
      throw InputError(
          "{} has {} labels for a node, but the limit is 1 to {}. Check --label-column.", place(),
          width, format_count(kMostClasses));
    }
    plan_.info.width = static_cast<std::uint32_t>(width);
  }

  LabelPlan plan() && {
    plan_.decimal_mark = table_->decimal_mark(*import_, plan_.columns);
    const PreprocessOptions& options = import_->options;
    if (import_->like && import_->like->labels) {
      follow(*import_->like->labels);
      return std::move(plan_);
    }
    std::optional<Task> task = options.task ? options.task : source_->task;
    if (options.log_labels && !task) task = Task::regression;
    LabelInfo& info = plan_.info;
    info.task = task ? *task : task_from_values();
    info.logarithm = options.log_labels;
    if (info.task == Task::classification) {
      find_classes(task.has_value());
    } else {
      for (std::size_t index = 0; index < info.width; ++index) {
        info.names.push_back(plan_.from_vectors ? std::to_string(index) : column(index).name);
      }
    }
    if (!task)
      import_->note("the task is {}, judging by the labels; see --task", name_of(info.task));
    if (info.logarithm && info.task != Task::regression) {
      throw UsageError(
          "--label-transform is for regression, but the task is {}. Leave it out, or pass --task "
          "regression.",
          name_of(info.task));
    }
    if (!options.positive_class.empty() &&
        (info.task != Task::classification || info.names.size() != 2)) {
      throw UsageError("--positive-class is for two classes, which {} does not hold. Leave it out.",
                       place());
    }
    return std::move(plan_);
  }

 private:
  const Column& column(std::size_t index) const {
    return table_->info().columns[plan_.columns[index]];
  }

  const ColumnProfile& profile(std::size_t index) const {
    return table_->profile().columns[plan_.columns[index]];
  }

  std::string place() const {
    if (table_->info().columns.size() == 1 || plan_.columns.size() > 1) return table_->info().name;
    return fmt::format("{}: column {}", table_->info().name, shown(column(0).name));
  }

  [[noreturn]] void throw_unclear_column() const {
    throw InputError(
        "{}: it is not clear which column holds the labels. Pass --label-column; the columns are "
        "{}.",
        table_->info().name, table_->table().column_names());
  }

  std::vector<std::size_t> unreserved_columns() const {
    const std::optional<std::size_t> named = table_->table().find_named(names_label);
    if (named && !table_->is_reserved(*named)) return {*named};
    std::vector<std::size_t> columns;
    for (std::size_t index = 0; index < table_->info().columns.size(); ++index) {
      if (!table_->is_reserved(index) && !table_->info().columns[index].seems_empty) {
        columns.push_back(index);
      }
    }
    if (columns.empty()) throw_unclear_column();
    return columns;
  }

  void follow(const LabelInfo& first) {
    if (first.width != plan_.info.width) {
      throw InputError(
          "{} has {} label(s) for a node, but the graph of --like had {}. Check --label-column.",
          place(), plan_.info.width, first.width);
    }
    plan_.info = first;
    if (first.task == Task::classification || !table_->info().has_header || first.width == 1 ||
        plan_.from_vectors)
      return;
    for (std::size_t index = 0; index < first.width; ++index) {
      plan_.columns[index] = table_->table().require(first.names.at(index), "--like");
    }
  }

  Task task_from_values() const {
    const bool is_single = plan_.info.width == 1;
    for (std::size_t index = 0; index < plan_.columns.size(); ++index) {
      if (profile(index).texts.count == 0) continue;
      if (!is_single) throw_unclear_column();
      if (profile(index).kind() == ColumnKind::text) return Task::classification;
      throw InputError(
          "{} is text among labels that are numbers. Mend it, leave it empty for no label, or pass "
          "--task classification to make it a class.",
          profile(index).texts.first);
    }
    bool has_fractions = false;
    bool is_binary = true;
    std::vector<double> values(plan_.info.width);
    table_->scan(plan_.columns, [&](const TableBatch& batch, std::span<const Row> /*nodes*/) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        read_label_row(batch, row, plan_, values);
        for (const double value : values) {
          has_fractions = has_fractions || value > std::floor(value) || std::isinf(value);
          is_binary = is_binary && !(value > 1);
        }
      }
    });
    if (is_single) return has_fractions ? Task::regression : Task::classification;
    if (is_binary && !has_fractions) return Task::multilabel;
    if (source_->columns.empty() && !table_->info().is_array) throw_unclear_column();
    if (has_fractions) return Task::regression;
    throw InputError(
        "{}: each node has {} whole numbers, not all 0 or 1. Pass --label-column or --task "
        "regression.",
        place(), plan_.info.width);
  }

  void find_classes(bool is_stated) {
    if (plan_.info.width != 1) throw_unclear_column();
    DistinctNames seen(import_->budget, place(), "classes");
    table_->scan(plan_.columns, [&](const TableBatch& batch, std::span<const Row> nodes) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (nodes[row] < source_->rows) seen.add(batch, 0, row);
      }
    });
    std::vector<std::string>& names = plan_.info.names = seen.sorted(*import_);
    if (profile(0).texts.count == 0) std::erase_if(names, spells_missing_number);
    if (names == std::vector<std::string>{"-1", "1"}) {
      import_->note("the labels are -1 and +1 alone, so they are two classes");
    } else {
      std::erase_if(names, is_negative);
    }
    if (names.size() < 2) {
      throw InputError(
          "{} has {}, but classification needs two or more. Empty, NaN and negative labels count "
          "as none.",
          place(), names.empty() ? "no class" : "one class, " + shown(names.front()));
    }
    if (!is_stated) refuse_amounts(names);
    if (names.size() == 2)
      choose_positive(seen.count_of(names[0]) < seen.count_of(names[1]) ? 0 : 1);
    if (column(0).booleans) names = {"False", "True"};
  }

  void refuse_amounts(const std::vector<std::string>& names) const {
    const std::optional<double> least = parse_number(names.front(), '.');
    const std::optional<double> most = parse_number(names.back(), '.');
    if (names.size() <= kPlausibleClasses || !least || !most ||
        static_cast<double>(names.size()) >= kLeastShareOfRange * (*most - *least + 1)) {
      return;
    }
    throw InputError(
        "{} has {} different integers from {} to {}, which may be classes or amounts. Pass --task "
        "classification or --task regression.",
        place(), format_count(names.size()), names.front(), names.back());
  }

  void choose_positive(std::uint32_t rarer) {
    const std::vector<std::string>& names = plan_.info.names;
    const std::string& given = import_->options.positive_class;
    Cells cell{};
    cell.texts = {given.empty() ? "1" : std::string_view(given)};
    std::string spare;
    std::string_view wanted = value_name(cell, 0, spare);
    if (names.back() == "True" && wanted == "1") wanted = "True";
    if (column(0).booleans && parse_boolean(wanted).has_value())
      wanted = wanted == "True" ? "1" : "0";
    const auto found = std::ranges::find(names, wanted);
    if (found == names.end() && !given.empty()) {
      throw InputError(
          "{} has no class {}, which --positive-class names. Its classes are {} and {}.", place(),
          shown(given), shown(names[0]), shown(names[1]));
    }
    plan_.info.positive_class =
        found == names.end() ? rarer : static_cast<std::uint32_t>(found - names.begin());
    if (found == names.end()) {
      import_->note("the positive class is the rarer, {}; see --positive-class",
                    shown(names[rarer]));
    }
  }

  Import* import_;
  const LabelSource* source_;
  const NodeTable* table_;
  LabelPlan plan_;
};

}  // namespace

LabelPlan plan_labels(Import& import, const LabelSource& source) {
  return LabelPlanner(import, source).plan();
}

}  // namespace ginex
