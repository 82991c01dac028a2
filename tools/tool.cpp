#include "tool.hpp"

#include <fmt/format.h>

#include <boost/program_options.hpp>
#include <iostream>
#include <limits>

#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"

namespace ginex {

namespace po = boost::program_options;

struct Tool::Options {
  po::options_description declared;
};

Tool::Tool(const std::string& summary)
    : options_(std::make_unique<Options>(Options{po::options_description(summary, 100)})) {
  options_->declared.add_options()("help,h", "Print this help");
}

Tool::~Tool() = default;

Tool& Tool::text(const char* name, std::string& value, const char* help) {
  auto* option = po::value(&value)->value_name("TEXT");
  options_->declared.add_options()(
      name, value.empty() ? option->required() : option->default_value(value), help);
  return *this;
}

Tool& Tool::count(const char* name, std::uint32_t& value, const char* help) {
  // Read as signed, since Boost wraps a negative number round into an unsigned one.
  const auto store = [name, &value](std::int64_t given) {
    constexpr auto kMost = std::numeric_limits<std::uint32_t>::max();
    if (given < 1 || given > kMost) {
      throw UsageError("--{} is {}, but must be from 1 to {}.", name, given, kMost);
    }
    value = static_cast<std::uint32_t>(given);
  };
  options_->declared.add_options()(
      name, po::value<std::int64_t>()->value_name("N")->default_value(value)->notifier(store),
      help);
  return *this;
}

Tool& Tool::size(const char* name, Bytes& value, const char* help) {
  const auto store = [name, &value](const std::string& given) {
    const auto bytes = parse_size(given);
    if (!bytes) throw UsageError("--{} is \"{}\", but must be a size such as 2GiB.", name, given);
    value = *bytes;
  };
  auto* option = po::value<std::string>()->value_name("SIZE");
  options_->declared.add_options()(
      name, option->default_value(std::to_string(value), format_size(value))->notifier(store),
      help);
  return *this;
}

Tool& Tool::flag(const char* name, bool& value, const char* help) {
  options_->declared.add_options()(name, po::bool_switch(&value), help);
  return *this;
}

int Tool::run(int argc, const char* const* argv, const std::function<void()>& work) {
  const auto report = [argv](const std::exception& error, ExitCode code) {
    fmt::print(stderr, "{}: {}\n", argv[0], error.what());
    return static_cast<int>(code);
  };
  try {
    po::variables_map given;
    // Without a list of positional options, a stray word would be dropped in silence.
    const po::positional_options_description none;
    po::store(
        po::command_line_parser(argc, argv).options(options_->declared).positional(none).run(),
        given);
    if (given.contains("help")) {
      std::cout << options_->declared;
    } else {
      po::notify(given);
      work();
    }
    return static_cast<int>(ExitCode::done);
  } catch (const po::error& error) {
    return report(error, ExitCode::usage);
  } catch (const Error& error) {
    return report(error, error.code());
  } catch (const std::exception& error) {
    return report(error, ExitCode::failure);
  }
}

}  // namespace ginex
