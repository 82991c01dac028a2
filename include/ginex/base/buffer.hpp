#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "ginex/base/types.hpp"

namespace ginex {

struct Unmap {
  Bytes bytes = 0;
  void operator()(void* address) const;
};

/// Owns mapped pages.
using Pages = std::unique_ptr<void, Unmap>;

/// Zeroed pages straight from the kernel, huge ones where they fit. Null for no bytes.
Pages allocate_pages(Bytes bytes);

/// A large array of fixed size: zeroed, aligned for direct I/O, resident only once touched, and
/// returned to the system when it goes, which the heap does not promise.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : pages_(allocate_pages(size * sizeof(T))) {}

  std::size_t size() const { return pages_ ? pages_.get_deleter().bytes / sizeof(T) : 0; }
  bool empty() const { return !pages_; }

  T* data() { return static_cast<T*>(pages_.get()); }
  const T* data() const { return static_cast<const T*>(pages_.get()); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }

  /// The first `size` elements, after growing if there are fewer. Growing loses the contents.
  std::span<T> room_for(std::size_t size) {
    if (size > this->size()) {
      pages_.reset();
      *this = Buffer(size);
    }
    return {data(), size};
  }

 private:
  Pages pages_;
};

/// Views suitably aligned bytes as the elements that they hold.
template <class T, class Byte>
std::span<T> view_as(std::span<Byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

}  // namespace ginex
