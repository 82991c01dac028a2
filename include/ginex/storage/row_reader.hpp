#pragma once

#include <memory>
#include <vector>

#include "ginex/base/choices.hpp"
#include "ginex/storage/file.hpp"
#include "ginex/storage/row_source.hpp"

namespace ginex {

/// A file that holds the rows [first, end) of a table, one after another from byte `offset`.
struct RowFile {
  std::shared_ptr<const File> file;  ///< Best opened with `Access::direct`.
  Bytes offset = 0;
  Row first = 0;
  Row end = 0;
  Bytes missing_tail = 0;  ///< By how many bytes the last row is short.
};

/// Rows of one width, in ascending files. Rows between two files are not there to be read.
struct RowTable {
  std::vector<RowFile> files;
  Row rows = 0;
  Bytes row_bytes = 0;
};

/// What one more read costs, in bytes of a sequential one. Shorter gaps are read through.
inline constexpr Bytes kRandomReadBytes = 10'000;

/// Reads the wanted rows of a table in file order, at a deep queue, merging near neighbours.
class RowReader final : public RowSource {
 public:
  /// Its buffers take `memory`, which is at least `least_memory`. More than `ample_memory` is no
  /// use.
  RowReader(RowTable table, IoEngine engine, Bytes memory);
  ~RowReader() override;

  static Bytes least_memory(Bytes row_bytes);
  static Bytes ample_memory(Bytes row_bytes);

  /// Turns to another table of the same width, keeping the buffers and the engine.
  void read_from(RowTable table);

  /// The engine in use, never `automatic`.
  IoEngine engine() const;

  Row rows() const override;
  Bytes row_bytes() const override;
  Bytes scan(const RowSet& wanted, const PieceVisitor& visit) override;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ginex
