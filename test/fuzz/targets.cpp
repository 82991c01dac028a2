#include "targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "ginex/storage/file.hpp"
#include "support/workspace.hpp"

namespace ginex::fuzz {

std::vector<Target> all_targets() {
  std::vector<Target> targets = raw_targets();
  std::ranges::copy(stored_targets(), std::back_inserter(targets));
  return targets;
}

unsigned take_choice(std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return choice;
}

std::string take_file(std::string_view& input) {
  std::string file(input.substr(0, input.find(kNextFile)));
  input.remove_prefix(std::min(file.size() + kNextFile.size(), input.size()));
  return file;
}

const std::filesystem::path& work_folder() {
  static const test::TempFolder folder;
  return folder.path();
}

std::filesystem::path put_file(const std::filesystem::path& name, std::string_view content) {
  std::filesystem::path path = work_folder() / name;
  make_folders(path.parent_path());
  File::create(path).write(0, std::as_bytes(std::span(content)));
  return path;
}

void expect(bool holds, const char* property) {
  if (!holds) throw std::logic_error(fmt::format("it is not so that {}", property));
}

std::string npy_bytes(std::string_view descr, std::string_view shape, std::string_view data,
                      bool fortran_order) {
  const std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n",
                                       descr, fortran_order ? "True" : "False", shape);
  return fmt::format("\x93NUMPY\1{0}{1}{0}{2}{3}", '\0', static_cast<char>(dict.size()), dict,
                     data);
}

}  // namespace ginex::fuzz
