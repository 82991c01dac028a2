#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "ginex/storage/file.hpp"

namespace ginex {

/// Bytes that are read once, from front to back.
class Stream {
 public:
  explicit Stream(std::string name) : name_(std::move(name)) {}
  virtual ~Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  const std::string& name() const { return name_; }

  /// Returns the bytes read, which are none only at the end.
  virtual std::size_t read_some(std::span<std::byte> into) = 0;

  /// Stops early at the end.
  virtual void skip(Bytes bytes);

  /// Returns the bytes read, which are fewer than asked only at the end.
  std::size_t fill(std::span<std::byte> into);

  /// Reading past the end is an InputError.
  void read(std::span<std::byte> into);

  /// Adds up to `bytes` to a text. False if there were fewer.
  bool append_to(std::string& text, std::size_t bytes);

  /// Reads what is left, which is when an archive checks a member's checksum.
  void drain() { skip(Bytes{1} << 62U); }

 private:
  std::string name_;
};

/// Something that can be read any number of times: a file, or what a file holds in packed form.
struct Input {
  std::string name;  ///< For messages.
  std::function<std::unique_ptr<Stream>()> open;
  std::optional<Bytes> size;
  std::optional<std::filesystem::path> path;  ///< If it is a plain file.
  Bytes memory = 0;                           ///< If its bytes are held there.

  /// The first bytes, or all if there are fewer.
  std::string head(std::size_t bytes) const;

  /// The file itself, or else a copy in `scratch`.
  File seekable(const std::filesystem::path& scratch) const;
};

Input file_input(const std::filesystem::path& path);

/// All of standard input, as a copy in `scratch`.
Input standard_input(const std::filesystem::path& scratch);

/// Bytes that are in memory already.
Input text_input(std::string name, std::string bytes);

/// The `bytes` of a file from `offset` on.
Input slice_input(std::string name, std::shared_ptr<const File> file, Bytes offset, Bytes bytes);

/// The files of a folder or an archive, by their path within it.
using Bundle = std::map<std::string, Input>;

Bundle folder_files(const std::filesystem::path& folder);

/// What the input holds, if its first bytes say that it is compressed, and otherwise the input.
Input unpacked(const Input& input);

/// Whether it is a zip or a tar archive.
bool is_archive(const Input& input);

/// An archive's files, or a torch file's arrays. A compressed tar archive can only be read from its
/// start, so it is unpacked into `scratch`, once.
Bundle archive_members(const Input& archive, const std::filesystem::path& scratch);

// Defined in archive_libarchive.cpp, or without libarchive in archive_absent.cpp.
Input decompressed(const Input& input);
Bundle archive_files(const Input& archive, const std::filesystem::path& scratch);

}  // namespace ginex
