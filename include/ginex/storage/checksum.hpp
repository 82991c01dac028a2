#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace ginex {

/// XXH3, 64 bits, over bytes that arrive in pieces.
class Checksum {
 public:
  Checksum();

  void add(std::span<const std::byte> bytes);
  void add(std::string_view text) { add(std::as_bytes(std::span(text))); }
  std::uint64_t value() const;

 private:
  struct Free {
    void operator()(XXH3_state_s* state) const;
  };
  std::unique_ptr<XXH3_state_s, Free> state_;
};

class File;

/// Covers a file from byte `kPageBytes` on, and then its first page: the order in which an array is
/// written, since its header is known last.
std::uint64_t file_checksum(const File& file);

/// Sixteen hexadecimal digits.
std::string format_checksum(std::uint64_t checksum);

/// The formatted checksum of a text that lists everything that a result depends on.
std::string fingerprint_of(std::string_view description);

}  // namespace ginex
