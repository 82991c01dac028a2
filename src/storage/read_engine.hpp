#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "ginex/storage/file.hpp"

namespace ginex {

struct ReadGroup;

/// An aligned read. The file may end inside it, but not before its first `needed` bytes.
struct ReadRequest {
  const File* file = nullptr;
  Bytes offset = 0;
  std::span<std::byte> into;
  Bytes needed = 0;
  ReadGroup* group = nullptr;

  /// Does it on this thread, and returns the bytes delivered.
  Bytes read_now() const {
    const Bytes delivered = file->read_some(offset, into);
    if (delivered < needed) throw_truncated(*file, offset + needed);
    return delivered;
  }
};

/// Reads that are waited for together.
struct ReadGroup {
  std::vector<ReadRequest> requests;
  std::size_t pending = 0;
  Bytes delivered = 0;
  std::exception_ptr failure;
};

/// Keeps many reads in flight for one thread. A group that was started must be waited for before it
/// or its buffers go.
class ReadEngine {
 public:
  virtual ~ReadEngine() = default;

  /// The group's counters start at zero. A read that fails leaves its error in the group.
  virtual void start(ReadGroup& group) = 0;
  virtual void wait(ReadGroup& group) = 0;
};

/// Null, with `error_number` set, where the kernel refuses a context.
std::unique_ptr<ReadEngine> make_aio_engine(int& error_number);

std::unique_ptr<ReadEngine> make_pread_engine();

}  // namespace ginex
