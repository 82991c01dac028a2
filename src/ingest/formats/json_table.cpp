#include <istream>
#include <nlohmann/json.hpp>

#include "encoding.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/limits.hpp"
#include "ginex/base/size.hpp"
#include "readers.hpp"
#include "spelling.hpp"

namespace ginex {
namespace {

constexpr std::size_t kJsonBatchValues = 64 * kKiB;

/// Lends a text to the parser, and counts the lines that it has taken.
class LineCountingBuffer final : public std::streambuf {
 public:
  explicit LineCountingBuffer(const Input& input) : stream_(open_text(input)) {}

  std::uint64_t line() {
    line_ += std::count(std::exchange(counted_, gptr()), gptr(), '\n');
    return line_;
  }

  /// Call it for each value. The parser holds one whole, so their length is limited.
  void end_value() { value_bytes_ = 0; }

 private:
  int_type underflow() override {
    line();
    if (value_bytes_ > kLongestLine) {
      throw InputError("{}:{}: a value is longer than {}, which is the limit. Is a quote missing?",
                       stream_->name(), line_, format_size(kLongestLine));
    }
    block_.clear();
    stream_->append_to(block_, 64 * kKiB);
    value_bytes_ += block_.size();
    counted_ = block_.data();
    setg(counted_, counted_, counted_ + block_.size());
    return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_.front());
  }

  std::unique_ptr<Stream> stream_;
  std::string block_;
  char* counted_ = nullptr;
  std::uint64_t line_ = 1;
  Bytes value_bytes_ = 0;
};

/// Turns the members of one object into rows of a key and a list.
class Members final : public nlohmann::json::json_sax_t {
 public:
  Members(const Input& input, const Selection& selection, const Table::Visitor& visit)
      : text_(input), selection_(&selection), visit_(&visit), batch_{.file = input.name} {}

  void read() {
    std::istream text(&text_);
    nlohmann::json::sax_parse(text, this);
  }

  bool start_object(std::size_t /*size*/) override { return enter(0, "an object"); }
  bool start_array(std::size_t /*size*/) override { return enter(1, "a list"); }
  bool end_array() override { return --depth_ > 0; }
  bool end_object() override { return flush(); }

  bool key(std::string& id) override {
    text_.end_value();
    if (values_ >= kJsonBatchValues) flush();
    values_ += 1 + id.size() / sizeof(double);
    ids_.emplace_back(trimmed(id));
    lists_.emplace_back();
    batch_.lines.push_back(text_.line());
    return true;
  }

  bool null() override {
    if (depth_ != 1) return add(NAN);
    lists_.back().missing = true;
    return true;
  }

  bool number_integer(std::int64_t value) override { return add(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) override { return add(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool boolean(bool value) override { return add(value ? 1 : 0); }
  bool string(std::string& text) override { refuse("the text " + shown(text)); }
  bool binary(binary_t& /*bytes*/) override { refuse("bytes"); }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const nlohmann::json::exception& /*fault*/) override {
    throw InputError("{}:{}: this is not valid JSON, at {}. Save the file again.", batch_.file,
                     text_.line(), shown(token));
  }

 private:
  [[noreturn]] void refuse(const std::string& found) {
    throw InputError(R"({}:{}: found {}{}, but the form must be {{"node id": [numbers], ...}}.)",
                     batch_.file, text_.line(), found,
                     ids_.empty() ? "" : " under " + shown(ids_.back()));
  }

  bool enter(int expected_depth, const std::string& what) {
    if (depth_++ != expected_depth) refuse(what);
    return true;
  }

  bool add(double value) {
    if (depth_ != 2) refuse("a lone number");
    if (lists_.back().values.size() == kMostFeatures) {
      throw InputError(
          "{}:{}: {} has more than {} numbers, which is the limit. Keep fewer features.",
          batch_.file, text_.line(), shown(ids_.back()), format_count(kMostFeatures));
    }
    text_.end_value();
    lists_.back().values.push_back(value);
    ++values_;
    return true;
  }

  bool flush() {
    batch_.rows = ids_.size();
    batch_.columns.resize(selection_->columns.size());
    for (std::size_t index = 0; index < batch_.columns.size(); ++index) {
      Cells& cells = batch_.columns[index];
      if (selection_->columns[index] == 0) {
        cells.reset(Cells::Form::text);
        cells.texts.assign(ids_.begin(), ids_.end());
      } else {
        cells.reset(Cells::Form::vectors);
        cells.vectors = lists_;
      }
    }
    (*visit_)(batch_);
    batch_.lines.clear();
    ids_.clear();
    lists_.clear();
    values_ = 0;
    return true;
  }

  LineCountingBuffer text_;
  const Selection* selection_;
  const Table::Visitor* visit_;
  TableBatch batch_;
  std::vector<std::string> ids_;
  std::vector<VectorCell> lists_;
  std::size_t values_ = 0;
  int depth_ = 0;
};

class JsonTable final : public Table {
 public:
  explicit JsonTable(Input input) : input_(std::move(input)) {
    mutable_info() = {.name = input_.name,
                      .columns = {{.name = "id"}, {.name = "features", .lists_ones = true}},
                      .has_header = true,
                      .id_column = 0};
  }

  void scan(const Selection& selection, const Visitor& visit) const override {
    Members(input_, selection, visit).read();
  }

 private:
  Input input_;
};

}  // namespace

TablePtr json_table(const Input& input) { return std::make_shared<JsonTable>(input); }

}  // namespace ginex
