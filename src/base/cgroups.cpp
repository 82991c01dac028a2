#include "cgroups.hpp"

#include <fstream>
#include <optional>
#include <sstream>

namespace ginex {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& with_commas, const std::string& name) {
  return ("," + with_commas + ",").find("," + name + ",") != std::string::npos;
}

/// This process's cgroup in v1's hierarchy of `controller`, or with none, in v2.
std::optional<fs::path> own_cgroup(const fs::path& root, const std::string& controller) {
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(file, id, ':') &&
                                           std::getline(file, controllers, ':') &&
                                           std::getline(file, group);) {
    if (lists(controllers, controller)) return group;
  }
  return {};
}

/// `mountinfo` writes a space, a tab, a newline and a backslash as three octal digits.
fs::path unescaped(std::string text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) < text.size(); ++at) {
    text.replace(at, 4, 1,
                 static_cast<char>(std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8)));
  }
  return text;
}

struct Mount {
  fs::path shown;  ///< The folder of the file system that appears at `point`.
  fs::path point;
  std::string type;
  std::string options;
};

std::vector<Mount> mounts_under(const fs::path& root) {
  std::vector<Mount> mounts;
  std::ifstream file(root / "proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string skipped;
    std::string shown;
    std::string point;
    fields >> skipped >> skipped >> skipped >> shown >> point;
    while (fields && skipped != "-") fields >> skipped;
    Mount mount{.shown = unescaped(shown), .point = root / unescaped(point).relative_path()};
    if (fields >> mount.type >> skipped >> mount.options) mounts.push_back(std::move(mount));
  }
  return mounts;
}

}  // namespace

std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  for (const Mount& mount : mounts_under(root)) {
    const bool is_v1 = mount.type == "cgroup" && lists(mount.options, controller);
    if (!is_v1 && mount.type != "cgroup2") continue;
    const std::optional<fs::path> own = own_cgroup(root, is_v1 ? controller : "");
    // A container's mount starts at its own cgroup, and another mount may not reach ours.
    const fs::path below = own ? own->lexically_relative(mount.shown) : "";
    if (below.empty() || *below.begin() == "..") continue;
    fs::path folder = folders.emplace_back(mount.point);
    for (const fs::path& name : below) folders.push_back(folder /= name);
  }
  return folders;
}

}  // namespace ginex
