#include "ginex/gather/table.hpp"

#include "ginex/base/error.hpp"
#include "ginex/base/interrupt.hpp"
#include "ginex/base/progress.hpp"
#include "ginex/base/size.hpp"
#include "row_exchange.hpp"

namespace ginex {
namespace {

constexpr std::size_t kMostExtents = 1U << 14U;

const Group& group_of_one() {
  static const Group alone;
  return alone;
}

bool is_spread(const DatasetInfo& info, const Group& group) {
  return group.size() > 1 && !info.part_ends().empty() && info.features().width > 0;
}

/// Merges the rows on this rank's SSD with those that other ranks send.
class MergedRows final : public RowSource {
 public:
  MergedRows(const RemoteTable& remote, const NodeSubset& local, std::unique_ptr<RowSource> reader)
      : remote_(remote), local_(local), reader_(std::move(reader)) {}

  Row rows() const override { return local_.members().universe(); }
  Bytes row_bytes() const override { return reader_->row_bytes(); }

  Bytes scan(const RowSet& wanted, const PieceVisitor& visit) override {
    RemoteRows remote(remote_, wanted, local_.members());
    RowSet positions(local_.size());
    for (Row row = wanted.next(0); row < rows(); row = wanted.next(row + 1)) {
      if (local_.members().contains(row)) positions.insert(local_.position_of(row));
    }
    extents_.clear();
    Row row = wanted.next(0);
    // Delivers the wanted rows, local and remote, up to the first local one beyond this piece.
    const auto merge = [&](const RowPiece& piece) {
      for (PieceCursor cursor(piece); row < rows(); row = wanted.next(row + 1)) {
        const bool is_local = local_.members().contains(row);
        if (is_local && local_.position_of(row) >= piece.end()) break;
        if (extents_.size() == kMostExtents || (!is_local && remote.is_used_up())) deliver(visit);
        add(row, is_local ? cursor.find(local_.position_of(row)) : remote.take());
      }
      deliver(visit);
    };
    const Bytes delivered = reader_->scan(positions, merge);
    merge({});
    return delivered;
  }

 private:
  /// Extends the last extent if the row's address continues it, even across rows that are not
  /// wanted.
  void add(Row row, const std::byte* data) {
    if (!extents_.empty()) {
      RowExtent& last = extents_.back();
      const auto distance =
          std::bit_cast<std::uintptr_t>(data) - std::bit_cast<std::uintptr_t>(last.data);
      if (distance == (row - last.first) * row_bytes()) {
        last.end = row + 1;
        return;
      }
    }
    extents_.push_back({.first = row, .end = row + 1, .data = data});
  }

  void deliver(const PieceVisitor& visit) {
    if (extents_.empty()) return;
    throw_if_interrupted();
    visit({.extents = extents_, .row_bytes = row_bytes()});
    extents_.clear();
  }

  RemoteTable remote_;
  const NodeSubset& local_;
  std::unique_ptr<RowSource> reader_;  ///< By position among the local rows.
  std::vector<RowExtent> extents_;
};

/// Writes `rows` one after another, from the start of the file.
void copy_rows(RemoteRows& remote, Row rows, Bytes row_bytes, const File& file) {
  Progress progress("replicating", rows * row_bytes, "bytes");
  Buffer<std::byte> buffer(kMiB + round_up(row_bytes, kPageBytes));
  Bytes buffered = 0;
  Bytes written = 0;
  for (Row row = 0; row < rows; ++row) {
    std::copy_n(remote.take(), row_bytes, &buffer[buffered]);
    for (buffered += row_bytes; buffered >= kMiB; buffered -= kMiB, written += kMiB) {
      file.write(written, std::span(buffer).first(kMiB));
      std::copy(buffer.begin() + kMiB, buffer.begin() + buffered, buffer.begin());
      progress.advance(kMiB);
    }
  }
  file.write(written, std::span(buffer).first(round_up(buffered, kPageBytes)));
}

}  // namespace

Table::Table(const Dataset& dataset, const Group& group, IoEngine engine)
    : group_(group),
      engine_(engine),
      format_(dataset.info().features()),
      rows_(dataset.info().nodes()),
      stored_(StoredRows::of(dataset)) {
  for (const RowStretch& stretch : stored_.stretches) {
    if (stretch.row_bytes > 0 || format_.width == 0) continue;
    if (skipped_count_ == 0) skipped_ = RowSet(rows_);
    skipped_.insert_range(stretch.first, stretch.end);
    skipped_count_ += stretch.end - stretch.first;
  }
  if (!is_spread(dataset.info(), group)) return;
  spread(dataset.info().part_ends(), std::make_shared<RowServer>(group.transport()));
}

Table::Table(const Dataset& dataset, IoEngine engine) : Table(dataset, group_of_one(), engine) {}

Table::Table(const RowTable& files, FeatureInfo format, IoEngine engine)
    : group_(group_of_one()),
      engine_(engine),
      format_(std::move(format)),
      rows_(files.rows),
      stored_(StoredRows::of(files)) {}

Table::Table(const Table& like, const RowTable& files, FeatureInfo format)
    : group_(like.group_),
      engine_(like.engine_),
      format_(std::move(format)),
      rows_(files.rows),
      stored_(StoredRows::of(files)) {
  if (like.server_) spread(like.part_ends_, like.server_);
}

Table::~Table() = default;

void Table::spread(std::vector<Row> part_ends, std::shared_ptr<RowServer> server) {
  part_ends_ = std::move(part_ends);
  server_ = std::move(server);
  const Row first = group_.rank() == 0 ? 0 : part_ends_[group_.rank() - 1];
  const Row end = part_ends_[group_.rank()];
  stored_ = stored_.slice(first, end);
  number_ = server_->add(stored_, first, engine_);
  RowSet own(rows_);
  own.insert_range(first, end);
  local_.emplace(std::move(own));
}

void Table::leave_out_skipped(RowSet& rows) const {
  if (skipped_count_ == 0) return;
  for_each_member(skipped_, [&](Row row) { rows.erase(row); });
}

void Table::keep_on_device(RowSet rows) {
  leave_out_skipped(rows);
  on_device_ = std::move(rows);
  device_row_count_ = on_device_.count();
  if (skipped_count_ == 0) skipped_ = RowSet(rows_);
  for_each_member(on_device_, [&](Row row) { skipped_.insert(row); });
  skipped_count_ += device_row_count_;
}

MemoryNeeds Table::needs(const DatasetInfo& info, const Group& group) {
  const Bytes row_bytes = info.features().row_bytes();
  MemoryNeeds all = needs(info, group, row_bytes);
  const auto is_narrow = [&](const NodeType& type) {
    return type.features.row_bytes() < row_bytes;
  };
  if (std::ranges::any_of(info.node_types, is_narrow)) {
    const Bytes readers = is_spread(info, group) ? 3 : 2;
    all.push_back({"padding the rows of narrower node types",
                   RowSet::memory_needed(info.nodes()) +
                       readers * StoredRowReader::padding_memory(info.nodes(), row_bytes)});
  }
  return all;
}

MemoryNeeds Table::needs(const DatasetInfo& info, const Group& group, Bytes row_bytes) {
  if (!is_spread(info, group)) return {};
  const Bytes source = RemoteRows::memory_needed(row_bytes) + RowSet::memory_needed(info.nodes()) +
                       kMostExtents * sizeof(RowExtent);
  return {{"exchanging rows with other ranks",
           RowServer::memory_needed(info.nodes(), row_bytes, group.size()) +
               NodeSubset::memory_needed(info.nodes()) + 2 * source}};
}

void Table::replicate(RowSet rows, const std::filesystem::path& scratch) {
  leave_out_skipped(rows);
  const Row count = rows.count();
  if (count == 0) return;
  const auto file = std::make_shared<const File>(File::scratch(scratch, Access::direct));
  if (!file->reserve(round_up(count * row_bytes(), kPageBytes))) {
    throw RunError(
        "{}: the rows to replicate need {} here. Free some space, lower cluster.replication, or "
        "set io.scratch to a folder on another disk.",
        scratch.string(), format_size(count * row_bytes()));
  }
  {
    RemoteRows remote({group_.transport(), part_ends_, number_, row_bytes()}, rows, *local_rows());
    copy_rows(remote, count, row_bytes(), *file);
  }
  // In ascending order the own part lies between the replicas from before it and from after it.
  const Row end = part_ends_[group_.rank()];
  const Row first = end - stored_.rows;
  Row before = 0;
  for (Row row = rows.next(0); row < first; row = rows.next(row + 1)) ++before;
  rows.insert_range(first, end);
  local_.emplace(std::move(rows));
  const StoredRows replicas = StoredRows::of(
      RowTable{.files = {{.file = file, .end = count}}, .rows = count, .row_bytes = row_bytes()});
  const StoredRows own = std::exchange(stored_, replicas.slice(0, before));
  stored_.append(own);
  stored_.append(replicas.slice(before, count));
}

OpenTable Table::open(Bytes memory) const {
  auto reader = std::make_unique<StoredRowReader>(stored_, engine_, memory);
  const IoEngine engine = reader->engine();
  if (!local_) return {std::move(reader), engine};
  const RemoteTable remote{group_.transport(), part_ends_, number_, row_bytes()};
  return {std::make_unique<MergedRows>(remote, *local_, std::move(reader)), engine};
}

}  // namespace ginex
