// Measures a disk through the storage layer, each figure beside what plain system calls reach.

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <limits>
#include <vector>

#include "comparison.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/random.hpp"
#include "ginex/base/size.hpp"
#include "ginex/storage/array_file.hpp"
#include "ginex/storage/row_reader.hpp"
#include "tool.hpp"

namespace ginex {
namespace {

constexpr Bytes kBlockBytes = 4 * kMiB;

/// Sparse enough that few reads can be merged.
constexpr Bytes kRandomSpacing = 16 * kRandomReadBytes;

struct Settings {
  std::string folder = ".";
  Bytes file_bytes = 2048 * kMiB;
  Bytes row_bytes = 512;
  std::uint32_t threads = 32;
  std::uint32_t passes = 10;
};

double gigabytes(Bytes bytes) { return static_cast<double>(bytes) / 1e9; }

/// Leaves a full file to read. The bytes are random, so that no device can compress them away.
File time_writes(const Settings& settings) {
  Buffer<std::uint64_t> words(kBlockBytes / sizeof(std::uint64_t));
  Random random(RandomKey(0));
  std::ranges::generate(words, [&] { return random.next(); });
  const auto block = std::as_bytes(std::span(words));

  Comparison comparison("Sequential writes, synced", gigabytes(settings.file_bytes), "GB/s");
  File file = File::scratch(settings.folder, Access::direct);
  comparison.time("plain, direct", [&] {
    for (Bytes at = 0; at < settings.file_bytes; at += kBlockBytes) file.write(at, block);
    file.sync();
  });
  ArrayWriter array(File::scratch(settings.folder), npy_type<std::uint64_t>());
  comparison.time("ArrayWriter, with checksum", [&] {
    for (Bytes at = 0; at < settings.file_bytes; at += kBlockBytes) array.append_bytes(block);
    array.finish();
    array.file().sync();
  });
  return file;
}

void time_readers(Comparison& comparison, const RowTable& table, const std::vector<RowSet>& scans) {
  for (const IoEngine engine : {IoEngine::aio, IoEngine::pread}) {
    RowReader reader(table, engine, RowReader::ample_memory(table.row_bytes));
    comparison.time(fmt::format("RowReader, {}", name_of(engine)), [&] {
      for (const RowSet& wanted : scans) reader.scan(wanted, [](const RowPiece& /*piece*/) {});
    });
  }
}

void time_sequential_reads(const Settings& settings, const RowTable& table) {
  Comparison comparison("Sequential direct reads", gigabytes(settings.file_bytes), "GB/s");
  Buffer<std::byte> block(kBlockBytes);
  comparison.time("plain", [&] {
    for (Bytes at = 0; at < settings.file_bytes; at += kBlockBytes) {
      table.files.front().file->read(at, block);
    }
  });
  std::vector<RowSet> scans;
  scans.emplace_back(table.rows).insert_range(0, table.rows);
  time_readers(comparison, table, scans);
}

/// Reads the pages that hold each row, with one call a row.
void read_plainly(const RowTable& table, std::span<const Row> rows, std::uint32_t threads) {
  std::vector<std::future<void>> readers;
  readers.reserve(threads);
  for (std::uint32_t first = 0; first < threads; ++first) {
    readers.push_back(std::async(std::launch::async, [&, first] {
      Buffer<std::byte> pages(round_up(table.row_bytes, kPageBytes) + kPageBytes);
      for (std::size_t index = first; index < rows.size(); index += threads) {
        const Bytes start = rows[index] * table.row_bytes;
        const Bytes from = round_down(start, kPageBytes);
        const Bytes to = round_up(start + table.row_bytes, kPageBytes);
        table.files.front().file->read(from, std::span(pages).first(to - from));
      }
    }));
  }
  for (auto& reader : readers) reader.get();
}

void time_random_reads(const Settings& settings, const RowTable& table) {
  Random random(RandomKey(1));
  std::vector<RowSet> scans;
  std::vector<Row> rows;
  for (std::uint32_t pass = 0; pass < settings.passes; ++pass) {
    RowSet& wanted = scans.emplace_back(table.rows);
    for (Bytes at = 0; at < settings.file_bytes; at += kRandomSpacing + table.row_bytes) {
      const auto row = static_cast<Row>(random.below(table.rows));
      if (!wanted.contains(row)) rows.push_back(row);
      wanted.insert(row);
    }
  }
  Comparison comparison("Random direct reads", static_cast<double>(rows.size()) / 1e3,
                        "1000 rows/s");
  comparison.time(fmt::format("plain, {} threads", settings.threads),
                  [&] { read_plainly(table, rows, settings.threads); });
  time_readers(comparison, table, scans);
}

void measure(Settings settings) {
  settings.file_bytes = round_up(settings.file_bytes, kBlockBytes);
  const Bytes rows = settings.row_bytes == 0 ? 0 : settings.file_bytes / settings.row_bytes;
  if (rows == 0 || rows > std::numeric_limits<Row>::max()) {
    throw UsageError("--size over --row-size gives {} rows, but must give from 1 to {}.", rows,
                     std::numeric_limits<Row>::max());
  }
  fmt::print("{} in {}, rows of {}\n", format_size(settings.file_bytes), settings.folder,
             format_size(settings.row_bytes));
  const auto file = std::make_shared<const File>(time_writes(settings));
  const RowTable table{.files = {{.file = file, .end = static_cast<Row>(rows)}},
                       .rows = static_cast<Row>(rows),
                       .row_bytes = settings.row_bytes};
  time_sequential_reads(settings, table);
  time_random_reads(settings, table);
}

}  // namespace
}  // namespace ginex

int main(int argc, char** argv) {
  ginex::Settings settings;
  return ginex::Tool("Measures reads and writes on a disk, in files that it leaves no trace of")
      .text("folder", settings.folder, "A folder on the disk")
      .size("size", settings.file_bytes, "Of each of the two files that it writes")
      .size("row-size", settings.row_bytes, "Of a feature row")
      .count("threads", settings.threads, "That make the plain random reads")
      .count("passes", settings.passes, "Over the file, for the random reads")
      .run(argc, argv, [&] { ginex::measure(settings); });
}
