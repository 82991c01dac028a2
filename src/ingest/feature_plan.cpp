#include <algorithm>
#include <set>

#include "distinct_names.hpp"
#include "features.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"

namespace ginex {
namespace {

bool holds(const std::vector<std::size_t>& columns, std::size_t column) {
  return std::ranges::find(columns, column) != columns.end();
}

bool loses_digits(const ColumnProfile& profile, Encoding encoding) {
  if (encoding == Encoding::number) return profile.large_integers;
  return encoding == Encoding::dense && profile.lists.all_indices &&
         profile.lists.largest > kFloatExactUpTo;
}

class FeaturePlanner {
 public:
  FeaturePlanner(Import& import, const NodeTable& table)
      : import_(&import), options_(&import.options), table_(&table) {}

  FeaturePlan plan() && {
    if (import_->like) {
      follow(*import_->like);
    } else {
      choose();
    }
    settle_width_and_type();
    std::vector<std::size_t> numbers;
    for (std::size_t index = 0; index < plan_.columns.size(); ++index) {
      const std::size_t source = plan_.sources[index];
      const Encoding encoding = plan_.columns[index].encoding;
      if (encoding == Encoding::number) numbers.push_back(source);
      if (!loses_digits(profile(source), encoding)) continue;
      import_->warn(
          "{} has integers above 2^24, which lose digits. If it is an id, pass --ignore-columns.",
          place(source));
    }
    plan_.decimal_mark = table_->decimal_mark(*import_, numbers);
    plan_.missing = options_->missing.value_or(MissingFeatures::error);
    if (plan_.missing == MissingFeatures::mean && plan_.stored.width > 0) {
      const bool has_fills = import_->like && import_->like->fills.size() == plan_.stored.width;
      plan_.means = has_fills ? import_->like->fills : feature_means(*table_, plan_);
    }
    return std::move(plan_);
  }

 private:
  const ColumnProfile& profile(std::size_t column) const {
    return table_->profile().columns[column];
  }
  const std::string& name(std::size_t column) const { return table_->info().columns[column].name; }

  std::string place(std::size_t column) const {
    return fmt::format("{}: column {}", table_->info().name, shown(name(column)));
  }

  void add(std::size_t source, FeatureColumn column) {
    plan_.sources.push_back(source);
    plan_.columns.push_back(std::move(column));
  }

  void skip(std::size_t column, std::string reason) const {
    if (table_->info().columns[column].seems_empty) return;
    import_->skip_column(table_->table(), column, std::move(reason));
  }

  void follow(const Recipe& recipe) {
    std::set<std::size_t> used;
    for (const FeatureColumn& column : recipe.columns) {
      const std::size_t expected = used.empty() ? 0 : plan_.sources.back() + 1;
      const bool is_next =
          expected < table_->info().columns.size() && name(expected) == column.name;
      add(is_next ? expected : table_->table().require(column.name, "--like"), column);
      used.insert(plan_.sources.back());
    }
    refuse_ignoring(recipe, used);
    for (std::size_t column = 0; column < table_->info().columns.size(); ++column) {
      if (used.contains(column) || table_->is_reserved(column)) continue;
      if (table_->info().is_array && !recipe.flags.contains("--feature-columns") &&
          !recipe.flags.contains("--ignore-columns")) {
        throw InputError(
            "{}: it has {} columns, but the graph of --like had {}. Save the same columns.",
            table_->info().name, table_->info().columns.size(), recipe.columns.size());
      }
      skip(column, "not a feature of the first graph");
    }
  }

  void refuse_ignoring(const Recipe& recipe, const std::set<std::size_t>& used) const {
    const auto recorded = recipe.flags.find("--ignore-columns");
    if (recorded != recipe.flags.end() && recorded->second == options_->ignore_columns) return;
    for (const std::size_t column :
         listed_columns(table_->table(), options_->ignore_columns, "--ignore-columns")) {
      if (!used.contains(column)) continue;
      throw UsageError("{} is a feature of the graph of --like. Leave it out of --ignore-columns.",
                       place(column));
    }
  }

  void choose() {
    const Table& table = table_->table();
    const auto chosen = listed_columns(table, options_->feature_columns, "--feature-columns");
    const auto ignored = listed_columns(table, options_->ignore_columns, "--ignore-columns");
    const auto categorical = listed_columns(table, options_->categorical, "--categorical");
    std::vector<std::size_t> order = chosen;
    for (std::size_t column = 0; column < table.info().columns.size(); ++column) {
      if (!holds(chosen, column)) order.push_back(column);
    }
    for (const std::size_t column : order) {
      const bool is_wanted = holds(chosen, column) || holds(categorical, column);
      if (table_->is_reserved(column) && is_wanted) {
        throw UsageError("{} holds the ids, labels or splits, so it cannot be a feature.",
                         place(column));
      }
      if (table_->is_reserved(column)) continue;
      if (holds(ignored, column) || (!chosen.empty() && !is_wanted)) {
        skip(column, holds(ignored, column) ? "ignored" : "not chosen");
      } else if (holds(categorical, column)) {
        add_categories(column);
      } else {
        add_by_content(column, is_wanted);
      }
    }
  }

  void add_by_content(std::size_t column, bool is_wanted) {
    const bool lists_expected = options_->feature_format && options_->decimal_mark != ',';
    const ColumnKind kind = profile(column).kind(lists_expected);
    if (kind == ColumnKind::numbers_with_text || (kind == ColumnKind::text && is_wanted)) {
      throw InputError(
          "{} is not a plain number ({} such cell(s) in column {}). Mend them, or pass the column "
          "to --categorical or --ignore-columns.",
          profile(column).texts.first, format_count(profile(column).texts.count),
          shown(name(column)));
    }
    if (kind == ColumnKind::vectors) {
      add_vectors(column);
    } else if (kind == ColumnKind::numbers || is_wanted) {
      add(column, {.name = name(column)});
    } else {
      skip(column, kind == ColumnKind::text ? "text; see --categorical" : "empty");
    }
  }

  FeatureFormat format_of(std::size_t column) const {
    const ListShape& lists = profile(column).lists;
    if (lists.sparse) return FeatureFormat::dense;
    if (options_->feature_format) return *options_->feature_format;
    if (!lists.all_indices) return FeatureFormat::dense;
    if (table_->info().columns[column].lists_ones || lists.shortest != lists.longest) {
      return FeatureFormat::indices;
    }
    if (lists.has_repeats) return FeatureFormat::dense;
    throw InputError(
        "{} holds lists of {} whole number(s), which may be values or the indices of the ones. "
        "Pass --feature-format dense or --feature-format indices.",
        place(column), lists.longest);
  }

  void add_vectors(std::size_t column) {
    const ListShape& lists = profile(column).lists;
    const bool is_dense = format_of(column) == FeatureFormat::dense;
    const double found = is_dense ? static_cast<double>(lists.longest) : lists.largest + 1;
    const double width =
        options_->feature_width ? static_cast<double>(*options_->feature_width) : found;
    if (!(width >= 1 && width <= kMostFeatures)) {
      throw InputError(
          "{} would give {} features, but the limit is 1 to {}. Check --feature-format and "
          "--feature-width.",
          place(column), width, format_count(kMostFeatures));
    }
    add(column, {.name = name(column),
                 .encoding = is_dense ? Encoding::dense : Encoding::indices,
                 .width = static_cast<std::uint32_t>(width)});
    import_->note("{} is read as {}, giving {} features", place(column),
                  is_dense ? "values" : "the indices of the ones",
                  format_count(plan_.columns.back().width));
  }

  void add_categories(std::size_t column) {
    DistinctNames names(import_->budget, place(column), "categories");
    table_->scan({column}, [&](const TableBatch& batch, std::span<const Row> /*nodes*/) {
      for (std::size_t row = 0; row < batch.rows; ++row) names.add(batch, 0, row);
    });
    std::vector<std::string> categories = names.sorted(*import_);
    import_->note("{} is one-hot encoded, giving {} features", place(column),
                  format_count(categories.size()));
    add(column, {.name = name(column),
                 .encoding = Encoding::categories,
                 .width = static_cast<std::uint32_t>(categories.size()),
                 .categories = std::move(categories)});
  }

  void settle_width_and_type() {
    std::uint64_t width = 0;
    bool has_vectors = false;
    for (const FeatureColumn& column : plan_.columns) {
      width += column.width;
      has_vectors =
          has_vectors || column.encoding == Encoding::dense || column.encoding == Encoding::indices;
    }
    const std::string& file = table_->info().name;
    if (width > kMostFeatures) {
      throw InputError("{}: it would give {} features, but the limit is {}. Pass --ignore-columns.",
                       file, format_count(width), format_count(kMostFeatures));
    }
    if (!has_vectors &&
        (options_->feature_format || options_->feature_width.value_or(width) != width)) {
      throw InputError(
          "{}: no column holds vectors, so leave out --feature-format and --feature-width.", file);
    }
    const bool all_float16 =
        width > 0 && std::ranges::all_of(plan_.sources, [&](std::size_t column) {
          return table_->info().columns[column].float16;
        });
    const ElementType natural = all_float16 ? ElementType::float16 : ElementType::float32;
    plan_.stored = {.width = static_cast<std::uint32_t>(width),
                    .type = options_->dtype.value_or(natural)};
  }

  Import* import_;
  const PreprocessOptions* options_;
  const NodeTable* table_;
  FeaturePlan plan_;
};

}  // namespace

FeaturePlan plan_features(Import& import, const NodeTable& table) {
  return FeaturePlanner(import, table).plan();
}

}  // namespace ginex
