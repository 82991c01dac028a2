#include "io_error.hpp"

#include <fmt/format.h>

#include <system_error>

#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "ginex/storage/file.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

std::string_view remedy_for(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return " Free some space there, or choose a folder on another disk.";
    case EFBIG:
      return " Raise the limit on a file's size (ulimit -f), or choose a folder on another disk.";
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

}  // namespace

void throw_io_error(const fs::path& path, std::string_view action, int error_number) {
  throw RunError("{}", failure_text(path, action, error_number));
}

void throw_cannot_open(const fs::path& path, int error_number) {
  for (const int of_machine : {EIO, EMFILE, ENFILE, ENOMEM, ESTALE, EINTR, EAGAIN}) {
    if (error_number == of_machine) throw_io_error(path, "open it", error_number);
  }
  throw InputError("{}", failure_text(path, "open it", error_number));
}

void throw_truncated(const File& file, Bytes needed) {
  throw InputError(
      "{}: the file is cut short: it has {} bytes and needs at least {}. Copy or write it again.",
      file.path().string(), format_count(file.size()), format_count(needed));
}

void throw_in_use(const fs::path& output) {
  throw UsageError("{}: another process is writing it. Wait for that one, or choose another name.",
                   output.string());
}

}  // namespace ginex
