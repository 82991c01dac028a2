#include <unistd.h>

#include "ginex/base/error.hpp"
#include "ginex/storage/file.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

/// Under a fixed name, so that the next writer clears what a killed one left.
File create_beside(const fs::path& path) {
  const fs::path partial = path.parent_path() / ("." + path.filename().string() + ".partial");
  make_folders(path.parent_path());
  const bool in_use = fs::exists(partial) && !File::open(partial).try_lock();
  if (!in_use) {
    File file = File::create(partial);
    if (file.try_lock()) return file;
  }
  throw UsageError("{}: another process is writing it. Wait for that one, or choose another name.",
                   path.string());
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path) : path_(path), file_(create_beside(path)) {}

AtomicFile::~AtomicFile() {
  if (!committed_) ::unlink(file_.path().c_str());
}

void AtomicFile::append(std::span<const std::byte> bytes) {
  file_.write(size_, bytes);
  size_ += bytes.size();
}

void AtomicFile::commit() {
  file_.sync();
  rename_durably(file_.path(), path_);
  committed_ = true;
}

void write_file(const fs::path& path, std::string_view text) {
  AtomicFile file(path);
  file.append(text);
  file.commit();
}

}  // namespace ginex
