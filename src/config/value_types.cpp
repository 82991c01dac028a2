#include "value_types.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

namespace ginex::config {
namespace {

constexpr std::size_t kMostLayers = 16;
constexpr double kLargestExactDouble = 0x1p53;

/// Takes 1e3 and 1000.0 too, as scripts and spreadsheets write them.
std::optional<std::uint64_t> read_whole(const Json& value) {
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (!value.is_number()) return std::nullopt;
  const auto number = value.get<double>();
  if (number < 0 || number > kLargestExactDouble || number != std::floor(number)) return {};
  return static_cast<std::uint64_t>(number);
}

ValueType<float> number_where(std::string words, Json schema, bool (*allowed)(float)) {
  schema["type"] = "number";
  return {{std::move(words), std::move(schema)},
          [allowed](const Json& value) -> std::optional<float> {
            if (!value.is_number()) return std::nullopt;
            if (std::abs(value.get<double>()) > std::numeric_limits<float>::max()) return {};
            const auto number = value.get<float>();
            return allowed(number) ? std::optional(number) : std::nullopt;
          }};
}

template <class T, class Read>
std::optional<std::vector<T>> read_list(const Json& value, const Read& read) {
  if (!value.is_array() || value.empty()) return std::nullopt;
  std::vector<T> items;
  for (const Json& element : value) {
    const std::optional<T> item = read(element);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return items;
}

std::optional<int> read_fanout(const Json& value) {
  if (value.is_number() && value.get<double>() == -1) return -1;
  const std::optional<std::uint64_t> fanout = read_whole(value);
  if (!fanout || *fanout > std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(*fanout);
}

/// One value of the type, or an object of them.
template <class T>
ValueType<ByName<T>> by_name(const ValueType<T>& type, const std::string& owner) {
  const Json object = {
      {"type", "object"}, {"additionalProperties", type.domain.schema}, {"minProperties", 1}};
  return {{fmt::format("{}, or an object with one for each {}", type.domain.words, owner),
           {{"anyOf", Json::array({type.domain.schema, object})}}},
          [read = type.read](const Json& value) -> std::optional<ByName<T>> {
            if (const std::optional<T> all = read(value)) return ByName<T>{*all};
            if (!value.is_object() || value.empty()) return std::nullopt;
            ByName<T> each;
            for (const auto& [name, inner] : value.items()) {
              const std::optional<T> found = read(inner);
              if (!found) return std::nullopt;
              each.named[name] = *found;
            }
            return each;
          }};
}

/// A size may be a number of bytes or text; either goes to the one parser of sizes.
std::string size_text(const Json& value) {
  if (const auto bytes = read_whole(value)) return std::to_string(*bytes);
  return value.is_string() ? value.get<std::string>() : "";
}

Json size_schema() { return {{"type", Json::array({"integer", "string"})}, {"minimum", 0}}; }

}  // namespace

Domain either(const Json& word, const Domain& other) {
  return {fmt::format("{} or {}", word.dump(), other.words),
          {{"anyOf", Json::array({Json{{"const", word}}, other.schema})}}};
}

ValueType<bool> boolean() {
  return {{"true or false", {{"type", "boolean"}}}, [](const Json& value) {
            return value.is_boolean() ? std::optional(value.get<bool>()) : std::nullopt;
          }};
}

ValueType<std::uint64_t> any_whole_number() {
  return {{"a whole number from 0", {{"type", "integer"}, {"minimum", 0}}}, read_whole};
}

ValueType<std::uint32_t> whole_number(std::uint32_t least, std::uint32_t most) {
  return {{fmt::format("a whole number from {} to {}", least, format_count(most)),
           {{"type", "integer"}, {"minimum", least}, {"maximum", most}}},
          [least, most](const Json& value) -> std::optional<std::uint32_t> {
            const auto number = read_whole(value);
            if (!number || *number < least || *number > most) return std::nullopt;
            return static_cast<std::uint32_t>(*number);
          }};
}

ValueType<float> positive_number() {
  return number_where("a number above 0", {{"exclusiveMinimum", 0}}, [](float x) { return x > 0; });
}

ValueType<float> number_from_zero() {
  return number_where("a number from 0", {{"minimum", 0}}, [](float x) { return x >= 0; });
}

ValueType<float> share_below_one() {
  return number_where("a number from 0 to below 1", {{"minimum", 0}, {"exclusiveMaximum", 1}},
                      [](float x) { return x >= 0 && x < 1; });
}

ValueType<std::filesystem::path> path() {
  return {{"a path", {{"type", "string"}, {"minLength", 1}}},
          [](const Json& value) -> std::optional<std::filesystem::path> {
            if (!value.is_string()) return std::nullopt;
            auto text = value.get<std::string>();
            if (text.empty() || text.find('\0') != std::string::npos) return std::nullopt;
            return text;
          }};
}

ValueType<Bytes> size() {
  return {{R"(a size such as "6GiB")", size_schema()},
          [](const Json& value) { return parse_size(size_text(value)); }};
}

ValueType<CacheSize> cache_size() {
  return {{R"(a size such as "1GiB" or a share such as "10%")", size_schema()},
          [](const Json& value) { return parse_cache_size(size_text(value)); }};
}

ValueType<ByName<std::vector<int>>> fanouts() {
  const Json list = {{"type", "array"},
                     {"items", {{"type", "integer"}, {"minimum", -1}}},
                     {"minItems", 1},
                     {"maxItems", kMostLayers}};
  const ValueType<std::vector<int>> type{
      {fmt::format("a list such as [15, 10] or [10, -1], with up to {} entries that are each -1 or "
                   "at least 1",
                   kMostLayers),
       list},
      [](const Json& value) {
        return value.size() > kMostLayers ? std::nullopt : read_list<int>(value, read_fanout);
      }};
  const auto either_form = by_name(type, "relation");
  // One relation may draw nothing in a hop, but not all of them.
  return {either_form.domain, [read = either_form.read](const Json& value) {
            const auto found = read(value);
            return found && std::ranges::count(found->all, 0) == 0 ? found : std::nullopt;
          }};
}

ValueType<ByName<std::uint32_t>> widths(std::uint32_t most) {
  return by_name(whole_number(0, most), "node type");
}

ValueType<Duration> duration() {
  return {{R"(a number above 0, or for dates a length such as "7d", in s, min, h, d or w)",
           {{"type", Json::array({"number", "string"})}}},
          [](const Json& value) -> std::optional<Duration> {
            static const std::map<std::string, double> units = {
                {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86'400}, {"w", 604'800}};
            Duration length{.amount = value.is_number() ? value.get<double>() : 0};
            if (value.is_string()) {
              std::istringstream text(value.get<std::string>());
              std::string unit;
              if (!(text >> length.amount >> unit) || !text.eof() || !units.contains(unit))
                return {};
              length = {length.amount * units.at(unit), true};
            }
            return length.amount > 0 ? std::optional(length) : std::nullopt;
          }};
}

ValueType<Metric> metric() {
  std::vector<std::string> patterns;
  for (std::uint32_t kind = 0; kind <= Metric::loss; ++kind)
    patterns.emplace_back(pattern_of(static_cast<Metric::Kind>(kind)));
  const std::string words = one_of(patterns).domain.words + ", with a number for K";
  for (std::string& pattern : patterns) {
    if (pattern.ends_with("@K")) pattern.replace(pattern.size() - 1, 1, "[1-9][0-9]*");
  }
  return {
      {words, {{"type", "string"}, {"pattern", fmt::format("^({})$", fmt::join(patterns, "|"))}}},
      [](const Json& value) {
        return value.is_string() ? metric_named(value.get<std::string>()) : std::nullopt;
      }};
}

ValueType<ClassWeights> class_weights() {
  const ValueType<float> weight = positive_number();
  const Domain list{"a list of numbers above 0",
                    {{"type", "array"}, {"items", weight.domain.schema}, {"minItems", 1}}};
  return {either("none", either("balanced", list)),
          [read = weight.read](const Json& value) -> std::optional<ClassWeights> {
            if (value == "none") return ClassWeights{};
            if (value == "balanced") return ClassWeights{.balanced = true};
            const auto listed = read_list<float>(value, read);
            return listed ? std::optional(ClassWeights{.listed = *listed}) : std::nullopt;
          }};
}

ValueType<std::string> device() {
  return {{R"(one of "auto", "cpu", "cuda", or a GPU such as "cuda:1")",
           {{"type", "string"}, {"pattern", "^(auto|cpu|cuda(:[0-9]{1,3})?)$"}}},
          [](const Json& value) -> std::optional<std::string> {
            std::string text = value.is_string() ? value.get<std::string>() : "";
            const std::string index = text.starts_with("cuda:") ? text.substr(5) : "";
            const bool numbered = !index.empty() && index.size() <= 3 &&
                                  index.find_first_not_of("0123456789") == std::string::npos;
            if (numbered || text == "auto" || text == "cpu" || text == "cuda") return text;
            return std::nullopt;
          }};
}

ValueType<std::string> one_of(const std::vector<std::string>& names) {
  return {{fmt::format(R"(one of "{}")", fmt::join(names, R"(", ")")), {{"enum", names}}},
          [names](const Json& value) -> std::optional<std::string> {
            if (!value.is_string()) return std::nullopt;
            const auto found = std::ranges::find(names, value.get<std::string>());
            return found == names.end() ? std::nullopt : std::optional(*found);
          }};
}

}  // namespace ginex::config
