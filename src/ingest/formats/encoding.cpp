#include "encoding.hpp"

#include <iconv.h>

#include <cerrno>

#include "ginex/base/error.hpp"

namespace ginex {
namespace {

class Converter {
 public:
  Converter(const char* encoding, std::string place)
      : encoding_(encoding), place_(std::move(place)), state_(iconv_open("UTF-8", encoding)) {}
  ~Converter() { iconv_close(state_); }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;

  /// Takes whole letters off the front of `pending`, and all of it if `is_last`.
  std::string convert(std::string& pending, bool is_last) {
    std::string converted(2 * pending.size(), '\0');
    char* from = pending.data();
    char* to = converted.data();
    std::size_t left = pending.size();
    std::size_t room = converted.size();
    iconv(state_, &from, &left, &to, &room);
    if (left > 0 && (is_last || errno != EINVAL)) {
      throw InputError("{}: the text is not valid {}. Save the file as UTF-8.", place_, encoding_);
    }
    pending.erase(0, pending.size() - left);
    converted.resize(converted.size() - room);
    return converted;
  }

 private:
  std::string encoding_;
  std::string place_;
  iconv_t state_;
};

class Utf16Stream final : public Stream {
 public:
  explicit Utf16Stream(const Input& input)
      : Stream(input.name), source_(input.open()), converter_("UTF-16", input.name) {}

  std::size_t read_some(std::span<std::byte> into) override {
    if (taken_ == ready_.size()) {
      const bool has_more = source_->append_to(pending_, 64 * kKiB);
      ready_ = converter_.convert(pending_, !has_more);
      taken_ = 0;
    }
    const std::size_t bytes =
        ready_.copy(reinterpret_cast<char*>(into.data()), into.size(), taken_);
    taken_ += bytes;
    return bytes;
  }

 private:
  std::unique_ptr<Stream> source_;
  Converter converter_;
  std::string pending_;
  std::string ready_;
  std::size_t taken_ = 0;
};

}  // namespace

std::unique_ptr<Stream> open_text(const Input& input) {
  const std::string head = input.head(3);
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    return std::make_unique<Utf16Stream>(input);
  }
  std::unique_ptr<Stream> stream = input.open();
  if (head == "\xef\xbb\xbf") stream->skip(head.size());
  return stream;
}

std::string to_utf8(std::string_view text, const char* encoding, const std::string& place) {
  std::string pending(text);
  return Converter(encoding, place).convert(pending, true);
}

}  // namespace ginex
