#include "ginex/storage/array_file.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "ginex/base/error.hpp"

namespace ginex {

ArrayFile::ArrayFile(File file) : file_(std::move(file)), header_(read_npy_header(file_)) {}

void ArrayFile::expect(NpyType type, const Shape& shape) const {
  if (header_.type == type && header_.shape == shape && !header_.fortran_order) return;
  throw InputError("{}: expected {} of shape {}, but found {} of shape {}{}. Write it again.",
                   file_.path().string(), type.name(), format_shape(shape), header_.type.name(),
                   format_shape(header_.shape), header_.fortran_order ? " in Fortran order" : "");
}

Bytes ArrayFile::offset_of(NpyType type, std::uint64_t first, std::uint64_t count) const {
  if (type != header_.type) expect(type, header_.shape);
  if (first > size() || count > size() - first) {
    throw InputError(
        "{}: {} values from position {} on are needed, but it has {}. It is damaged, or the file "
        "that points into it is; write them again.",
        file_.path().string(), count, first, size());
  }
  return header_.data_offset + first * type.bytes;
}

ArrayWriter::ArrayWriter(File file, NpyType type, Shape inner)
    : file_(std::move(file)), type_(type), inner_(std::move(inner)), buffer_(kBufferBytes) {}

void ArrayWriter::append_bytes(std::span<const std::byte> bytes) {
  if (buffered_ + bytes.size() > kBufferBytes) {
    write_data({buffer_.data(), std::exchange(buffered_, 0)});
  }
  if (buffered_ == 0 && bytes.size() >= kBufferBytes / 4) {
    write_data(bytes);
    return;
  }
  std::ranges::copy(bytes, buffer_.data() + buffered_);
  buffered_ += bytes.size();
}

void ArrayWriter::write_data(std::span<const std::byte> bytes) {
  file_.write(kPageBytes + written_, bytes);
  checksum_.add(bytes);
  written_ += bytes.size();
}

void ArrayWriter::finish() {
  write_data({buffer_.data(), std::exchange(buffered_, 0)});
  buffer_ = {};
  const Bytes row_bytes = NpyHeader{.type = type_, .shape = inner_}.data_bytes();
  if (row_bytes > 0 && written_ % row_bytes != 0) {
    throw std::logic_error(file_.path().string() + " ends inside a row");
  }
  Shape shape = inner_;
  shape.insert(shape.begin(), row_bytes == 0 ? 0 : written_ / row_bytes);
  const std::string header = encode_npy_header(type_, shape);
  file_.write(0, std::as_bytes(std::span(header)));
  checksum_.add(header);
}

}  // namespace ginex
