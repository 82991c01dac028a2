#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "ginex/base/buffer.hpp"
#include "ginex/storage/file.hpp"

namespace ginex {

/// Part of a file, mapped for reading. All of it counts as resident until it goes. It may outlive
/// the File.
class Mapping {
 public:
  Mapping() = default;

  /// A range past the end of the file is an InputError.
  Mapping(const File& file, Bytes offset, Bytes bytes);

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  Pages pages_;
  std::span<const std::byte> bytes_;
};

/// Views into a mapping, together with that mapping.
template <class View>
struct Mapped {
  Mapping mapping;
  View view;
};

/// Splits the first `count` elements off `rest`.
template <class T>
std::span<T> take_front(std::span<T>& rest, std::size_t count) {
  return std::exchange(rest, rest.subspan(count)).first(count);
}

}  // namespace ginex
