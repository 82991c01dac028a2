#include <algorithm>
#include <cmath>
#include <set>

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

/// One node in this many must have several rows before they count as its several labels.
constexpr std::uint64_t kRarestRepeats = 10;

/// What a pass over labels that are numbers has shown.
struct LabelValues {
  bool has_fractions = false;
  bool is_binary = true;
  bool has_several_ones = false;  ///< In one row.
  FaultCount all_zeros;
};

class LabelPlanner {
 public:
  LabelPlanner(Import& import, const LabelSource& source)
      : import_(&import),
        options_(&import.options),
        source_(&source),
        table_(source.table),
        first_(import.like && import.like->labels ? &*import.like->labels : nullptr),
        task_(options_->task ? options_->task : source.task),
        plan_{.columns = table_->roles().with(Role::label),
              .no_label = stated_no_label(*options_)} {
    if (first_ != nullptr) task_ = first_->task;
    if (options_->log_labels && !task_) task_ = TaskKind::regression;
  }

  LabelPlan plan() && {
    const PreprocessOptions& options = *options_;
    const bool is_stated = task_.has_value();
    settle_form();
    if (first_ != nullptr) {
      follow(*first_);
      return std::move(plan_);
    }
    LabelInfo& info = plan_.info;
    info.task = task_ ? *task_ : task_from_values();
    info.logarithm = options.log_labels;
    if (plan_.form == LabelForm::sets) {
      info.names = names_in_sets(*import_, *source_, plan_);
    } else if (info.task == TaskKind::classification && plan_.inputs == 1) {
      find_classes(is_stated);
    } else {
      name_by_columns();
    }
    if (info.task != TaskKind::classification)
      info.width = static_cast<std::uint32_t>(info.names.size());
    if (!is_stated)
      import_->note("the task is {}, judging by the labels; see --task", name_of(info.task));
    if (info.logarithm && info.task != TaskKind::regression) {
      throw UsageError(
          "--label-transform is for regression, but the task is {}. Leave it out, or pass --task "
          "regression.",
          name_of(info.task));
    }
    if (!options.positive_class.empty() &&
        (info.task != TaskKind::classification || info.names.size() != 2)) {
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

  bool are_columns_named() const {
    return table_->roles().first(Role::label).value().evidence != Evidence::position;
  }

  /// Whether a cell lists the labels that its node has, as against a value for each label.
  bool lists_names() const {
    const ColumnProfile& cells = profile(0);
    const bool is_multilabel = task_ == TaskKind::multilabel;
    if (task_ && !is_multilabel) return false;
    if (cells.texts.count > 0) return is_multilabel || cells.bracketed == cells.texts.count;
    if (!cells.lists.all_indices || cells.lists.sparse) return false;
    if (cells.vectors == 0 && (!is_multilabel || cells.lists.longest < 2)) return false;
    return cells.lists.shortest != cells.lists.longest ||
           (is_multilabel &&
            (cells.lists.largest > 1 || (first_ != nullptr && import_->like->has_label_sets)));
  }

  /// Whether a table of ids and labels alone has a row for each label of a node.
  bool has_row_for_each_label() const {
    if (task_ && task_ != TaskKind::multilabel) return false;
    if (first_ != nullptr && first_->width > 1 && import_->like->has_label_sets) return true;
    const bool is_pairs = table_->id_column() && table_->roles().claims().size() == 2;
    if (!is_pairs || table_->is_in_order()) return false;

    // The label of each node's first row, as a hash. Repeats of the same row are no second label.
    const Row count = table_->node_count();
    (void)import_->budget.without({{"finding repeated labels", count * sizeof(std::uint32_t)}});
    Buffer<std::uint32_t> firsts(count);
    std::uint64_t nodes = 0;
    FaultCount further;
    const auto compare = [&](const TableBatch& batch, std::span<const Row> rows) {
      std::string spare;
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (rows[row] == kNoNode) continue;
        const std::string_view name = value_name(batch.columns.front(), row, spare);
        const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(name) | 1U);
        const std::uint32_t before = std::exchange(firsts[rows[row]], hash);
        nodes += before == 0 ? 1 : 0;
        if (before != 0 && before != hash) further.add(batch, batch.columns.back(), row);
      }
    };
    table_->scan(plan_.columns, compare, NodeTable::Repeats::allowed);
    if (further.count == 0 || (profile(0).texts.count == 0 && !profile(0).lists.all_indices))
      return false;
    if (task_ || further.count * kRarestRepeats >= nodes) return true;
    throw InputError(
        "{} is repeated with another label, as only {} row(s) are. Keep one row for each node, or "
        "pass --task multilabel.",
        further.first, format_count(further.count));
  }

  void settle_form() {
    const ColumnProfile& cells = profile(0);
    const bool is_single = plan_.columns.size() == 1;
    plan_.has_lists = is_single && lists_names();
    const bool is_list = is_single && cells.vectors > 0 && cells.texts.count == 0;
    if (is_single && !is_list) {
      has_words_ = settle_words(*import_, *table_, plan_.columns.front(), plan_.no_label);
    }
    if (plan_.has_lists || (is_single && !is_list && has_row_for_each_label())) {
      plan_.form = LabelForm::sets;
      task_ = TaskKind::multilabel;
      import_->recipe.has_label_sets = true;
      return;
    }
    plan_.form = is_list ? LabelForm::list : LabelForm::cells;
    plan_.inputs = is_list ? cells.lists.longest : plan_.columns.size();
    if (plan_.inputs == 0 || plan_.inputs > kMostClasses) {
      throw InputError(
          "{} has {} labels for a node, but the limit is 1 to {}. Check --label-column.", place(),
          plan_.inputs, format_count(kMostClasses));
    }
    plan_.decimal_mark = table_->decimal_mark(*import_, plan_.columns);
  }

  void follow(const LabelInfo& first) {
    plan_.info = first;
    if (plan_.form == LabelForm::sets) return;
    const bool is_one_hot =
        first.task == TaskKind::classification && plan_.inputs == first.names.size();
    if (first.width != plan_.inputs && !is_one_hot) {
      throw InputError(
          "{} has {} label(s) for a node, but the graph of --like had {}. Check --label-column.",
          place(), plan_.inputs, first.width);
    }
    if (!table_->info().has_header || plan_.columns.size() == 1) return;
    for (std::size_t index = 0; index < plan_.inputs; ++index) {
      plan_.columns[index] = table_->table().require(first.names.at(index), "--like");
    }
  }

  LabelValues read_values() const {
    LabelValues seen;
    std::vector<double> values(plan_.inputs);
    table_->scan(plan_.columns, [&](const TableBatch& batch, std::span<const Row> /*nodes*/) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        read_label_row(batch, row, plan_, values);
        for (const double value : values) {
          seen.has_fractions = seen.has_fractions || value > std::floor(value) || std::isinf(value);
          seen.is_binary = seen.is_binary && !(value > 1);
        }
        seen.has_several_ones = seen.has_several_ones || std::ranges::count(values, 1) > 1;
        if (std::ranges::count(values, 0) == std::ssize(values)) {
          seen.all_zeros.add(batch, batch.columns.front(), row);
        }
      }
    });
    return seen;
  }

  TaskKind task_from_values() const {
    if (has_words_) return TaskKind::classification;
    for (std::size_t index = 0; plan_.columns.size() > 1 && index < plan_.columns.size(); ++index) {
      if (profile(index).texts.count > 0 && plan_.no_label.names.empty())
        throw_unclear_labels(*table_);
    }
    const LabelValues values = read_values();
    if (plan_.inputs == 1)
      return values.has_fractions ? TaskKind::regression : TaskKind::classification;
    if (values.is_binary && !values.has_fractions) {
      if (values.has_several_ones) return TaskKind::multilabel;
      if (values.all_zeros.count == 0) return TaskKind::classification;
      throw InputError(
          "{} starts a row of zeros, as do {} in all, and no node has two labels. Pass --task "
          "classification if they are one-hot classes and such nodes are unlabelled, or else "
          "--task multilabel.",
          values.all_zeros.first, format_count(values.all_zeros.count));
    }
    if (plan_.form == LabelForm::cells && !are_columns_named() && !table_->info().is_array) {
      throw_unclear_labels(*table_);
    }
    if (values.has_fractions) return TaskKind::regression;
    throw InputError(
        "{}: each node has {} whole numbers, not all 0 or 1. Pass {} or --task regression.",
        place(), plan_.inputs,
        plan_.form == LabelForm::list ? "--task multilabel if they are indices,"
                                      : "--label-column");
  }

  void name_by_columns() {
    std::vector<std::string>& names = plan_.info.names;
    for (std::size_t index = 0; index < plan_.inputs; ++index) {
      names.push_back(plan_.form == LabelForm::list ? std::to_string(index) : column(index).name);
    }
    if (plan_.info.task != TaskKind::classification) return;
    for (std::size_t index = 0; index < plan_.columns.size(); ++index) {
      if (profile(index).texts.count > 0) throw_unclear_labels(*table_);
    }
    import_->note("{}: the labels are one-hot", place());
    if (names.size() == 2 && !options_->positive_class.empty()) choose_positive(1);
  }

  void find_classes(bool is_stated) {
    DistinctNames seen(import_->budget, place(), "classes");
    table_->scan(plan_.columns, [&](const TableBatch& batch, std::span<const Row> nodes) {
      std::string spare;
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (nodes[row] >= source_->rows) continue;
        const std::string_view name = value_name(batch.columns.front(), row, spare);
        if (!plan_.no_label.has(name)) seen.add(name, batch, row);
      }
    });
    std::vector<std::string>& names = plan_.info.names = seen.sorted(*import_);
    if (names == std::vector<std::string>{"-1", "1"}) {
      import_->note("the labels are -1 and +1 alone, so they are two classes");
    } else if (plan_.no_label.negatives) {
      std::erase_if(names, is_negative);
    }
    if (keeps_earlier_classes()) return;
    if (names.size() < 2) {
      throw InputError(
          "{} has {}, but classification needs two or more. Empty, NaN and negative labels count "
          "as none; see --unlabelled.",
          place(), names.empty() ? "no class" : "one class, " + shown(names.front()));
    }
    if (!is_stated) refuse_amounts(names);
    if (names.size() == 2)
      choose_positive(seen.count_of(names[0]) < seen.count_of(names[1]) ? 0 : 1);
    if (column(0).booleans) names = {"False", "True"};
  }

  /// A model of a dataset's earlier labels still fits new ones that lack a class, or in which
  /// another class is the rarer.
  bool keeps_earlier_classes() {
    const LabelInfo* earlier = import_->replaced_labels;
    LabelInfo& info = plan_.info;
    // Numbers say too little of what they stand for: 0 and 1 may be a new task beside 0 to 9.
    if (earlier == nullptr || earlier->task != TaskKind::classification || info.names.size() < 2 ||
        !has_words_ || !options_->positive_class.empty())
      return false;
    const std::set<std::string_view> known(earlier->names.begin(), earlier->names.end());
    if (!std::ranges::all_of(info.names, [&](const auto& name) { return known.contains(name); }))
      return false;
    if (info.names.size() < earlier->names.size()) {
      import_->note("the labels have {} of the dataset's {} classes, which all stay",
                    info.names.size(), earlier->names.size());
    }
    info.names = earlier->names;
    info.positive_class = earlier->positive_class;
    return true;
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
    std::string wanted = value_name(given.empty() ? "1" : given);
    if (names.back() == "True" && wanted == "1") wanted = "True";
    if (plan_.inputs == 1 && column(0).booleans && parse_boolean(wanted).has_value())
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
  const PreprocessOptions* options_;
  const LabelSource* source_;
  const NodeTable* table_;
  const LabelInfo* first_;  ///< Of the graph of `--like`, or null.
  std::optional<TaskKind> task_;
  bool has_words_ = false;
  LabelPlan plan_;
};

}  // namespace

LabelPlan plan_labels(Import& import, const LabelSource& source) {
  return LabelPlanner(import, source).plan();
}

}  // namespace ginex
