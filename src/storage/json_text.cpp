#include "ginex/storage/json_text.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/base/limits.hpp"
#include "ginex/base/size.hpp"

namespace ginex {
namespace {

/// Stops a parse at the first bracket that is too deep. The parser's own callback would do, but it
/// takes quadratic time over a list of objects.
class NestingGauge final : public nlohmann::json::json_sax_t {
 public:
  bool is_too_deep() const { return depth_ > kMostNesting; }

  bool start_object(std::size_t /*size*/) override { return step(1); }
  bool start_array(std::size_t /*size*/) override { return step(1); }
  bool end_object() override { return step(-1); }
  bool end_array() override { return step(-1); }

  bool key(std::string& /*name*/) override { return true; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*text*/) override { return true; }
  bool binary(binary_t& /*bytes*/) override { return true; }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*fault*/) override {
    return false;
  }

 private:
  bool step(int levels) {
    depth_ += levels;
    return !is_too_deep();
  }

  int depth_ = 0;
};

}  // namespace

void check_nesting(std::string_view text, const std::string& name) {
  NestingGauge gauge;
  nlohmann::json::sax_parse(text, &gauge, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
  if (gauge.is_too_deep()) {
    throw InputError("{}: brackets are nested more than {} deep. Check that it is the right file.",
                     name, kMostNesting);
  }
}

nlohmann::json parse_stored_json(std::string_view text, const std::string& name) {
  check_nesting(text, name);
  return nlohmann::json::parse(text);
}

std::uint64_t count_up_to(const nlohmann::json& value, std::uint64_t most) {
  const bool is_count = value.is_number_unsigned() || (value.is_number_integer() && value >= 0);
  if (is_count && value.get<std::uint64_t>() <= most) return value.get<std::uint64_t>();
  throw nlohmann::json::other_error::create(
      501,
      fmt::format("expected a whole number up to {}, but found {}", format_count(most),
                  value.is_number() ? value.dump() : value.type_name()),
      &value);
}

}  // namespace ginex
