#include "ginex/storage/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace ginex {

Mapping::Mapping(const File& file, Bytes offset, Bytes bytes) {
  if (bytes == 0) return;
  if (offset + bytes > file.size()) throw_truncated(file, offset + bytes);
  const Bytes start = round_down(offset, ::sysconf(_SC_PAGESIZE));
  const Bytes length = offset + bytes - start;
  // One call for all the pages is several times cheaper than a fault for each few.
  void* address = ::mmap(nullptr, length, PROT_READ, MAP_SHARED | MAP_POPULATE, file.descriptor(),
                         static_cast<off_t>(start));
  if (address == MAP_FAILED) throw_io_error(file.path(), "map it", errno);
  pages_ = Pages(address, Unmap{length});
  bytes_ = {static_cast<const std::byte*>(address) + (offset - start), bytes};
}

}  // namespace ginex
