#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <numeric>

#include "arrow_cells.hpp"
#include "ginex/base/error.hpp"
#include "pandas_index.hpp"
#include "parquet_pages.hpp"
#include "readers.hpp"

namespace ginex {
namespace {

constexpr std::int64_t kBatchValues = 256 * kKiB;
constexpr std::int64_t kBatchBytes = 4 * kMiB;
constexpr std::int64_t kReadBufferBytes = 16 * kKiB;

/// What writers put in a column's dictionary and in one of its pages, unless told otherwise.
constexpr std::int64_t kUsualPageBytes = 2 * kMiB;

/// Lets Arrow read through `File`, and keeps a failure to throw it once Arrow has returned.
class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowFile(File file)
      : file_(std::move(file)), size_(static_cast<std::int64_t>(file_.size())) {}

  const File& file() const { return file_; }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* into) override {
    try {
      const std::span room(static_cast<std::byte*>(into), bytes);
      const auto got = static_cast<std::int64_t>(file_.read_some(position_, room));
      position_ += got;
      return got;
    } catch (const Error& error) {
      failure_ = std::current_exception();
      return arrow::Status::IOError(error.what());
    }
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(std::min(bytes, size_),
                                                                      arrow::system_memory_pool()));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t got, Read(buffer->size(), buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(got));
    return buffer;
  }

 private:
  File file_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  std::exception_ptr failure_;
};

/// One open Parquet file.
class ParquetFile {
 public:
  ParquetFile(const Input& input, const std::filesystem::path& scratch)
      : name_(input.name), file_(std::make_shared<ArrowFile>(input.seekable(scratch))) {
    parquet::ReaderProperties reading(arrow::system_memory_pool());
    reading.enable_buffered_stream();
    reading.set_buffer_size(kReadBufferBytes);
    reading.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties converting(/*use_threads=*/false);
    converting.set_pre_buffer(false);
    converting.set_arrow_extensions_enabled(true);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file_, reading));
    reader_ =
        checked(builder.memory_pool(arrow::system_memory_pool())->properties(converting)->Build());
    metadata_ = reader_->parquet_reader()->metadata();
  }

  TableInfo describe(std::optional<IndexRange>& range) const {
    TableInfo table{.name = name_, .has_header = true, .rows = metadata_->num_rows()};
    for (const parquet::arrow::SchemaField& field : reader_->manifest().schema_fields) {
      table.columns.push_back(column_of(*field.field));
    }
    const auto keys = metadata_->key_value_metadata();
    range = read_pandas_index(keys ? keys->Get("pandas").ValueOr("") : "", table);
    if (table.columns.empty()) table.columns = numbered_columns(1);
    for (int group = 0; group < metadata_->num_row_groups(); ++group) {
      const Bytes pages =
          sum_over_chunks(group, [&](const auto& chunk) { return page_memory(chunk); });
      table.memory = std::max(table.memory, pages);
    }
    return table;
  }

  void scan(const Selection& selection, const std::optional<IndexRange>& range,
            const RawTable::Visitor& visit) {
    const std::size_t stored = reader_->manifest().schema_fields.size();
    std::vector<std::size_t> fields = selection.columns;
    std::ranges::sort(fields);
    fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
    TableBatch batch{.file = name_, .columns = std::vector<Cells>(selection.columns.size())};
    std::uint64_t done = 0;
    for (int group = 0; group < metadata_->num_row_groups(); ++group) {
      const std::int64_t rows = metadata_->RowGroup(group)->num_rows();
      if (rows <= 0) continue;
      const std::int64_t values =
          sum_over_chunks(group, [](const auto& chunk) { return chunk.num_values(); });
      const std::int64_t bytes =
          sum_over_chunks(group, [](const auto& chunk) { return chunk.total_uncompressed_size(); });
      reader_->set_batch_size(1 + std::min(kBatchValues / std::max<std::int64_t>(values / rows, 4),
                                           kBatchBytes / std::max<std::int64_t>(bytes / rows, 1)));
      const auto batches = checked(reader_->GetRecordBatchReader({group}, leaves_of(fields)));
      while (const std::shared_ptr<arrow::RecordBatch> records = checked(batches->Next())) {
        batch.first_row = std::exchange(done, done + records->num_rows());
        batch.rows = records->num_rows();
        for (std::size_t index = 0; index < batch.columns.size(); ++index) {
          if (selection.columns[index] >= stored) {
            fill_from(range.value_or(IndexRange()), batch, batch.columns[index]);
            continue;
          }
          const auto field = std::ranges::lower_bound(fields, selection.columns[index]);
          const auto array = records->column(static_cast<int>(field - fields.begin()));
          check(array->Validate());
          to_cells(*array, batch.columns[index]);
        }
        visit(batch);
      }
    }
  }

 private:
  static void fill_from(IndexRange range, const TableBatch& batch, Cells& cells) {
    cells.reset(Cells::Form::integers);
    for (std::uint64_t row = batch.first_row; row < batch.first_row + batch.rows; ++row) {
      cells.integers.push_back(static_cast<std::int64_t>(range.start + row * range.step));
    }
  }

  std::int64_t page_memory(const parquet::ColumnChunkMetaData& chunk) const {
    const std::int64_t bytes = chunk.total_uncompressed_size();
    const std::int64_t usual = 2 * std::clamp(bytes, kReadBufferBytes, kUsualPageBytes);
    if (bytes <= kUsualPageBytes) return usual;
    const std::int64_t dictionary =
        chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0;
    const std::int64_t data = chunk.data_page_offset();
    const PageSizes pages =
        measure_pages(file_->file(), dictionary > 0 ? std::min(dictionary, data) : data,
                      chunk.total_compressed_size(), name_);
    return pages.largest <= Bytes{kUsualPageBytes} ? usual
                                                   : static_cast<std::int64_t>(pages.memory);
  }

  void check(const arrow::Status& status) const {
    file_->rethrow_failure();
    if (status.ok()) return;
    throw InputError("{}: this Parquet file is truncated or corrupt ({}). Copy or save it again.",
                     name_, status.message());
  }

  template <class T>
  T checked(arrow::Result<T> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  template <class Measure>
  std::int64_t sum_over_chunks(int group, const Measure& measure) const {
    const auto chunks = metadata_->RowGroup(group);
    std::int64_t sum = 0;
    for (int leaf = 0; leaf < chunks->num_columns(); ++leaf)
      sum += measure(*chunks->ColumnChunk(leaf));
    return sum;
  }

  /// Parquet stores a nested field as one column for each of its leaves.
  std::vector<int> leaves_of(const std::vector<std::size_t>& fields) const {
    const parquet::SchemaDescriptor& schema = *metadata_->schema();
    std::vector<int> leaves;
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      const std::size_t field = schema.group_node()->FieldIndex(*schema.GetColumnRoot(leaf));
      if (std::ranges::binary_search(fields, field)) leaves.push_back(leaf);
    }
    return leaves;
  }

  std::string name_;
  std::shared_ptr<ArrowFile> file_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
};

class ParquetTable final : public RawTable {
 public:
  ParquetTable(Input input, std::filesystem::path scratch)
      : input_(std::move(input)), scratch_(std::move(scratch)) {
    with_file([&](ParquetFile& file) { mutable_info() = file.describe(range_); });
  }

  void scan(const Selection& selection, const Visitor& visit) const override {
    with_file([&](ParquetFile& file) { file.scan(selection, range_, visit); });
  }

 private:
  template <class Action>
  void with_file(const Action& action) const {
    try {
      ParquetFile file(input_, scratch_);
      action(file);
    } catch (const parquet::ParquetException& fault) {
      throw InputError("{}: its Parquet metadata is damaged ({}). Copy or save it again.",
                       input_.name, fault.what());
    }
  }

  Input input_;
  std::filesystem::path scratch_;
  std::optional<IndexRange> range_;
};

}  // namespace

TablePtr parquet_table(const Input& input, const TableHints& hints) {
  return std::make_shared<ParquetTable>(input, hints.scratch);
}

}  // namespace ginex
