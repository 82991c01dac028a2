#include "node_file.hpp"

#include <sstream>

#include "ginex/base/error.hpp"
#include "ginex/dataset/node_ids.hpp"

namespace ginex {

std::vector<Row> read_node_file(const std::filesystem::path& path, const Dataset& dataset) {
  std::istringstream text(read_file(path));
  std::vector<std::string> ids;
  for (std::string id; text >> id;) ids.push_back(id);
  std::vector<Row> rows;
  for (const std::optional<Row>& row : NodeIds(dataset).rows_of(ids)) {
    if (!row) {
      throw InputError(R"({}: "{:.100}" is not a node of the dataset. List one id on each line.)",
                       path.string(), ids[rows.size()]);
    }
    rows.push_back(*row);
  }
  return rows;
}

}  // namespace ginex
