#include <algorithm>
#include <cmath>

#include "distinct_names.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "labels.hpp"
#include "row_sink.hpp"

namespace ginex {
namespace {

constexpr std::size_t kLabelChunkValues = 64 * kKiB;

/// Turns a row's cells into its stored labels.
class LabelEncoder {
 public:
  LabelEncoder(const MemoryBudget& budget, const LabelPlan& plan)
      : plan_(&plan), classes_(budget, plan.info.names), numbers_(plan.inputs) {
    are_booleans_ = plan.info.names == std::vector<std::string>{"False", "True"};
  }

  /// False, with `stored` as it was, if the row has no label.
  bool encode(const TableBatch& batch, std::size_t row, std::span<float> stored) {
    const bool has_classes = plan_->info.task == TaskKind::classification;
    if (has_classes && plan_->inputs == 1) return encode_class(batch, row, stored.front());
    read_label_row(batch, row, *plan_, numbers_);
    const bool is_binary = plan_->info.task != TaskKind::regression;
    const auto is_missing = [&](double value) {
      return std::isnan(value) || (is_binary && value < 0);
    };
    if (std::ranges::any_of(numbers_, is_missing)) {
      if (!std::ranges::all_of(numbers_, is_missing))
        partial_.add(batch, batch.columns.front(), row);
      return false;
    }
    if (has_classes) return encode_one_hot(batch, row, stored.front());
    for (std::size_t index = 0; index < stored.size(); ++index) {
      const double value = numbers_[index];
      stored[index] = static_cast<float>(plan_->info.logarithm ? std::log(value) : value);
      if (is_binary && value != 0 && value != 1) {
        throw InputError("{}: the label {} is neither 0 nor 1. Mend it, or pass another --task.",
                         batch.place(row), value);
      }
      if (!std::isfinite(stored[index])) {
        throw InputError(
            "{}: the label {} {}.", batch.place(row), value,
            plan_->info.logarithm && value <= 0
                ? "has no logarithm. Shift the labels above 0, or leave out --label-transform"
                : "is too large. Mend it, or leave it empty");
      }
    }
    return true;
  }

  void report(Import& import) const {
    if (unseen_.count > 0) {
      import.warn("{} is no class of the first graph. {} node(s) like this are unlabelled.",
                  unseen_.first, format_count(unseen_.count));
    }
    if (partial_.count > 0) {
      import.warn("{} starts a row that lacks some labels. {} node(s) like this are unlabelled.",
                  partial_.first, format_count(partial_.count));
    }
    for (const auto& [name, count] : marked_) {
      import.note("{} node(s) with the label {} are unlabelled; see --unlabelled",
                  format_count(count), shown(name));
    }
    if (negative_ > 0)
      import.note("{} node(s) with a negative label are unlabelled", format_count(negative_));
  }

 private:
  bool encode_one_hot(const TableBatch& batch, std::size_t row, float& stored) const {
    const auto ones = std::ranges::count(numbers_, 1);
    if (ones > 1 || ones + std::ranges::count(numbers_, 0) != std::ssize(numbers_)) {
      throw InputError(
          "{}: its labels are not one-hot, so they name no class. Check --task and --label-column.",
          batch.place(row));
    }
    if (ones == 1) stored = static_cast<float>(std::ranges::find(numbers_, 1) - numbers_.begin());
    return ones == 1;
  }

  bool encode_class(const TableBatch& batch, std::size_t row, float& stored) {
    std::string_view name = value_name(batch.columns.front(), row, spare_);
    if (plan_->no_label.has(name)) {
      if (!name.empty()) ++marked_[std::string(name)];
      return false;
    }
    if (are_booleans_ && (name == "0" || name == "1")) name = name == "0" ? "False" : "True";
    const Row index = classes_.find(name);
    if (index != kNoNode) {
      stored = static_cast<float>(index);
    } else if (parse_number(name, '.').value_or(0) < 0) {
      ++negative_;
    } else {
      unseen_.add(batch, batch.columns.front(), row);
    }
    return index != kNoNode;
  }

  const LabelPlan* plan_;
  NameIndex classes_;
  bool are_booleans_ = false;
  std::vector<double> numbers_;
  std::string spare_;
  FaultCount unseen_;
  FaultCount partial_;
  std::map<std::string, std::uint64_t> marked_;
  std::uint64_t negative_ = 0;
};

std::unique_ptr<RowSink> open_sink(const Import& import, ArrayWriter& writer, Row nodes,
                                   std::uint32_t width, bool in_order) {
  const std::vector<float> unlabelled(width, NAN);
  const auto blank = std::as_bytes(std::span(unlabelled));
  if (!in_order) {
    (void)import.budget.without(
        {{"ordering the labels",
          RowSink::least_memory(nodes, blank.size(), import.scratch_takes_memory)}});
  }
  return RowSink::open({.rows = nodes,
                        .blank = {blank.begin(), blank.end()},
                        .in_order = in_order,
                        .memory = import.budget.free(),
                        .scratch = import.hints.scratch,
                        .output = [&](auto rows) { writer.append(view_as<const float>(rows)); }});
}

}  // namespace

void read_label_row(const TableBatch& batch, std::size_t row, const LabelPlan& plan,
                    std::span<double> values) {
  const auto refuse = [&](const Cells& cells, const std::string& expected) {
    std::string spare;
    throw InputError("{}: the label {} is not {}. Mend it, or check --task and --label-column.",
                     batch.place(row), shown(cells.text(row, spare)), expected);
  };
  const auto as_label = [&](double value) {
    return !std::isnan(value) && plan.no_label.numbers.contains(value) ? NAN : value;
  };
  if (plan.form == LabelForm::list) {
    VectorCell spare;
    const VectorCell* list = batch.columns.front().vector(row, spare);
    std::ranges::fill(values, NAN);
    if (list != nullptr && list->missing) return;
    if (list != nullptr && !list->sparse_size && list->values.size() == values.size()) {
      std::ranges::transform(list->values, values.begin(), as_label);
      return;
    }
    refuse(batch.columns.front(), fmt::format("a list of {} numbers", values.size()));
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::optional<double> value = batch.columns[index].number(row, plan.decimal_mark);
    std::string spare;
    if (!value && !plan.no_label.has(value_name(batch.columns[index], row, spare))) {
      refuse(batch.columns[index], "a number");
    }
    values[index] = as_label(value.value_or(NAN));
  }
}

StoredLabels write_labels(Import& import, const LabelSource& source, const LabelPlan& plan,
                          Row nodes) {
  if (plan.form == LabelForm::sets) return write_label_sets(import, source, plan, nodes);
  const std::size_t width = plan.info.width;
  const std::size_t chunk_rows = divide_up(kLabelChunkValues, width);
  ArrayWriter writer = start_labels(import, plan.info);
  const auto sink = open_sink(import, writer, nodes, plan.info.width, source.table->is_in_order());
  LabelEncoder encoder(import.budget, plan);
  RowSet labelled(nodes);
  std::vector<float> values;
  const auto store = [&](const TableBatch& batch, std::span<const Row> rows) {
    for (std::size_t first = 0; first < batch.rows; first += chunk_rows) {
      const std::size_t count = std::min(chunk_rows, batch.rows - first);
      values.assign(count * width, NAN);
      for (std::size_t index = 0; index < count; ++index) {
        const Row node = rows[first + index];
        if (node < source.rows &&
            encoder.encode(batch, first + index, {&values[index * width], width})) {
          labelled.insert(node);
        }
      }
      sink->put(rows.subspan(first, count), std::as_bytes(std::span(values)));
    }
  };
  source.table->scan(plan.columns, store);
  if (!import.like && labelled.count() == 0) {
    throw InputError("{}: no node has a label. Check --label-column.", source.table->info().name);
  }
  sink->finish();
  encoder.report(import);
  return finish_labels(plan.info, std::move(labelled), std::move(writer));
}

ArrayWriter start_labels(const Import& import, const LabelInfo& info) {
  return {File::scratch(import.disk_scratch()), npy_type<float>(), {info.width}};
}

StoredLabels finish_labels(const LabelInfo& info, RowSet labelled, ArrayWriter values) {
  values.finish();
  return {.info = info,
          .labelled = std::move(labelled),
          .values = ArrayFile(std::move(values).release())};
}

}  // namespace ginex
