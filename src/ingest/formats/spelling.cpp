#include "spelling.hpp"

#include <algorithm>
#include <cmath>

#include "ginex/base/number.hpp"

namespace ginex {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::size_t kLongestNumber = 400;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
}

std::optional<double> parse_plain(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_exactly<double>(text);
}

template <class Integer>
std::optional<Integer> parse_whole(std::string_view text) {
  if (text.size() > 1 && (text.starts_with('0') || text.starts_with("-0"))) return std::nullopt;
  return parse_exactly<Integer>(text);
}

/// Whether a mark stands before each three digits of a whole number, and nowhere else.
bool groups_thousands(std::string_view whole, std::string_view marks) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const bool is_due = (whole.size() - at) % 4 == 0;
    if (is_due ? marks.find(whole[at]) == std::string_view::npos : !is_digit(whole[at]))
      return false;
  }
  return whole.size() > 4 && whole.size() % 4 != 0 && !whole.starts_with('0');
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return std::ranges::equal(text, word, {}, lower); });
}

bool has_digit(std::string_view text) {
  return text.find_first_of(kDigits) != std::string_view::npos;
}

bool spells_missing(std::string_view text) {
  return text.empty() || (!is_digit(text.front()) &&
                          is_one_of(text, {"nan", "na", "n/a", "#n/a", "<na>", "null", "\\n"}));
}

bool spells_missing_number(std::string_view text) {
  return spells_missing(text) || is_one_of(text, {"none"});
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (is_one_of(text, {"true"})) return true;
  return is_one_of(text, {"false"}) ? std::optional(false) : std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  return parse_whole<std::uint64_t>(text);
}

std::optional<double> parse_number(std::string_view text, char decimal_mark) {
  // Spreadsheets group thousands with spaces that do not break.
  for (const std::string_view space : {kNoBreakSpace, std::string_view("\u202f")}) {
    const std::size_t at = text.size() > 4 ? text.find(space) : std::string_view::npos;
    if (at == std::string_view::npos || text.size() > kLongestNumber) continue;
    return parse_number(std::string(text).replace(at, space.size(), " "), decimal_mark);
  }
  const auto is_foreign = [&](char c) {
    return c == ' ' || c == ',' || (c == '.' && decimal_mark == ',');
  };
  if (std::ranges::none_of(text, is_foreign)) return parse_plain(text);
  if (text.size() > kLongestNumber) return std::nullopt;
  const std::string_view group_marks = decimal_mark == '.' ? ", " : ". ";
  const std::string_view whole = text.substr(0, text.find(decimal_mark));
  if (const std::size_t last = text.find_last_of(group_marks); last != std::string_view::npos) {
    if (last >= whole.size() || !groups_thousands(whole, group_marks)) return std::nullopt;
  }
  std::string plain(text);
  std::erase_if(plain, [&](char c) { return group_marks.find(c) != std::string_view::npos; });
  std::ranges::replace(plain, decimal_mark, '.');
  return parse_plain(plain);
}

bool parse_list(std::string_view text, std::vector<double>& values) {
  constexpr std::string_view kSeparators = ",;| \t\r\n";
  const auto encloses = [&](char open, char close) {
    return text.size() >= 2 && text.front() == open && text.back() == close;
  };
  const bool is_tuple = encloses('(', ')') && text.find(',') != std::string_view::npos;
  if (encloses('[', ']') || encloses('{', '}') || is_tuple) text = text.substr(1, text.size() - 2);
  values.clear();
  for (std::size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) < text.size();) {
    const std::string_view item = text.substr(at, text.find_first_of(kSeparators, at) - at);
    const std::optional<double> value = parse_plain(item);
    if (!value && !is_one_of(item, {"null", "none"})) return false;
    values.push_back(value.value_or(NAN));
    at += item.size();
  }
  return true;
}

bool is_decorated_number(std::string_view text) {
  if (text.size() > kLongestNumber || !has_digit(text)) return false;
  // The bytes of the other signs: no-break spaces, a typeset minus and apostrophe, and currencies.
  constexpr std::string_view kSigns = "0123456789., $%()'-+\u00a0\u202f\u2212\u2019€£¥";
  const auto has_only = [&](std::string_view letters) {
    return text.find_first_not_of(letters) == std::string_view::npos;
  };
  // Dates, addresses and phone numbers are text.
  return has_only(kSigns) && !has_only("0123456789., -+") &&
         text.find('-', 2) == std::string_view::npos;
}

bool naturally_before(std::string_view left, std::string_view right) {
  const auto take_token = [](std::string_view& text) {
    const std::size_t digits = std::min(text.find_first_not_of(kDigits), text.size());
    std::string_view token = text.substr(0, std::max<std::size_t>(digits, 1));
    text.remove_prefix(token.size());
    while (token.size() > 1 && token.front() == '0') token.remove_prefix(1);
    return token;
  };
  std::string_view rest_left = left;
  std::string_view rest_right = right;
  while (!rest_left.empty() && !rest_right.empty()) {
    const std::string_view one = take_token(rest_left);
    const std::string_view other = take_token(rest_right);
    const bool are_numbers = is_digit(one.front()) && is_digit(other.front());
    if (are_numbers && one.size() != other.size()) return one.size() < other.size();
    if (one != other) return one < other;
  }
  return rest_left.empty() == rest_right.empty() ? left < right : rest_left.empty();
}

std::string shown(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;
  std::string line(text.substr(0, length));
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, ' ');
  return '"' + line + (length < text.size() ? "...\"" : "\"");
}

}  // namespace ginex
