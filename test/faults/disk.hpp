#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "ginex/storage/system_calls.hpp"

namespace ginex::test {

/// `read` is a `pread` or one asynchronous read, and `map` the reading of mapped pages.
enum class Operation { open, create, read, map, write, reserve, sync, rename, setup, submit, reap };

struct Call {
  Operation operation;
  std::filesystem::path path;    ///< Absolute. A file without a name gives its folder.
  std::filesystem::path target;  ///< Of a rename.

  bool takes_space() const;
  std::string describe() const;
};

/// What becomes of a call. A transfer or a submission that is cut short does about half.
struct Fault {
  int error = 0;
  bool cut_short = false;
};

/// `plain` has no direct or asynchronous I/O, no O_TMPFILE, no swapping of names, no `fallocate`
/// and no MADV_POPULATE_READ, as with a network file system on an old kernel.
enum class Kernel { modern, plain };

/// Real files behind a disk that misbehaves on request. It has 4 KiB sectors, syncs for free, and
/// does asynchronous reads itself: as late as it may, and the last first.
class Disk final : public SystemCalls {
 public:
  /// Asked before each call, on the thread that makes it.
  using Saboteur = std::function<Fault(const Call&)>;

  explicit Disk(Saboteur saboteur = {}, Kernel kernel = Kernel::modern)
      : saboteur_(std::move(saboteur)), kernel_(kernel) {}

  /// Direct transfers that were not aligned, and contexts destroyed with reads that nothing lost.
  int misuses() const { return misuses_; }

  int open(const char* path, int flags) override;
  ssize_t pread(int descriptor, std::span<std::byte> into, off_t offset) override;
  ssize_t pwrite(int descriptor, std::span<const std::byte> from, off_t offset) override;
  int populate(std::span<std::byte> pages) override;
  int fallocate(int descriptor, off_t bytes) override;
  int fsync(int descriptor) override;
  int rename(const char* from, const char* to) override;
  int exchange(const char* from, const char* to) override;
  int io_setup(int depth, io_context_t* context) override;
  int io_destroy(io_context_t context) override;
  int io_submit(io_context_t context, std::span<iocb*> requests) override;
  int io_getevents(io_context_t context, std::span<io_event> events) override;

 private:
  struct Context {
    std::vector<iocb> in_flight;
    bool failed = false;
  };

  Fault ask(const Call& call) const { return saboteur_ ? saboteur_(call) : Fault{}; }
  Fault ask(Operation operation, int descriptor);

  /// How many of the bytes to transfer, or minus an error.
  ssize_t admit(Operation operation, int descriptor, std::span<const std::byte> bytes,
                off_t offset);

  Saboteur saboteur_;
  Kernel kernel_;
  std::atomic<int> misuses_ = 0;
  std::mutex mutex_;
  std::map<int, std::filesystem::path> paths_;
};

}  // namespace ginex::test
