#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "ginex/base/types.hpp"

namespace ginex {

/// The command line of a program in `tools/`. Each option is bound to a variable, which holds its
/// default and must outlive `run`.
class Tool {
 public:
  explicit Tool(const std::string& summary);
  ~Tool();
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;

  /// Text whose default is empty is required.
  Tool& text(const char* name, std::string& value, const char* help);

  /// A whole number of at least 1.
  Tool& count(const char* name, std::uint32_t& value, const char* help);

  /// A size such as "2GiB".
  Tool& size(const char* name, Bytes& value, const char* help);

  Tool& flag(const char* name, bool& value, const char* help);

  /// Reads the arguments and calls `work`, or prints the help. Reports any failure, and returns the
  /// exit code.
  int run(int argc, const char* const* argv, const std::function<void()>& work);

 private:
  struct Options;
  std::unique_ptr<Options> options_;
};

}  // namespace ginex
