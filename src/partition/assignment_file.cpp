#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"
#include "ginex/dataset/node_ids.hpp"
#include "ginex/partition/assignment.hpp"

namespace ginex {
namespace {

constexpr std::size_t kLongestLine = 256;

/// Takes the file's entries in order, and checks their number.
class Entries {
 public:
  Entries(const File& file, Row nodes, unsigned parts)
      : name_(file.path().string()), parts_(parts), by_position_(nodes) {}

  /// `place` describes the entry, should it be wrong.
  template <class Place>
  void add(std::optional<std::uint64_t> part, const Place& place) {
    if (!part || *part >= parts_) {
      throw InputError("{}{} is not a part from 0 to {}. Correct it, or --parts.", name_, place(),
                       parts_ - 1);
    }
    if (count_ < by_position_.size()) by_position_[count_] = static_cast<Part>(*part);
    ++count_;
  }

  std::uint64_t count() const { return count_; }

  Assignment by_row(const Graph& graph) const {
    if (count_ != graph.nodes()) {
      throw InputError("{}: it has {} entries, but the dataset has {} nodes. Give a part for each.",
                       name_, format_count(count_), format_count(graph.nodes()));
    }
    Assignment assignment(graph.nodes());
    for (Row row = 0; row < graph.nodes(); ++row) assignment[row] = by_position_[graph.key_of(row)];
    return assignment;
  }

 private:
  std::string name_;
  unsigned parts_;
  Buffer<Part> by_position_;
  std::uint64_t count_ = 0;
};

/// Visits a file from `offset` on, in pieces of 1 MiB.
template <class Visitor>
void for_each_piece(const File& file, Bytes offset, Bytes end, const Visitor& visit) {
  Buffer<std::byte> buffer;
  for (; offset < end; offset += kMiB) {
    const std::span<std::byte> piece = buffer.room_for(std::min(kMiB, end - offset));
    file.read(offset, piece);
    visit(piece);
  }
}

void read_array(const File& file, Entries& entries) {
  const NpyHeader header = read_npy_header(file);
  const NpyType type = header.type;
  const bool is_vector = std::ranges::count(header.shape, header.elements()) > 0;
  if ((type.kind != 'i' && type.kind != 'u') || !is_vector) {
    throw InputError("{}: it holds {} of shape {}. Save one integer for each node.",
                     file.path().string(), type.name(), format_shape(header.shape));
  }
  const Bytes end = header.data_offset + header.data_bytes();
  for_each_piece(file, header.data_offset, end, [&](std::span<std::byte> piece) {
    for (; !piece.empty(); piece = piece.subspan(type.bytes)) {
      const std::span<std::byte> element = piece.first(type.bytes);
      if (!type.big_endian) std::ranges::reverse(element);
      std::uint64_t value = type.kind == 'i' && element[0] >= std::byte{0x80} ? ~0ULL : 0;
      for (const std::byte digit : element) value = value << 8U | std::to_integer<unsigned>(digit);
      entries.add(value, [&] {
        return fmt::format(": entry {}: {}", entries.count(), static_cast<std::int64_t>(value));
      });
    }
  });
}

void read_lines(const File& file, Entries& entries) {
  std::string line;
  std::uint64_t number = 0;
  const auto end_line = [&] {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    line.erase(0, line.find_first_not_of(" \t"));
    if (!line.empty()) {
      entries.add(id_as_row(canonical_id(line), kMostParts), [&] {
        return fmt::format(":{}: a line holds one number, and {:?}", number, line.substr(0, 40));
      });
    }
    line.clear();
  };
  for_each_piece(file, 0, file.size(), [&](std::span<std::byte> piece) {
    for (const char letter : view_as<char>(piece)) {
      if (letter == '\n') {
        end_line();
      } else if (line.size() < kLongestLine) {
        line += letter;
      }
    }
  });
  end_line();
}

}  // namespace

Assignment read_assignment(const std::filesystem::path& path, const Graph& graph, unsigned parts) {
  const File file = File::open(path);
  Entries entries(file, graph.nodes(), parts);
  if (path.extension() == ".npy") {
    read_array(file, entries);
  } else {
    read_lines(file, entries);
  }
  return entries.by_row(graph);
}

}  // namespace ginex
