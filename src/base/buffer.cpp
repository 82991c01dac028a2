#include "ginex/base/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace ginex {

void Unmap::operator()(void* address) const { ::munmap(address, bytes); }

Pages allocate_pages(Bytes bytes) {
  if (bytes == 0) return {};
  constexpr Bytes kHugePage = 2 * kMiB;
  const Bytes slack = bytes >= kHugePage ? kHugePage : 0;
  const Bytes length = round_up(bytes, kPageBytes);
  void* mapped =
      ::mmap(nullptr, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  if (slack == 0) return {mapped, Unmap{bytes}};

  // Only aligned stretches can become huge pages, so map too much and trim both ends.
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const Bytes head = round_up(address, kHugePage) - address;
  std::byte* start = static_cast<std::byte*>(mapped) + head;
  if (head > 0) ::munmap(mapped, head);
  ::munmap(start + length, slack - head);
  ::madvise(start, length, MADV_HUGEPAGE);
  return {start, Unmap{bytes}};
}

}  // namespace ginex
