#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ginex::fuzz {

/// Some parsers, behind one function of bytes.
struct Target {
  std::string name;

  /// Throws an Error for an input that ginex refuses. Anything else that it throws is a fault.
  void (*run)(std::string_view input);

  /// Inputs that are not refused.
  std::vector<std::string> (*seeds)();
};

/// Those for a user's files and settings.
std::vector<Target> raw_targets();

/// Those for what ginex or the system wrote, and for lists of a stored dataset's nodes.
std::vector<Target> stored_targets();

std::vector<Target> all_targets();

/// Stands between the files of one input.
inline constexpr std::string_view kNextFile = "\n--\n";

/// Takes the first byte off an input, to choose among ways of reading the rest.
unsigned take_choice(std::string_view& input);

/// Takes the first file off an input.
std::string take_file(std::string_view& input);

/// A folder that lasts as long as the process.
const std::filesystem::path& work_folder();

/// Writes a file there, without a sync.
std::filesystem::path put_file(const std::filesystem::path& name, std::string_view content);

/// Throws what counts as a fault.
void expect(bool holds, const char* property);

std::string npy_bytes(std::string_view descr, std::string_view shape, std::string_view data,
                      bool fortran_order = false);

}  // namespace ginex::fuzz
