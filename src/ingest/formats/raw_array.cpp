#include "raw_array.hpp"

#include <hwy/base.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "encoding.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "ginex/dataset/elements.hpp"
#include "spelling.hpp"

namespace ginex {
namespace {

constexpr std::size_t kElementsPerRead = 64 * kKiB;

/// Calls `action` with a value of the first of `Types` that is `bytes` wide. False if none is.
template <class... Types, class Action>
bool with_width(std::uint32_t bytes, const Action& action) {
  return ((sizeof(Types) == bytes && (action(Types{}), true)) || ...);
}

template <class Action>
bool with_number_type(NpyType type, const Action& action) {
  using std::int8_t, std::int16_t, std::int32_t, std::int64_t;
  using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t;
  if (type.kind == 'f') {
    return with_width<hwy::float16_t, float, double, long double>(type.bytes, action);
  }
  if (type.kind == 'i') return with_width<int8_t, int16_t, int32_t, int64_t>(type.bytes, action);
  return with_width<uint8_t, uint16_t, uint32_t, uint64_t>(type.bytes, action);
}

bool is_text(NpyType type) { return type.kind == 'S' || type.kind == 'U'; }

template <class Target>
void convert(const Elements& from, Target* into, std::size_t into_stride) {
  if constexpr (std::is_same_v<Target, float>) {
    // One at a time, float16 is converted in software, which is ten times as slow.
    if (from.type.kind == 'f' && from.type.bytes == 2 && !from.type.big_endian &&
        from.stride == 1 && into_stride == 1)
      return widen(from.bytes.first(2 * from.count), ElementType::float16, {into, from.count});
  }
  with_number_type(from.type, [&]<class Stored>(Stored /*tag*/) {
    const std::byte* next = from.bytes.data();
    const std::size_t step = from.stride * sizeof(Stored);
    const bool swapped = from.type.big_endian;
    for (std::size_t index = 0; index < from.count; ++index, next += step) {
      Stored value{};
      auto* bytes = reinterpret_cast<std::byte*>(&value);
      std::memcpy(bytes, next, sizeof(Stored));
      if (swapped) std::reverse(bytes, bytes + sizeof(Stored));
      if constexpr (std::is_same_v<Stored, hwy::float16_t>) {
        into[index * into_stride] = static_cast<Target>(hwy::F32FromF16(value));
      } else {
        into[index * into_stride] = static_cast<Target>(value);
      }
    }
  });
}

void to_texts(const Elements& from, Cells& cells, const std::string& file) {
  cells.reset(Cells::Form::text);
  const std::string_view all(reinterpret_cast<const char*>(from.bytes.data()), from.bytes.size());
  const char* wide = from.type.big_endian ? "UTF-32BE" : "UTF-32LE";
  for (std::size_t index = 0; index < from.count; ++index) {
    std::string text(all.substr(index * from.stride * from.type.bytes, from.type.bytes));
    if (from.type.kind == 'U') text = to_utf8(text, wide, file);
    cells.add_text(std::string(trimmed(text.substr(0, text.find('\0')))));
  }
}

/// Some bytes, and then the rest of another stream.
class PrefixedStream final : public Stream {
 public:
  PrefixedStream(std::string prefix, std::unique_ptr<Stream> rest)
      : Stream(rest->name()), prefix_(std::move(prefix)), rest_(std::move(rest)) {}

  std::size_t read_some(std::span<std::byte> into) override {
    if (prefix_.empty()) return rest_->read_some(into);
    const std::size_t bytes = prefix_.copy(reinterpret_cast<char*>(into.data()), into.size());
    prefix_.erase(0, bytes);
    return bytes;
  }

  void skip(Bytes bytes) override {
    rest_->skip(bytes - std::min<Bytes>(bytes, prefix_.size()));
    prefix_.erase(0, bytes);
  }

 private:
  std::string prefix_;
  std::unique_ptr<Stream> rest_;
};

}  // namespace

RawArray::RawArray(Input from, NpyHeader described)
    : input(std::move(from)), header(std::move(described)) {
  if (!is_text(header.type) && !with_number_type(header.type, [](auto /*tag*/) {})) {
    throw InputError("{}: its type, {}, cannot be read. Convert it with astype.", input.name,
                     header.type.name());
  }
  Bytes needed = header.type.bytes;
  bool overflows = false;
  for (const std::uint64_t length : header.shape) {
    overflows = __builtin_mul_overflow(needed, length, &needed) || overflows;
  }
  const Bytes size = input.size.value_or(std::numeric_limits<Bytes>::max());
  if (overflows || header.data_offset > size || needed > size - header.data_offset) {
    throw InputError(
        "{}: it is truncated: {} of shape {} takes more than its {} bytes. Copy or save it again.",
        input.name, header.type.name(), format_shape(header.shape), format_count(size));
  }
}

std::unique_ptr<Stream> RawArray::open_at(std::uint64_t element) const {
  std::unique_ptr<Stream> stream = input.open();
  stream->skip(header.data_offset + element * header.type.bytes);
  return stream;
}

std::vector<std::uint64_t> RawArray::read_sizes(std::size_t count) const {
  if (header.elements() != count) {
    throw InputError("{}: expected {} number(s), but its shape is {}. Save the array again.",
                     input.name, count, format_shape(header.shape));
  }
  ElementReader reader(*this);
  std::vector<std::uint64_t> sizes(count);
  for (std::uint64_t& size : sizes) size = reader.next_index();
  return sizes;
}

bool is_npy(const Input& input) { return input.head(6) == "\x93NUMPY"; }

RawArray npy_array(const Input& input) {
  const Input plain = unpacked(input);
  const std::unique_ptr<Stream> stream = plain.open();
  return {plain, read_npy_header([&](auto into) { stream->read(into); }, input.name)};
}

Input as_npy(const Input& data, const NpyHeader& header, Bytes offset) {
  std::string prefix = encode_npy_header(header.type, header.shape);
  if (header.fortran_order) prefix.replace(prefix.find("False"), 5, "True ");
  Input input{.name = data.name, .memory = data.memory};
  if (data.size) input.size = prefix.size() + *data.size - std::min(offset, *data.size);
  input.open = [=] {
    std::unique_ptr<Stream> rest = data.open();
    rest->skip(offset);
    return std::make_unique<PrefixedStream>(prefix, std::move(rest));
  };
  return input;
}

void Elements::to_cells(Cells& cells, const std::string& file) const {
  if (is_text(type)) {
    to_texts(*this, cells, file);
  } else if (type.kind == 'f') {
    cells.reset(Cells::Form::reals);
    cells.reals.resize(count);
    cells.exact_below = type.bytes > 4 ? 0x1p53 : (type.bytes == 4 ? 0x1p24 : 0x1p11);
    convert(*this, cells.reals.data(), 1);
  } else {
    cells.reset(Cells::Form::integers);
    cells.integers.resize(count);
    convert(*this, cells.integers.data(), 1);
    if (type.kind == 'u' && type.bytes == 8) cells.spell_if_wrapped();
  }
}

void Elements::to_floats(std::span<float> into, std::size_t into_stride) const {
  if (type == npy_type<float>() && stride == 1 && into_stride == 1) {
    std::memcpy(into.data(), bytes.data(), count * sizeof(float));
  } else {
    convert(*this, into.data(), into_stride);
  }
}

ElementReader::ElementReader(const RawArray& array)
    : stream_(array.open_at(0)), type_(array.header.type), left_(array.header.elements()) {
  if (is_text(type_))
    throw InputError("{}: expected numbers, but found text. Convert it with astype.",
                     stream_->name());
}

std::size_t ElementReader::advance() {
  if (next_ == held_) {
    if (left_ == 0)
      throw InputError("{}: it has too few elements. Save the array again.", stream_->name());
    held_ = std::min(left_, kElementsPerRead);
    left_ -= held_;
    next_ = 0;
    bytes_.resize(held_ * type_.bytes);
    stream_->read(bytes_);
    if (left_ == 0) stream_->drain();
    Elements{.type = type_, .bytes = bytes_, .count = held_}.to_cells(cells_, stream_->name());
  }
  return next_++;
}

double ElementReader::next_number() { return cells_.number(advance(), '.').value_or(0); }

std::uint64_t ElementReader::next_index() {
  const std::size_t at = advance();
  const std::int64_t index = cells_.integer_id(at).value_or(-1);
  if (index >= 0) return index;
  std::string spare;
  throw InputError("{}: {} is not a whole number of 0 or more. Save the array again.",
                   stream_->name(), cells_.text(at, spare));
}

}  // namespace ginex
