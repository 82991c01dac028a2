#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ginex {

/// The folders of this process's cgroup and of its ancestors, in v2 and in the v1 hierarchy of
/// `controller`, as far as they are mounted. `root` holds `proc` and the mount points.
std::vector<std::filesystem::path> cgroup_folders(const std::filesystem::path& root,
                                                  const std::string& controller);

}  // namespace ginex
