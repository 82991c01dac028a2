#pragma once

#include <chrono>
#include <string>

#include "ginex/storage/artifact.hpp"

namespace ginex {

/// A file up to this size is read whole at every opening, and needs no stamp.
inline constexpr Bytes kLargestUnstampedFile = kMiB;

/// Remembers that a large file matched its checksum, so that it is not read whole again until it is
/// copied or changed. The stamp is a hash of that checksum and of the file's inode, size and times,
/// which no copy can keep. It is an extended attribute of the manifest or, where that cannot be
/// set, an empty file in the user's cache folder. Losing one costs only another check, so no call
/// here reports a failure.
///
/// Datasets share files by hard links, and making or deleting one moves the ctime of all. So the
/// attribute also stands where only the ctime and the number of links have changed.
class CheckStamp {
 public:
  CheckStamp(const File& manifest, const std::string& name, const FileRecord& record,
             const FileStatus& status);

  bool exists() const;
  void save() const;
  void remove() const;

 private:
  int manifest_;
  std::string attribute_;
  std::string stamp_;
  std::string without_ctime_;
  std::string links_;
};

/// A file's times advance in ticks, so a second write within one tick leaves no trace. This is how
/// long it is until any write would show in `status`. Only a check begun after that may be stamped.
std::chrono::nanoseconds time_until_writes_show(const FileStatus& status);

}  // namespace ginex
