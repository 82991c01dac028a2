#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ginex/base/choices.hpp"
#include "ginex/base/error.hpp"
#include "ginex/dataset/schema.hpp"
#include "ginex/storage/artifact.hpp"
#include "ginex/storage/row_reader.hpp"

namespace ginex {

/// Labels are float32, (nodes, width), with NaN for unlabelled: one class index, a 0 or 1 for each
/// of several labels, or the values to regress on.
struct LabelInfo {
  TaskKind task = TaskKind::classification;
  std::uint32_t width = 1;
  std::vector<std::string> names;    ///< Of the classes, or else of the columns.
  std::uint32_t positive_class = 1;  ///< Of two classes.
  bool logarithm = false;            ///< The stored values are natural logarithms of the user's.
  Row labelled = 0;
  std::size_t node_type = 0;
  /// Each example is a node at a time, with labels of its own: see `Dataset::split_labels`.
  bool timed = false;
};

struct Fingerprints {
  std::string topology;
  std::string features;
  std::string labels;
  std::string splits;  ///< Of a link task, its pairs and negatives.

  bool operator==(const Fingerprints&) const = default;
};

/// The edge source -> target: `source` is, or might be, among `target`'s in-neighbours.
struct Pair {
  Row source = 0;
  Row target = 0;

  auto operator<=>(const Pair&) const = default;
};

/// The pairs of a link task. The counts are indexed by Split.
struct LinkInfo {
  std::array<std::uint64_t, 3> pairs{};
  std::array<std::uint64_t, 3> negatives{};

  /// With 0, a split's negatives are one pool for all its pairs. Otherwise pair i has those from
  /// `i * negatives_per_pair` on.
  std::uint64_t negatives_per_pair = 0;
  std::size_t relation = 0;  ///< Whose edges are predicted.
};

/// A graph's schema, and what is to be learned on it.
struct DatasetInfo : Schema {
  std::optional<LabelInfo> labels;
  std::array<Row, 3> split_sizes{};  ///< In nodes, indexed by Split.
  std::optional<LinkInfo> links;     ///< With these there are no labels, and no nodes in a split.
  Fingerprints fingerprints;

  Row split_size(Split split) const { return split_sizes[static_cast<std::size_t>(split)]; }
};

/// The form that a manifest and a run's record hold. Reading takes format version 1 too. It throws
/// nlohmann's exceptions for damage, and UnknownToFormat for what a later ginex wrote.
void to_json(nlohmann::json& json, const DatasetInfo& info);
void from_json(const nlohmann::json& json, DatasetInfo& info);

/// An InputError that names a key or a value which this ginex does not know.
class UnknownToFormat : public InputError {
 public:
  explicit UnknownToFormat(const std::string& what)
      : InputError("the dataset has {}, which this ginex cannot read. Upgrade ginex.", what) {}
};

inline constexpr std::string_view kDatasetKind = "dataset";
inline constexpr std::array kAllSplits = {Split::train, Split::valid, Split::test};

/// The largest Row is kept free, to stand for "no node".
inline constexpr Row kMostNodes = ~Row{0} - 1;
inline constexpr std::uint32_t kMostFeatures = 1'000'000;
inline constexpr std::uint32_t kMostClasses = 1'000'000;
inline constexpr std::size_t kMostTypes = 256;
inline constexpr std::size_t kMostRelations = 1024;
inline constexpr std::uint32_t kMostEdgeFeatures = 1024;

/// A stored graph, open for reading on any thread. It holds nothing large in memory. Its files stay
/// open, so it can still be read after its folder is replaced, and each is checked against its
/// checksum before it is used: see `Artifact::hold`.
class Dataset {
 public:
  /// Checks the manifest, and every array's size, type and shape. A fault is an InputError.
  static Dataset open(const std::filesystem::path& folder);

  /// For one of several ranks, which opens only its own part's features. A dataset
  /// in another number of parts is a UsageError.
  static Dataset open(const std::filesystem::path& folder, unsigned rank, unsigned ranks);

  const Artifact& artifact() const { return artifact_; }
  const DatasetInfo& info() const { return info_; }

  /// uint64, (nodes + 1): node v's in-neighbours are `neighbors()[offsets()[v]:offsets()[v + 1]]`.
  /// The values are as stored, so a reader checks those that it uses.
  ArrayFile offsets() const;

  /// uint32, (edges).
  ArrayFile neighbors() const;

  /// uint32, ascending: the nodes that are their own in-neighbour.
  ArrayFile self_loops() const;

  /// uint32, flat. For each node in turn whose type has R > 1 relations into it, R - 1 numbers: the
  /// places in its list at which each relation's stretch but the last ends.
  std::optional<ArrayFile> relation_ends() const;

  // The edges' columns, in the order of `neighbors`. A stretch ascends by time, and then by the
  // source's row at import.
  /// int64, with `Schema::time`: when an edge and both its ends had come to be.
  std::optional<ArrayFile> edge_times() const;
  /// float32, with `Schema::weighted`. It is 1 in a relation that was given none.
  std::optional<ArrayFile> edge_weights() const;
  /// float32, (edges, `most_edge_features`), scaled at import. A relation's own come first.
  std::optional<ArrayFile> edge_features() const;
  /// int64, (nodes), if any type has times.
  std::optional<ArrayFile> node_times() const;

  /// The files of one type's features that it was opened with, ready for direct reads. The table
  /// has a row for every node, and those of other types lie between its files.
  RowTable features(std::size_t type = 0) const;

  /// A split's labelled nodes, ascending and distinct. With timed labels a node may repeat, at
  /// ascending times.
  std::vector<Row> split(Split split) const;

  /// uint32, (pairs, 2), of a link task: see `read_pairs`. The training pairs are the stored edges
  /// in a random order, each undirected edge once and without self-loops. The others are in the
  /// order of the user's file.
  ArrayFile pairs(Split split) const;

  /// Likewise. Empty for a split that was given none.
  ArrayFile negatives(Split split) const;

  /// int64: the time of each of a split's timed labels, or of its pairs in a graph with times.
  ArrayFile split_times(Split split) const;
  /// Likewise for its negatives.
  ArrayFile negative_times(Split split) const;
  /// float32, (examples, width), for timed labels. They take the place of `labels`.
  ArrayFile split_labels(Split split) const;

  /// The labels of `rows`, which may be in any order: (rows.size(), width).
  std::vector<float> labels(std::span<const Row> rows) const;

  /// float32, (nodes, width): the labels, unless they are timed.
  ArrayFile label_array() const;

  /// All the labels, as stored and ready for direct reads. There must be some.
  RowTable label_table() const;

  /// uint32, (nodes): each node's row at import. Empty unless the nodes were renumbered since.
  std::optional<ArrayFile> original_rows() const;

  /// The array that the manifest names for this role, if it names one.
  std::optional<ArrayFile> array(const std::string& role) const;

  /// How the raw files were read, as an object. The features of two datasets mean the same if
  /// their `columns` are equal.
  const nlohmann::json& recipe() const;
  /// The part of it for one type's nodes: its `columns` and `filled`. Without types, all of it.
  const nlohmann::json& recipe_of(std::size_t type) const;

 private:
  void check_arrays() const;
  void check_edge_arrays() const;
  void check_task_arrays() const;
  ArrayFile required_array(const std::string& role) const;

  Dataset(Artifact artifact, DatasetInfo info);

  Artifact artifact_;
  DatasetInfo info_;
};

/// Reads consecutive pairs of `Dataset::pairs` or `negatives`, from pair `first` on. The values are
/// as stored, so a reader checks those that it uses.
void read_pairs(const ArrayFile& pairs, std::uint64_t first, std::span<Pair> into);

/// The type whose nodes are labelled, or the source of the links.
inline std::size_t seed_type(const DatasetInfo& info) {
  if (info.links) return info.relations[info.links->relation].source_type;
  return info.labels ? info.labels->node_type : 0;
}

}  // namespace ginex
