#include <unistd.h>

#include "ginex/storage/file.hpp"
#include "ginex/storage/folder.hpp"
#include "io_error.hpp"

namespace ginex {
namespace {

File claim_beside(const std::filesystem::path& path) {
  std::optional<File> file = File::claim(partial_name(path));
  if (!file) throw_in_use(path);
  return std::move(*file);
}

}  // namespace

AtomicFile::AtomicFile(const std::filesystem::path& path)
    : path_(path), file_(claim_beside(path)) {}

AtomicFile::~AtomicFile() {
  if (!committed_) ::unlink(file_.path().c_str());
}

void AtomicFile::append(std::span<const std::byte> bytes) {
  file_.write(size_, bytes);
  size_ += bytes.size();
}

void AtomicFile::commit() {
  file_.sync();
  rename_path(file_.path(), path_);
  committed_ = true;
  sync_name(path_);
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  AtomicFile file(path);
  file.append(text);
  file.commit();
}

}  // namespace ginex
