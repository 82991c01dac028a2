#pragma once

#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace ginex {

/// Repeats a call of the seam while it fails for a reason that passes.
template <class Call>
auto retrying(const Call& call) {
  constexpr int kMostTries = 1000;
  auto result = call();
  for (int tries = 1; tries < kMostTries && (result == -EINTR || result == -EAGAIN); ++tries) {
    if (result == -EAGAIN) ::usleep(1000);
    result = call();
  }
  return result;
}

/// For a file to be read: a RunError if the machine is at fault, and otherwise an InputError.
[[noreturn]] void throw_cannot_open(const std::filesystem::path& path, int error_number);

/// The UsageError for an output that another process has claimed.
[[noreturn]] void throw_in_use(const std::filesystem::path& output);

}  // namespace ginex
