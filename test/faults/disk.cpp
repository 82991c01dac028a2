#include "disk.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "ginex/base/types.hpp"

namespace ginex::test {

namespace fs = std::filesystem;

bool Call::takes_space() const {
  using enum Operation;
  return operation == create || operation == write || operation == reserve || operation == sync ||
         operation == rename;
}

std::string Call::describe() const {
  constexpr std::array kNames = {"open", "create", "read",  "map",    "write", "reserve",
                                 "sync", "rename", "setup", "submit", "reap"};
  return kNames.at(static_cast<std::size_t>(operation)) + (" " + path.string());
}

Fault Disk::ask(Operation operation, int descriptor) {
  std::unique_lock lock(mutex_);
  const Call call{operation, paths_[descriptor]};
  lock.unlock();
  return ask(call);
}

int Disk::open(const char* path, int flags) {
  const bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (kernel_ == Kernel::plain && (flags & O_DIRECT) != 0) return -EINVAL;
  if (kernel_ == Kernel::plain && unnamed) return -EOPNOTSUPP;
  const Call call{(flags & O_ACCMODE) == O_RDONLY ? Operation::open : Operation::create,
                  fs::absolute(path)};
  if (const int error = ask(call).error) return -error;
  const int descriptor = SystemCalls::open(path, flags);
  const std::scoped_lock lock(mutex_);
  paths_[descriptor] = call.path;
  return descriptor;
}

ssize_t Disk::admit(Operation operation, int descriptor, std::span<const std::byte> bytes,
                    off_t offset) {
  const Bytes unit = (::fcntl(descriptor, F_GETFL) & O_DIRECT) != 0 ? kPageBytes : 1;
  if ((reinterpret_cast<std::uintptr_t>(bytes.data()) | bytes.size() | offset) % unit != 0) {
    ++misuses_;
    return -EINVAL;
  }
  const Fault fault = ask(operation, descriptor);
  if (fault.error != 0) return -fault.error;
  return static_cast<ssize_t>(fault.cut_short ? round_up(divide_up(bytes.size(), 2), unit)
                                              : bytes.size());
}

ssize_t Disk::pread(int descriptor, std::span<std::byte> into, off_t offset) {
  const ssize_t count = admit(Operation::read, descriptor, into, offset);
  return count < 0 ? count : SystemCalls::pread(descriptor, into.first(count), offset);
}

ssize_t Disk::pwrite(int descriptor, std::span<const std::byte> from, off_t offset) {
  const ssize_t count = admit(Operation::write, descriptor, from, offset);
  return count < 0 ? count : SystemCalls::pwrite(descriptor, from.first(count), offset);
}

int Disk::populate(std::span<std::byte> pages) {
  if (kernel_ == Kernel::plain) return -EINVAL;
  const int error = ask({Operation::map}).error;
  // That is how madvise tells of a page that it could not read.
  if (error == EIO) return -EFAULT;
  return error != 0 ? -error : SystemCalls::populate(pages);
}

int Disk::fallocate(int descriptor, off_t bytes) {
  if (kernel_ == Kernel::plain) return -EOPNOTSUPP;
  const int error = ask(Operation::reserve, descriptor).error;
  return error != 0 ? -error : SystemCalls::fallocate(descriptor, bytes);
}

int Disk::fsync(int descriptor) { return -ask(Operation::sync, descriptor).error; }

int Disk::rename(const char* from, const char* to) {
  const int error = ask({Operation::rename, fs::absolute(from), fs::absolute(to)}).error;
  return error != 0 ? -error : SystemCalls::rename(from, to);
}

int Disk::exchange(const char* from, const char* to) {
  if (kernel_ == Kernel::plain) return -EINVAL;
  const int error = ask({Operation::rename, fs::absolute(from), fs::absolute(to)}).error;
  return error != 0 ? -error : SystemCalls::exchange(from, to);
}

int Disk::io_setup(int /*depth*/, io_context_t* context) {
  if (kernel_ == Kernel::plain) return -ENOSYS;
  if (const int error = ask({Operation::setup}).error) return -error;
  *context = reinterpret_cast<io_context_t>(new Context);
  return 0;
}

int Disk::io_destroy(io_context_t context) {
  const std::unique_ptr<Context> state(reinterpret_cast<Context*>(context));
  if (!state->in_flight.empty() && !state->failed) ++misuses_;
  return 0;
}

int Disk::io_submit(io_context_t context, std::span<iocb*> requests) {
  const Fault fault = ask({Operation::submit});
  if (fault.error != 0) return -fault.error;
  if (fault.cut_short) requests = requests.first(divide_up(requests.size(), 2));
  for (const iocb* request : requests) {
    reinterpret_cast<Context*>(context)->in_flight.push_back(*request);
  }
  return static_cast<int>(requests.size());
}

int Disk::io_getevents(io_context_t context, std::span<io_event> events) {
  Context& state = *reinterpret_cast<Context*>(context);
  if (const int error = ask({Operation::reap}).error) {
    state.failed = state.failed || error != EINTR;
    return -error;
  }
  const iocb request = state.in_flight.at(state.in_flight.size() - 1);
  state.in_flight.pop_back();
  const std::span into(static_cast<std::byte*>(request.u.c.buf), request.u.c.nbytes);
  events.front() = {.data = request.data};
  events.front().res = pread(request.aio_fildes, into, request.u.c.offset);
  return 1;
}

}  // namespace ginex::test
