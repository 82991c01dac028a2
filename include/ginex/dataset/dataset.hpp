#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ginex/base/choices.hpp"
#include "ginex/storage/artifact.hpp"
#include "ginex/storage/row_reader.hpp"

namespace ginex {

constexpr Bytes element_bytes(ElementType type) { return type == ElementType::float32 ? 4 : 2; }

struct FeatureInfo {
  std::uint32_t width = 0;  ///< 0 for a graph without features.
  ElementType type = ElementType::float32;

  Bytes row_bytes() const { return width * element_bytes(type); }
};

/// Labels are float32, (nodes, width), with NaN for unlabelled: one class index, a 0 or 1 for each
/// of several labels, or the values to regress on.
struct LabelInfo {
  Task task = Task::classification;
  std::uint32_t width = 1;
  std::vector<std::string> names;    ///< Of the classes, or else of the columns.
  std::uint32_t positive_class = 1;  ///< Of two classes.
  bool logarithm = false;            ///< The stored values are natural logarithms of the user's.
  Row labelled = 0;
};

struct Fingerprints {
  std::string topology;
  std::string features;
  std::string labels;
  std::string splits;
};

struct DatasetInfo {
  Row nodes = 0;
  EdgeOffset edges = 0;  ///< Stored, directed.
  bool undirected = false;
  FeatureInfo features;
  std::optional<LabelInfo> labels;
  std::array<Row, 3> split_sizes{};  ///< Indexed by Split.
  Fingerprints fingerprints;
};

/// A stored graph, open for reading on any thread. It holds nothing large in memory.
class Dataset {
 public:
  /// Checks the manifest, and every array's size, type and shape. A fault is an InputError.
  static Dataset open(const std::filesystem::path& folder);

  const Artifact& artifact() const { return artifact_; }
  const DatasetInfo& info() const { return info_; }

  /// uint64, (nodes + 1): node v's in-neighbours are `neighbors()[offsets()[v]:offsets()[v + 1]]`.
  /// The values are as stored, so a reader checks those that it uses.
  ArrayFile offsets() const;

  /// uint32, (edges).
  ArrayFile neighbors() const;

  /// uint32, ascending: the nodes that are their own in-neighbour.
  ArrayFile self_loops() const;

  /// The feature files, opened for direct reads.
  RowTable features() const;

  /// A split's labelled nodes, ascending and distinct.
  std::vector<Row> split(Split split) const;

  /// The labels of `rows`, which may be in any order: (rows.size(), width).
  std::vector<float> labels(std::span<const Row> rows) const;

 private:
  Dataset(Artifact artifact, DatasetInfo info);

  Artifact artifact_;
  DatasetInfo info_;
};

}  // namespace ginex
