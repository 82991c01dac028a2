#include "ginex/storage/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string_view>

#include "ginex/base/error.hpp"
#include "ginex/storage/file.hpp"

namespace ginex {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::uint32_t kLongestHeader = 64 * kKiB;
constexpr Bytes kLargestArray = Bytes{1} << 62U;

std::string_view without_leading(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

/// The header is a Python dict literal. Gives what follows a key's colon, or nothing.
std::string_view value_of(std::string_view dict, std::string_view key) {
  const std::size_t found = dict.find(key);
  if (found == std::string_view::npos) return {};
  return without_leading(without_leading(dict.substr(found + key.size()), "'\" :"), " ");
}

/// Takes a number off the front of `text`.
template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  Number number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return {};
  text.remove_prefix(rest - text.data());
  return number;
}

std::optional<NpyType> parse_type(std::string_view text) {
  const bool big_endian = text.starts_with('>');
  text = without_leading(text, "<>|=");
  if (text.empty() || std::string_view("biufSU").find(text.front()) == std::string_view::npos) {
    return {};
  }
  const char kind = text.front();
  text.remove_prefix(1);
  const std::uint32_t bytes =
      take_number<std::uint16_t>(text).value_or(0) * (kind == 'U' ? 4U : 1U);
  if (bytes == 0) return {};
  return NpyType{.kind = kind, .bytes = bytes, .big_endian = big_endian && bytes > 1};
}

std::optional<Shape> parse_shape(std::string_view text) {
  if (!text.starts_with('(')) return {};
  text = without_leading(text, "( ");
  Shape shape;
  while (!text.starts_with(')')) {
    const std::optional<std::uint64_t> length = take_number<std::uint64_t>(text);
    if (!length) return {};
    shape.push_back(*length);
    text = without_leading(text, "L, ");  // Python 2 wrote 10L.
  }
  return shape;
}

bool has_sane_size(const NpyHeader& header) {
  Bytes bytes = header.type.bytes;
  for (const std::uint64_t length : header.shape) {
    if (length > kLargestArray / bytes) return false;
    bytes *= std::max<std::uint64_t>(length, 1);
  }
  return true;
}

[[noreturn]] void throw_damaged(const std::string& name) {
  throw InputError("{}: its .npy header is damaged. Save the array again with numpy.save.", name);
}

}  // namespace

std::string NpyType::name() const {
  const std::string_view order = big_endian ? "big-endian " : "";
  switch (kind) {
    case 'b':
      return "bool";
    case 'i':
      return fmt::format("{}int{}", order, 8 * bytes);
    case 'u':
      return fmt::format("{}uint{}", order, 8 * bytes);
    case 'f':
      return fmt::format("{}float{}", order, 8 * bytes);
    default:
      return "text";
  }
}

std::string format_shape(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::uint64_t NpyHeader::elements() const {
  std::uint64_t count = 1;
  for (const std::uint64_t length : shape) count *= length;
  return count;
}

NpyHeader read_npy_header(const ByteSource& source, const std::string& name) {
  std::array<char, kMagic.size() + 2> start{};
  source(std::as_writable_bytes(std::span(start)));
  const char version = start[kMagic.size()];
  if (std::string_view(start.data(), kMagic.size()) != kMagic || version < 1 || version > 3) {
    throw InputError("{}: this is not a .npy file. Save the array with numpy.save.", name);
  }
  std::uint32_t length = 0;
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  source(std::as_writable_bytes(std::span(&length, 1)).first(length_bytes));
  if (length > kLongestHeader) throw_damaged(name);
  std::string dict(length, '\0');
  source(std::as_writable_bytes(std::span(dict)));

  const std::string_view type_text = value_of(dict, "descr");
  const std::string_view order = value_of(dict, "fortran_order");
  const std::optional<Shape> shape = parse_shape(value_of(dict, "shape"));
  if (type_text.empty() || !shape || !(order.starts_with("True") || order.starts_with("False"))) {
    throw_damaged(name);
  }
  const std::optional<NpyType> type = parse_type(type_text);
  if (!type) {
    throw InputError(
        "{}: it holds objects, records or another type that is neither a real number nor text. "
        "Convert it with astype, and save it again.",
        name);
  }
  NpyHeader header{.type = *type,
                   .shape = *shape,
                   .fortran_order = order.starts_with("True"),
                   .data_offset = start.size() + length_bytes + length};
  if (!has_sane_size(header)) throw_damaged(name);
  return header;
}

NpyHeader read_npy_header(const File& file) {
  Bytes position = 0;
  const ByteSource source = [&](std::span<std::byte> into) {
    file.read(position, into);
    position += into.size();
  };
  NpyHeader header = read_npy_header(source, file.path().string());
  const Bytes end = header.data_offset + header.data_bytes();
  if (file.size() < end) throw_truncated(file, end);
  return header;
}

std::string encode_npy_header(NpyType type, const Shape& shape) {
  constexpr std::size_t kDictBytes = kPageBytes - kMagic.size() - 4;
  std::string header(kMagic);
  header += {1, 0, static_cast<char>(kDictBytes % 256), static_cast<char>(kDictBytes / 256)};
  header += fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                        type.big_endian ? '>' : '<', type.kind,
                        type.kind == 'U' ? type.bytes / 4 : type.bytes, format_shape(shape));
  header.resize(kPageBytes - 1, ' ');
  return header + '\n';
}

}  // namespace ginex
