#include <algorithm>

#include "ginex/base/error.hpp"
#include "pickle.hpp"
#include "raw_array.hpp"
#include "spelling.hpp"

namespace ginex {
namespace {

using Object = Pickle::Object;

constexpr std::string_view kPickleName = "/data.pkl";
constexpr Bytes kLongestPickle = 256 * kKiB;
constexpr std::size_t kMostAxes = 64;

Bundle::const_iterator find_pickle(const Bundle& members) {
  return std::ranges::find_if(
      members, [](const auto& member) { return member.first.ends_with(kPickleName); });
}

std::optional<NpyType> storage_type(const std::string& name) {
  const std::map<std::string, NpyType> types = {
      {"torch.BoolStorage", {'b', 1}},  {"torch.ByteStorage", {'u', 1}},
      {"torch.CharStorage", {'i', 1}},  {"torch.ShortStorage", {'i', 2}},
      {"torch.IntStorage", {'i', 4}},   {"torch.LongStorage", {'i', 8}},
      {"torch.HalfStorage", {'f', 2}},  {"torch.FloatStorage", {'f', 4}},
      {"torch.DoubleStorage", {'f', 8}}};
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

/// Whether the elements lie one after another, when the axes are given from the innermost on.
bool is_packed(const Shape& shape, const Shape& strides) {
  std::uint64_t expected = 1;
  for (std::size_t axis = 0; axis < shape.size(); expected *= shape[axis++]) {
    if (shape[axis] > 1 && strides[axis] != expected) return false;
  }
  return true;
}

class TorchFile {
 public:
  TorchFile(const Bundle& members, std::string name) : members_(&members), name_(std::move(name)) {
    const auto& [path, input] = *find_pickle(members);
    storage_folder_ = path.substr(0, path.size() - kPickleName.size()) + "/data/";
    pickle_ = read_pickle(input.head(kLongestPickle), name_);
  }

  std::map<std::string, RawArray> tensors() const {
    const Object& dict = pickle_.objects[pickle_.root];
    std::map<std::string, RawArray> found;
    // An OrderedDict is a call, whose members follow its function and arguments.
    for (std::size_t at = 0; at + 1 < dict.items.size(); at += 2) {
      const Object& key = item(dict, at);
      const Object& value = item(dict, at + 1);
      if (key.kind == Object::Kind::text && value.kind == Object::Kind::call &&
          item(value, 0).text == "torch._utils._rebuild_tensor_v2") {
        found.emplace(key.text, tensor(key.text, item(value, 1)));
      }
    }
    if (found.empty()) fail("it holds no dict of tensors");
    return found;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError("{}: {}. Save a dict of contiguous tensors with torch.save.", name_, cause);
  }

  const Object& item(const Object& object, std::size_t index) const {
    if (index >= object.items.size()) fail("a tensor's description is damaged");
    return pickle_.objects[object.items[index]];
  }

  Shape integers(const Object& tuple) const {
    if (tuple.items.size() > kMostAxes) fail("a tensor's description is damaged");
    Shape values;
    for (const std::size_t index : tuple.items) values.push_back(pickle_.objects[index].integer);
    return values;
  }

  /// The arguments are the storage, the offset into it, the shape and the strides.
  RawArray tensor(const std::string& key, const Object& arguments) const {
    const Object& storage = item(arguments, 0);
    const std::optional<NpyType> type = storage_type(item(storage, 1).text);
    const auto data = members_->find(storage_folder_ + item(storage, 2).text);
    if (!type || data == members_->end()) fail("the data of " + shown(key) + " cannot be read");

    const Shape shape = integers(item(arguments, 2));
    const Shape strides = integers(item(arguments, 3));
    if (strides.size() != shape.size()) fail("a tensor's description is damaged");
    const bool by_row =
        is_packed({shape.rbegin(), shape.rend()}, {strides.rbegin(), strides.rend()});
    if (!by_row && !is_packed(shape, strides)) fail(shown(key) + " is not contiguous");

    Input input = data->second;
    input.name = name_ + "/" + key;
    const auto offset = static_cast<Bytes>(item(arguments, 1).integer) * type->bytes;
    return {input,
            {.type = *type, .shape = shape, .fortran_order = !by_row, .data_offset = offset}};
  }

  const Bundle* members_;
  std::string name_;
  std::string storage_folder_;
  Pickle pickle_;
};

}  // namespace

bool is_torch_file(const Bundle& members) { return find_pickle(members) != members.end(); }

std::map<std::string, RawArray> torch_tensors(const Bundle& members, const std::string& name) {
  return TorchFile(members, name).tensors();
}

}  // namespace ginex
