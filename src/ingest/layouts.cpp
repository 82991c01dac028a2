#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/readers.hpp"
#include "formats/spelling.hpp"
#include "ginex/base/error.hpp"
#include "ginex/storage/json_text.hpp"
#include "raw_graph.hpp"

namespace ginex {
namespace {

constexpr std::uint64_t kIgbFeatures = 1024;
constexpr std::uint64_t kIgbFullNodes = 269'346'174;
constexpr Row kIgbFullLabelled = 227'130'858;
constexpr Bytes kLongestDescription = kMiB;

TableOpener opener_of(TablePtr table) {
  return [table = std::move(table)](const TableHints& /*hints*/) { return table; };
}

TableOpener opener_of(RawArray array) {
  return [array = std::move(array)](const TableHints& hints) { return array_table(array, hints); };
}

/// The files below one folder of a bundle, by their path from there.
class Folder {
 public:
  Folder(std::string name, const Bundle& files, const std::string& prefix = "")
      : name_(std::move(name)) {
    for (const auto& [path, input] : files) {
      if (path.starts_with(prefix) && !path.starts_with("__MACOSX/"))
        files_.emplace(path.substr(prefix.size()), input);
    }
  }

  explicit Folder(const Input& archive) : Folder(archive.name, archive_members(archive)) {}

  const std::string& name() const { return name_; }
  const Bundle& files() const { return files_; }

  /// The folder, this one or one within it, that holds `path`.
  std::optional<Folder> holding(const std::string& path) const {
    if (files_.contains(path)) return *this;
    std::vector<std::string> prefixes;
    for (const auto& [other, input] : files_) {
      if (other.ends_with("/" + path))
        prefixes.push_back(other.substr(0, other.size() - path.size()));
    }
    if (prefixes.size() > 1) {
      throw InputError("{}: it holds more than one graph, in {} and {}. Name one of them.", name_,
                       prefixes[0], prefixes[1]);
    }
    return prefixes.empty() ? std::nullopt : std::optional(Folder(name_, files_, prefixes.front()));
  }

  bool has_path_with(std::string_view part) const {
    return std::ranges::any_of(
        files_, [&](const auto& file) { return file.first.find(part) != std::string::npos; });
  }

  const Input& at(const std::string& path) const {
    if (const auto found = files_.find(path); found != files_.end()) return found->second;
    throw InputError("{}: {} is missing from it. Copy or download it again.", name_, path);
  }

  /// For the first of these files that is there. Null if none is.
  TableOpener first_of(std::initializer_list<std::string> paths) const {
    for (const std::string& path : paths) {
      if (files_.contains(path)) return ginex::opener_of(at(path));
    }
    return {};
  }

  SplitOpeners splits_in(const std::string& torch_file) const {
    const Input& input = at(torch_file);
    if (!is_archive(input)) {
      throw InputError("{}: save it again with torch 1.6 or later, or pass --split-file.",
                       input.name);
    }
    return find_splits(input.name, archive_members(input));
  }

 private:
  std::string name_;
  Bundle files_;
};

std::optional<RawGraph> array_layout(const Folder& all) {
  std::optional<Folder> folder = all.holding("edge_index.npy");
  if (!folder) folder = all.holding("edges.npy");
  if (!folder) return std::nullopt;
  return RawGraph{
      .edges = folder->first_of({"edge_index.npy", "edges.npy"}),
      .features = folder->first_of({"features.npy", "node_features.npy", "node_feat.npy", "x.npy"}),
      .labels = folder->first_of({"labels.npy", "node_labels.npy", "node_label.npy", "y.npy"}),
      .splits = find_splits(folder->name(), folder->files())};
}

std::optional<RawGraph> sparse_layout(const Folder& folder) {
  const auto matrix = [&](const std::string& name) {
    const auto found = find_sparse_matrix(folder.files(), name + "_");
    return found ? found : find_sparse_matrix(folder.files(), name + "_matrix.");
  };
  std::optional<SparseMatrix> adjacency = matrix("adj");
  if (!adjacency) adjacency = find_sparse_matrix(folder.files(), "");
  if (!adjacency) return std::nullopt;
  const std::optional<SparseMatrix> attributes = matrix("attr");
  return RawGraph{.edges = opener_of(sparse_table_of_edges(*adjacency, ListsHold::targets)),
                  .features = attributes ? opener_of(sparse_table_of_rows(*attributes))
                                         : folder.first_of({"attr_matrix.npy"}),
                  .labels = folder.first_of({"labels.npy"}),
                  .splits = find_splits(folder.name(), folder.files())};
}

std::uint64_t only_count(const TablePtr& counts) {
  std::vector<std::int64_t> found;
  counts->scan({.columns = {0}}, [&](const TableBatch& batch) {
    for (std::size_t row = 0; row < batch.rows && found.size() < 2; ++row) {
      found.push_back(batch.columns[0].integer_id(row).value_or(-1));
    }
  });
  if (found.size() == 1 && found.front() >= 0) return found.front();
  throw InputError("{}: expected one count. Collections of several graphs are not supported.",
                   counts->info().name);
}

void add_ogb_splits(Import& import, const Folder& folder, RawGraph& graph) {
  const auto first = std::ranges::find_if(folder.files(), [](const auto& file) {
    return file.first.starts_with("split/") &&
           (file.first.ends_with("/train.csv.gz") || file.first.ends_with("/split_dict.pt"));
  });
  if (first == folder.files().end()) return;
  const std::string kind = first->first.substr(0, first->first.rfind('/') + 1);
  graph.splits =
      first->first.ends_with(".pt")
          ? folder.splits_in(first->first)
          : find_splits(folder.name(), Folder(folder.name(), folder.files(), kind).files());
  import.note("the splits are those in {}", kind);
  // Nothing but their splits' names tells ogbn-products and ogbn-proteins from directed graphs.
  graph.both_ways = kind == "split/sales_ranking/" || kind == "split/species/";
}

std::optional<RawGraph> ogb_layout(Import& import, const Folder& all) {
  RawGraph graph;
  std::optional<Folder> folder = all.holding("raw/edge.csv.gz");
  if (folder) {
    graph = {
        .edges = folder->first_of({"raw/edge.csv.gz"}),
        .features = folder->first_of({"raw/node-feat.csv.gz"}),
        .labels = folder->first_of({"raw/node-label.csv.gz"}),
        .node_count = only_count(open_table(folder->at("raw/num-node-list.csv.gz"), import.hints))};
  } else if ((folder = all.holding("raw/data.npz"))) {
    const Folder data(folder->at("raw/data.npz"));
    graph = {.edges = opener_of(data.at("edge_index.npy")),
             .features = data.first_of({"node_feat.npy"}),
             .node_count = only_count(open_table(data.at("num_nodes_list.npy"), import.hints))};
    if (folder->files().contains("raw/node-label.npz")) {
      graph.labels = opener_of(Folder(folder->at("raw/node-label.npz")).at("node_label.npy"));
    }
  } else {
    return std::nullopt;
  }
  add_ogb_splits(import, *folder, graph);
  return graph;
}

std::optional<RawGraph> igb_layout(const Folder& all) {
  const std::string edges = "paper__cites__paper/edge_index.npy";
  const std::optional<Folder> folder = all.holding(edges);
  if (!folder) return std::nullopt;
  const auto array_at = [&](const std::string& path, std::uint64_t width) {
    const Input& input = folder->at(path);
    if (is_npy(input)) return npy_array(input);
    const std::uint64_t rows = divide_up(input.size.value_or(0), width * sizeof(float));
    return RawArray(input, {.type = npy_type<float>(), .shape = {rows, width}, .data_offset = 0});
  };
  const RawArray labels = array_at("paper/node_label_19.npy", 1);
  return RawGraph{
      .edges = opener_of(folder->at(edges)),
      .features = opener_of(array_at("paper/node_feat.npy", kIgbFeatures)),
      .labels = opener_of(labels),
      .task = Task::classification,
      .labelled_rows = labels.header.elements() == kIgbFullNodes ? kIgbFullLabelled : kMostNodes,
      .splits_by_id = true};
}

RawArray described_array(const Folder& folder, const nlohmann::json& conf,
                         const std::string& name) {
  const std::string dtype = conf.at(name + "_dtype");
  Shape shape;
  for (const nlohmann::json& length : conf.at(name + "_shape")) {
    shape.push_back(count_in<std::uint64_t>(length));
  }
  for (const char kind : {'i', 'u', 'f'}) {
    for (const std::uint32_t bytes : {1, 2, 4, 8}) {
      const NpyType type{.kind = kind, .bytes = bytes};
      if (type.name() != dtype) continue;
      return {folder.at(name + ".dat"), {.type = type, .shape = shape, .data_offset = 0}};
    }
  }
  throw InputError("{}: {}_dtype is {}, which is not a type of number. Name one such as int64.",
                   folder.at("conf.json").name, name, shown(dtype));
}

std::optional<RawGraph> ginex_layout(const Folder& all) {
  const std::optional<Folder> folder = all.holding("indptr.dat");
  if (!folder) return std::nullopt;
  const Input& description = folder->at("conf.json");
  try {
    const auto conf = parse_stored_json(description.head(kLongestDescription), description.name);
    const auto nodes = count_in<std::uint64_t>(conf.at("num_nodes"));
    const SparseMatrix lists{.offsets = described_array(*folder, conf, "indptr"),
                             .indices = described_array(*folder, conf, "indices"),
                             .rows = nodes,
                             .columns = nodes};
    return RawGraph{.edges = opener_of(sparse_table_of_edges(lists, ListsHold::sources)),
                    .features = opener_of(described_array(*folder, conf, "features")),
                    .labels = opener_of(described_array(*folder, conf, "labels")),
                    .splits = folder->files().contains("split_idx.pth")
                                  ? folder->splits_in("split_idx.pth")
                                  : SplitOpeners()};
  } catch (const nlohmann::json::exception& fault) {
    throw InputError("{}: {}. Write the folder again.", description.name, fault.what());
  }
}

/// A folder whose only data is one `.npz`, one zip or one MatrixMarket file stands for that.
std::optional<Input> lone_file(const Folder& folder) {
  std::vector<Input> found;
  for (const auto& [path, input] : folder.files()) {
    const std::string name = lower_case(path);
    const bool is_remark =
        name.starts_with("licen") || name.starts_with("readme") || name.starts_with('.');
    if (!is_remark) found.push_back(input);
  }
  return found.size() == 1 ? std::optional(unpacked(found.front())) : std::nullopt;
}

std::optional<RawGraph> known_layout(Import& import, const Folder& all) {
  for (const char* sign :
       {"raw/relations/", "raw/triplet-type-list", "raw/edge_index_dict", "__written_by__"}) {
    if (!all.has_path_with(sign)) continue;
    throw InputError(
        "{}: this is a heterogeneous graph, which is not supported. To import one node "
        "type and its edges, name their files with --edges and --features.",
        all.name());
  }
  if (auto graph = ogb_layout(import, all)) return graph;
  if (auto graph = igb_layout(all)) return graph;
  if (auto graph = ginex_layout(all)) return graph;
  if (auto graph = sparse_layout(all)) return graph;
  return array_layout(all);
}

}  // namespace

std::optional<RawGraph> recognise_layout(Import& import, const std::string& name,
                                         const Bundle& files) {
  const Folder all(name, files);
  if (auto graph = known_layout(import, all)) return graph;
  const std::optional<Input> lone = lone_file(all);
  if (!lone) return std::nullopt;
  return is_archive(*lone) ? known_layout(import, Folder(*lone))
                           : RawGraph{.edges = opener_of(*lone)};
}

}  // namespace ginex
