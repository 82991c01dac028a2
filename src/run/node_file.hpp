#pragma once

#include <filesystem>
#include <vector>

#include "ginex/dataset/dataset.hpp"

namespace ginex {

/// The rows of the nodes that a user's file lists, in its order and with its repeats.
std::vector<Row> read_node_file(const std::filesystem::path& path, const Dataset& dataset);

}  // namespace ginex
