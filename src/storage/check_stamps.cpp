#include "check_stamps.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace ginex {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestAttribute = 128;

/// In order of preference. The last is for a container or a compute node without a writable home.
std::vector<fs::path> stamp_folders() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr && *value == '/' ? value : "");
  };
  std::vector<fs::path> folders;
  if (const fs::path cache = variable("XDG_CACHE_HOME"); !cache.empty()) {
    folders.push_back(cache / "ginex/checked");
  } else if (const fs::path home = variable("HOME"); !home.empty()) {
    folders.push_back(home / ".cache/ginex/checked");
  }
  const fs::path temporary = variable("TMPDIR");
  folders.push_back((temporary.empty() ? "/tmp" : temporary) /
                    fmt::format("ginex-checked-{}", ::geteuid()));
  return folders;
}

bool belongs_to_this_user(const fs::path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

}  // namespace

// The device's number is left out, since it differs between hosts and may change at a reboot.
CheckStamp::CheckStamp(const File& manifest, const std::string& name, const FileRecord& record,
                       const FileStatus& status)
    : manifest_(manifest.descriptor()),
      attribute_("user.ginex.checked." + fingerprint_of(name)),
      stamp_(fingerprint_of(fmt::format("{} {} {} {} {}", record.checksum, status.inode,
                                        status.bytes, status.modified, status.changed))),
      without_ctime_(fingerprint_of(fmt::format("{} {} {} {}", record.checksum, status.inode,
                                                status.bytes, status.modified))),
      links_(std::to_string(status.links)) {}

bool CheckStamp::exists() const {
  std::string found(kLongestAttribute, '\0');
  found.resize(
      std::max<ssize_t>(::fgetxattr(manifest_, attribute_.c_str(), found.data(), found.size()), 0));
  if (found.starts_with(stamp_)) return true;
  const std::string_view rest =
      std::string_view(found).substr(std::min(stamp_.size(), found.size()));
  if (rest.starts_with(without_ctime_) && rest.substr(without_ctime_.size()) != links_) {
    save();
    return true;
  }
  return std::ranges::any_of(stamp_folders(), [&](const fs::path& folder) {
    return belongs_to_this_user(folder / stamp_);
  });
}

void CheckStamp::save() const {
  const std::string value = stamp_ + without_ctime_ + links_;
  if (::fsetxattr(manifest_, attribute_.c_str(), value.data(), value.size(), 0) == 0) return;
  for (const fs::path& folder : stamp_folders()) {
    std::error_code ignored;
    fs::create_directories(folder, ignored);
    if (!belongs_to_this_user(folder)) continue;
    const int descriptor = ::open((folder / stamp_).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0) continue;
    ::close(descriptor);
    return;
  }
}

void CheckStamp::remove() const {
  ::fremovexattr(manifest_, attribute_.c_str());
  for (const fs::path& folder : stamp_folders()) ::unlink((folder / stamp_).c_str());
}

std::chrono::nanoseconds time_until_writes_show(const FileStatus& status) {
  using namespace std::chrono_literals;
  const std::chrono::nanoseconds changed(status.changed);
  // Lustre, for one, keeps whole seconds. Otherwise a tick is the kernel's, at most 10 ms.
  const std::chrono::nanoseconds tick = changed % 1s == 0s ? 1020ms : 20ms;
  const auto left = changed + tick - std::chrono::system_clock::now().time_since_epoch();
  // A file server's clock may be ahead of this one.
  return std::clamp<std::chrono::nanoseconds>(left, 0s, tick);
}

}  // namespace ginex
