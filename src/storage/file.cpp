#include "ginex/storage/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "ginex/base/error.hpp"
#include "ginex/base/interrupt.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/size.hpp"
#include "ginex/storage/system_calls.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

/// Repeats a call while it fails for a reason that passes.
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

int open_descriptor(const fs::path& path, int flags, Access access) {
  const auto open_with = [&](int all_flags) {
    return retrying([&] { return system_calls().open(path.c_str(), all_flags); });
  };
  if (access == Access::direct) {
    const int descriptor = open_with(flags | O_DIRECT);
    if (descriptor != -EINVAL) return descriptor;
    note_once("A file system in use has no direct I/O, so its files go through the page cache.");
  }
  return open_with(flags);
}

std::string_view remedy_for(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return " Free some space there, or choose a folder on another disk.";
    case EACCES:
    case EPERM:
    case EROFS:
      return " Check the permissions, or choose another folder.";
    case ENOENT:
    case ENOTDIR:
      return " Check the path.";
    case EIO:
      return " The disk may be failing; see the system's log.";
    case EMFILE:
      return " Raise the limit on open files (ulimit -n).";
    default:
      return "";
  }
}

std::string failure_text(const fs::path& path, std::string_view action, int error_number) {
  return fmt::format("{}: cannot {}: {}.{}", path.string(), action,
                     std::generic_category().message(error_number), remedy_for(error_number));
}

struct stat status_of(const File& file) {
  struct stat status{};
  if (::fstat(file.descriptor(), &status) != 0) throw_io_error(file.path(), "examine it", errno);
  return status;
}

}  // namespace

void throw_io_error(const fs::path& path, std::string_view action, int error_number) {
  throw RunError("{}", failure_text(path, action, error_number));
}

void throw_truncated(const File& file, Bytes needed) {
  throw InputError(
      "{}: the file is cut short: it has {} bytes and needs at least {}. Copy or write it again.",
      file.path().string(), format_count(file.size()), format_count(needed));
}

File::File(int descriptor, fs::path path) : descriptor_(descriptor), path_(std::move(path)) {
  if ((::fcntl(descriptor, F_GETFL) & O_DIRECT) != 0) alignment_ = kPageBytes;
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      path_(std::move(other.path_)),
      alignment_(other.alignment_) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  std::swap(alignment_, other.alignment_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const fs::path& path, Access access) {
  const int descriptor = open_descriptor(path, O_RDONLY, access);
  if (descriptor < 0) throw InputError("{}", failure_text(path, "open it", -descriptor));
  File file(descriptor, path);
  if (S_ISDIR(status_of(file).st_mode)) {
    throw InputError("{}: this is a folder, where a file is needed.", path.string());
  }
  return file;
}

File File::open_folder(const fs::path& path) {
  const int descriptor =
      open_descriptor(path.empty() ? "." : path, O_RDONLY | O_DIRECTORY, Access::cached);
  if (descriptor < 0) throw_io_error(path, "open the folder", -descriptor);
  return {descriptor, path};
}

File File::create(const fs::path& path, Access access) {
  const int descriptor = open_descriptor(path, O_RDWR | O_CREAT | O_TRUNC, access);
  if (descriptor < 0) throw_io_error(path, "create it", -descriptor);
  return {descriptor, path};
}

File File::scratch(const fs::path& folder, Access access) {
  // The clock tells apart processes of one number on hosts that share the folder.
  static std::atomic<std::uint64_t> serial =
      fs::file_time_type::clock::now().time_since_epoch().count();
  make_folders(folder);
  File file = create(folder / fmt::format(".scratch-{}-{:x}", ::getpid(), serial++), access);
  ::unlink(file.path_.c_str());
  file.path_ = folder;
  return file;
}

Bytes File::size() const { return status_of(*this).st_size; }

std::size_t File::read_some(Bytes offset, std::span<std::byte> into) const {
  throw_if_interrupted();
  std::size_t done = 0;
  while (done < into.size()) {
    // A direct transfer that came up short goes on from an aligned place.
    const std::size_t from = round_down(done, alignment_);
    const ssize_t count = retrying([&] {
      return system_calls().pread(descriptor_, into.subspan(from),
                                  static_cast<off_t>(offset + from));
    });
    if (count < 0) throw_io_error(path_, "read it", static_cast<int>(-count));
    if (from + count <= done) break;
    done = from + count;
  }
  return done;
}

void File::read(Bytes offset, std::span<std::byte> into) const {
  if (read_some(offset, into) < into.size()) throw_truncated(*this, offset + into.size());
}

void File::write(Bytes offset, std::span<const std::byte> from) const {
  throw_if_interrupted();
  for (std::size_t done = 0; done < from.size();) {
    const std::size_t start = round_down(done, alignment_);
    const ssize_t count = retrying([&] {
      return system_calls().pwrite(descriptor_, from.subspan(start),
                                   static_cast<off_t>(offset + start));
    });
    if (count < 0) throw_io_error(path_, "write", static_cast<int>(-count));
    if (start + count <= done) throw_io_error(path_, "write", ENOSPC);
    done = start + count;
  }
}

bool File::reserve(Bytes bytes) const {
  if (bytes == 0) return true;
  const int result =
      retrying([&] { return system_calls().fallocate(descriptor_, static_cast<off_t>(bytes)); });
  if (result == -ENOSPC || result == -EDQUOT || result == -EFBIG) return false;
  if (result < 0 && result != -EOPNOTSUPP) throw_io_error(path_, "reserve space", -result);
  return true;
}

void File::sync() const {
  const int result = retrying([&] { return system_calls().fsync(descriptor_); });
  // Some file systems cannot sync a folder.
  if (result < 0 && result != -EINVAL) throw_io_error(path_, "sync it", -result);
}

bool File::try_lock() const {
  // A file system without locks, as some network ones are, must not keep every writer out.
  return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

std::string read_file(const fs::path& path, Bytes limit) {
  const File file = File::open(path);
  if (file.size() > limit) {
    throw InputError("{}: at {} it is too large; the limit is {}. Check that it is the right file.",
                     path.string(), format_size(file.size()), format_size(limit));
  }
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw_io_error(folder, "create the folder", error.value());
}

void rename_durably(const fs::path& from, const fs::path& to) {
  const int result = retrying([&] { return system_calls().rename(from.c_str(), to.c_str()); });
  if (result < 0) throw_io_error(to, "move the finished output here", -result);
  File::open_folder(to.parent_path()).sync();
}

}  // namespace ginex
