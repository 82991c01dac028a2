#include "pickle.hpp"

#include <cstring>
#include <map>
#include <utility>

#include "ginex/base/error.hpp"

namespace ginex {
namespace {

using Kind = Pickle::Object::Kind;

class Unpickler {
 public:
  Unpickler(std::string_view bytes, std::string name) : rest_(bytes), name_(std::move(name)) {}

  Pickle run() && {
    for (char code = take(1).front(); code != '.'; code = take(1).front()) {
      if (!push_value(code) && !combine(code) && !keep_books(code)) fail();
    }
    pickle_.root = top();
    return std::move(pickle_);
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError("{}: it is damaged, or holds more than plain data. Save a dict of tensors.",
                     name_);
  }

  std::string_view take(std::uint64_t bytes) {
    if (bytes > rest_.size()) fail();
    return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
  }

  std::uint64_t take_number(std::size_t bytes) {
    std::uint64_t number = 0;
    std::memcpy(&number, take(bytes).data(), std::min(bytes, sizeof(number)));
    return number;
  }

  std::string take_line() {
    std::string line(take(rest_.find('\n')));
    take(1);
    return line;
  }

  bool push(Pickle::Object object) {
    stack_.push_back(pickle_.objects.size());
    pickle_.objects.push_back(std::move(object));
    return true;
  }

  bool push_integer(std::uint64_t value) {
    return push({.kind = Kind::integer, .integer = static_cast<std::int64_t>(value)});
  }

  bool push_text(std::size_t length_bytes) {
    return push({.kind = Kind::text, .text = std::string(take(take_number(length_bytes)))});
  }

  std::size_t top() const {
    if (stack_.empty()) fail();
    return stack_.back();
  }

  std::vector<std::size_t> pop(std::size_t count) {
    if (count > stack_.size()) fail();
    std::vector<std::size_t> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<std::size_t> pop_to_mark() {
    if (marks_.empty()) fail();
    const std::size_t mark = marks_.back();
    marks_.pop_back();
    return pop(stack_.size() - mark);
  }

  bool extend_top(const std::vector<std::size_t>& items) {
    std::vector<std::size_t>& held = pickle_.objects[top()].items;
    held.insert(held.end(), items.begin(), items.end());
    return true;
  }

  bool push_value(char code) {
    switch (code) {
      case 'K':  // BININT1
        return push_integer(take_number(1));
      case 'M':  // BININT2
        return push_integer(take_number(2));
      case 'J':  // BININT
        return push_integer(take_number(4));
      case '\x8a':  // LONG1
        return push_integer(take_number(take_number(1)));
      case 'X':  // BINUNICODE
      case 'B':  // BINBYTES
        return push_text(4);
      case '\x8c':  // SHORT_BINUNICODE
      case 'U':     // SHORT_BINSTRING
      case 'C':     // SHORT_BINBYTES
        return push_text(1);
      case 'G':  // BINFLOAT
        take(8);
        return push({});
      case 'N':     // NONE
      case '\x88':  // NEWTRUE
      case '\x89':  // NEWFALSE
        return push({});
      case '}':  // EMPTY_DICT
      case ']':  // EMPTY_LIST
      case ')':  // EMPTY_TUPLE
        return push({.kind = Kind::sequence});
      case 'c': {  // GLOBAL
        const std::string module = take_line();
        return push({.kind = Kind::global, .text = module + "." + take_line()});
      }
      default:
        return false;
    }
  }

  bool combine(char code) {
    switch (code) {
      case 't':  // TUPLE
        return push({.kind = Kind::sequence, .items = pop_to_mark()});
      case '\x85':  // TUPLE1
      case '\x86':  // TUPLE2
      case '\x87':  // TUPLE3
        return push({.kind = Kind::sequence, .items = pop(code - '\x84')});
      case 'R':     // REDUCE
      case '\x81':  // NEWOBJ
        return push({.kind = Kind::call, .items = pop(2)});
      case 'a':  // APPEND
        return extend_top(pop(1));
      case 's':  // SETITEM
        return extend_top(pop(2));
      case 'e':  // APPENDS
      case 'u':  // SETITEMS
        return extend_top(pop_to_mark());
      case '\x93': {  // STACK_GLOBAL
        const std::vector<std::size_t> names = pop(2);
        const std::string& module = pickle_.objects[names[0]].text;
        const std::string& name = pickle_.objects[names[1]].text;
        return push(
            {.kind = Kind::global, .text = module.substr(0, 99) + "." + name.substr(0, 99)});
      }
      default:
        return false;
    }
  }

  bool keep_books(char code) {
    switch (code) {
      case '\x80':  // PROTO
      case '\x95':  // FRAME
        take(code == '\x80' ? 1 : 8);
        return true;
      case '(':  // MARK
        marks_.push_back(stack_.size());
        return true;
      case 'q':     // BINPUT
      case 'r':     // LONG_BINPUT
      case '\x94':  // MEMOIZE
        memo_.insert_or_assign(code == '\x94' ? memo_.size() : take_number(code == 'q' ? 1 : 4),
                               top());
        return true;
      case 'h':    // BINGET
      case 'j': {  // LONG_BINGET
        const auto found = memo_.find(take_number(code == 'h' ? 1 : 4));
        if (found == memo_.end()) fail();
        stack_.push_back(found->second);
        return true;
      }
      case 'b':  // BUILD: an object's state is dropped.
        pop(1);
        return true;
      default:
        return code == 'Q';  // BINPERSID: the id stands for its object.
    }
  }

  std::string_view rest_;
  std::string name_;
  Pickle pickle_;
  std::vector<std::size_t> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint64_t, std::size_t> memo_;
};

}  // namespace

Pickle read_pickle(std::string_view bytes, const std::string& name) {
  return Unpickler(bytes, name).run();
}

}  // namespace ginex
