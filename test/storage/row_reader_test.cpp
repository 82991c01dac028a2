#include "ginex/storage/row_reader.hpp"

#include <fcntl.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cerrno>
#include <cstring>

#include "ginex/base/error.hpp"
#include "ginex/base/random.hpp"
#include "ginex/storage/system_calls.hpp"
#include "support/workspace.hpp"

namespace ginex::test {
namespace {

/// Random rows, stored in two files.
struct StoredRows {
  StoredRows(Row count, Bytes width) : rows(count), row_bytes(width), bytes(count * width, '\0') {
    Random random{RandomKey(width)};
    for (char& byte : bytes) byte = static_cast<char>(random.next());
    write_file(temp / "a", std::string(kPageBytes, 'x') + bytes.substr(0, rows / 3 * row_bytes));
    write_file(temp / "b", bytes.substr(rows / 3 * row_bytes));
  }

  RowTable table() const {
    const auto open = [&](const char* name) {
      return std::make_shared<File>(File::open(temp / name, Access::direct));
    };
    return {.files = {{.file = open("a"), .offset = kPageBytes, .first = 0, .end = rows / 3},
                      {.file = open("b"), .first = rows / 3, .end = rows}},
            .rows = rows,
            .row_bytes = row_bytes};
  }

  /// Whether a scan for about one row in `sparsity`, and the last, gives each its bytes.
  bool scans_right(RowReader& reader, std::uint64_t sparsity) const {
    RowSet wanted(rows);
    Random random{RandomKey(sparsity)};
    for (Row row = 0; row < rows; ++row) {
      if (random.below(sparsity) == 0 || row + 1 == rows) wanted.insert(row);
    }
    Row next = wanted.next(0);
    bool same = true;
    reader.scan(wanted, [&](const RowPiece& piece) {
      for (PieceCursor cursor(piece); next < piece.end(); next = wanted.next(next + 1)) {
        same = same && std::memcmp(cursor.find(next), &bytes[next * row_bytes], row_bytes) == 0;
      }
    });
    return same && next == rows;
  }

  TempFolder temp;
  Row rows;
  Bytes row_bytes;
  std::string bytes;
};

/// Takes few requests at a time, sometimes none, and cuts reads short.
struct GrudgingKernel : SystemCalls {
  int io_submit(io_context_t context, std::span<iocb*> requests) override {
    if (++calls % 5 == 0) return -EAGAIN;
    return SystemCalls::io_submit(context,
                                  requests.first(std::min<std::size_t>(requests.size(), 3)));
  }
  int io_getevents(io_context_t context, std::span<io_event> events) override {
    if (++calls % 7 == 0) return -EINTR;
    const int count = SystemCalls::io_getevents(context, events);
    if (count > 0) events[0].res /= 2;
    return count;
  }
  ssize_t pread(int descriptor, std::span<std::byte> into, off_t offset) override {
    return SystemCalls::pread(descriptor, into.first(std::min(into.size(), kPageBytes)), offset);
  }
  int calls = 0;
};

/// Takes O_DIRECT when a file is opened, and then refuses every direct read.
struct FickleFileSystem : SystemCalls {
  static bool is_direct(int descriptor) { return (::fcntl(descriptor, F_GETFL) & O_DIRECT) != 0; }

  ssize_t pread(int descriptor, std::span<std::byte> into, off_t offset) override {
    return is_direct(descriptor) ? -EINVAL : SystemCalls::pread(descriptor, into, offset);
  }
  int io_submit(io_context_t context, std::span<iocb*> requests) override {
    if (is_direct(requests.front()->aio_fildes)) return -EINVAL;
    return SystemCalls::io_submit(context, requests.first(1));
  }
};

struct FailingQueue : SystemCalls {
  int io_getevents(io_context_t context, std::span<io_event> events) override {
    return ++calls > 3 ? -EINVAL : SystemCalls::io_getevents(context, events.first(1));
  }
  int calls = 0;
};

struct PlainKernel : SystemCalls {
  int open(const char* path, int flags) override {
    return (flags & O_DIRECT) != 0 ? -EINVAL : SystemCalls::open(path, flags);
  }
  int io_setup(int /*depth*/, io_context_t* /*context*/) override { return -EAGAIN; }
};

}  // namespace

TEST_CASE("a scan gives the bytes of a plain read, at any width and density") {
  const Bytes row_bytes = 4 * GENERATE(1, 100, 1433, 8415, 300'000);
  const StoredRows stored(static_cast<Row>(6'000'000 / row_bytes), row_bytes);
  for (const IoEngine engine : {IoEngine::aio, IoEngine::pread}) {
    for (const Bytes memory : {Bytes{0}, RowReader::ample_memory(row_bytes)}) {
      RowReader reader(stored.table(), engine, memory);
      for (const std::uint64_t sparsity : {1, 7, 5000}) CHECK(stored.scans_right(reader, sparsity));
    }
  }
}

TEST_CASE("partial submissions and short reads are completed") {
  const StoredRows stored(5000, 400);
  GrudgingKernel kernel;
  const ScopedSystemCalls scope(kernel);
  RowReader reader(stored.table(), IoEngine::aio, 0);
  CHECK(stored.scans_right(reader, 40));
  CHECK(stored.scans_right(reader, 1));
}

TEST_CASE("without direct or asynchronous I/O, auto falls back and aio is refused") {
  const StoredRows stored(5000, 400);
  PlainKernel kernel;
  const ScopedSystemCalls scope(kernel);
  RowReader reader(stored.table(), IoEngine::automatic, 0);
  CHECK(reader.engine() == IoEngine::pread);
  CHECK(stored.scans_right(reader, 3));
  CHECK_THROWS_AS(RowReader(stored.table(), IoEngine::aio, 0), RunError);
}

TEST_CASE("direct reads that are refused after all go through the page cache") {
  const StoredRows stored(5000, 400);
  FickleFileSystem file_system;
  const ScopedSystemCalls scope(file_system);
  RowReader reader(stored.table(), GENERATE(IoEngine::aio, IoEngine::pread), 0);
  CHECK(stored.scans_right(reader, 40));
}

TEST_CASE("a queue that fails with reads in flight loses none of them") {
  const StoredRows stored(5000, 400);
  FailingQueue kernel;
  const ScopedSystemCalls scope(kernel);
  RowReader reader(stored.table(), IoEngine::aio, 0);
  CHECK(stored.scans_right(reader, 40));
  CHECK(stored.scans_right(reader, 1));
}

TEST_CASE("a file that is cut short while open is an error, never stale bytes") {
  const StoredRows stored(5000, 400);
  RowReader reader(stored.table(), GENERATE(IoEngine::aio, IoEngine::pread), 0);
  std::filesystem::resize_file(stored.temp / "b", 100'000);
  CHECK_THROWS_AS(stored.scans_right(reader, 2), InputError);
}

}  // namespace ginex::test
