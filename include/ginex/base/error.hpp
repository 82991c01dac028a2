#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace ginex {

enum class ExitCode { done = 0, failure = 1, usage = 2, bad_input = 3 };

/// A failure that `main` reports. Its text names the file, the place, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Error(ExitCode code, fmt::string_view format, fmt::format_args arguments);

  ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

/// Takes its message as `fmt::format` does.
template <ExitCode Code>
class ErrorWithCode : public Error {
 public:
  template <class... Args>
  explicit ErrorWithCode(fmt::format_string<Args...> format, Args&&... arguments)
      : Error(Code, format.get(), fmt::make_format_args(arguments...)) {}
};

/// Something went wrong while running: a full disk, a failing device, a loss that is not finite.
using RunError = ErrorWithCode<ExitCode::failure>;

/// The command line or the config asks for what cannot be done, too small a budget included.
using UsageError = ErrorWithCode<ExitCode::usage>;

/// A user's file or a stored artifact is missing, damaged or not what it should be.
using InputError = ErrorWithCode<ExitCode::bad_input>;

}  // namespace ginex
