#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace ginex::test {

/// The files under a folder, by relative path. A hidden folder counts as an empty file besides,
/// since even an empty one is something left behind.
using Snapshot = std::map<std::string, std::string>;

Snapshot snapshot_of(const std::filesystem::path& folder);

/// Makes the folder hold just these files.
void restore(const std::filesystem::path& folder, const Snapshot& wanted);

/// Lines of JSON without the members that tell of time, memory and traffic.
std::string without_costs(const std::string& text);

/// With only what two right runs must agree on. Hidden files keep their names alone.
Snapshot comparable(Snapshot files);

/// The names in which two snapshots differ.
std::string differences(const Snapshot& one, const Snapshot& other);

bool is_hidden(const std::string& name);

}  // namespace ginex::test
