#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ginex/dataset/dataset.hpp"

namespace ginex {

/// The dataset's rows for the nodes that a user's file names, in its order and with its repeats.
/// The file holds ids, alone or as a table's id column, or a mask, in any format that can be
/// imported. An id that is no node is an InputError.
std::vector<Row> read_id_list(const std::string& path, const Dataset& dataset,
                              const std::filesystem::path& scratch);

}  // namespace ginex
