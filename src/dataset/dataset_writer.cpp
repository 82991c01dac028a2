#include "ginex/dataset/dataset_writer.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ginex/dataset/quantization.hpp"
#include "roles.hpp"

namespace ginex {
namespace {

std::vector<std::string> id_roles(const Schema& schema) {
  std::vector<std::string> all;
  for (std::size_t type = 0; type < schema.node_types.size(); ++type) {
    for (const char* role : {roles::kIdOffsets, roles::kIdText})
      all.push_back(roles::of_type(schema, type, role));
  }
  return all;
}

}  // namespace

DatasetWriter::DatasetWriter(const std::filesystem::path& folder, Overwrite overwrite)
    : artifact_(folder, std::string(kDatasetKind), overwrite) {
  artifact_.stamp_as_checked();
}

ArrayWriter DatasetWriter::start(const std::string& role, NpyType type, Shape inner) {
  const std::scoped_lock lock(mutex_);
  return artifact_.start_array(arrays_[role] = role + ".npy", type, std::move(inner));
}

void DatasetWriter::finish(ArrayWriter& array) {
  const std::scoped_lock lock(mutex_);
  artifact_.finish(array);
}

template <class T>
void DatasetWriter::write_whole(const std::string& role, std::span<const T> values, Shape inner) {
  ArrayWriter array = start(role, npy_type<T>(), std::move(inner));
  array.append(values);
  finish(array);
}

void DatasetWriter::set_timed_labels(LabelInfo labels) {
  labels.timed = true;
  labels.labelled = 0;
  info_.labels = std::move(labels);
}

void DatasetWriter::write_timed_split(Split split, std::span<const Row> rows,
                                      std::span<const Time> times, std::span<const float> labels) {
  write_split(split, rows);
  write_whole(roles::times(split), times);
  write_whole(roles::labels(split), labels, {info_.labels.value().width});
  info_.labels.value().labelled += static_cast<Row>(rows.size());
}

void DatasetWriter::write_split(Split split, std::span<const Row> rows) {
  write_whole<Row>(std::string(name_of(split)), rows);
  info_.split_sizes[static_cast<std::size_t>(split)] = static_cast<Row>(rows.size());
}

void DatasetWriter::write_split(Split split, const RowSet& rows, Row first) {
  ArrayWriter array = start(std::string(name_of(split)), npy_type<Row>());
  for_each_member(rows, [&](Row row) { array.append_one(first + row); });
  finish(array);
  info_.split_sizes[static_cast<std::size_t>(split)] = static_cast<Row>(array.size());
}

void DatasetWriter::write_renumbering(std::span<const Row> original_rows,
                                      std::vector<Row> part_ends) {
  info_.parts = std::move(part_ends);
  write_whole<Row>(roles::kOriginalRows, original_rows);
  Buffer<Row> current_rows(original_rows.size());
  for (Row row = 0; row < original_rows.size(); ++row) current_rows[original_rows[row]] = row;
  write_whole<Row>(roles::kCurrentRows, current_rows);
}

void DatasetWriter::copy_ids(const Dataset& from) {
  for (std::size_t type = 0; type < info_.node_types.size(); ++type)
    set_id_type(from.info().node_types[type].id_type, type);
  Buffer<std::byte> buffer;
  for (const std::string& role : id_roles(info_)) {
    const std::optional<ArrayFile> source = from.array(role);
    if (!source) continue;
    const NpyHeader& header = source->header();
    ArrayWriter copy = start(role, header.type);
    for (Bytes done = 0; done < header.data_bytes(); done += kMiB) {
      const auto piece = buffer.room_for(std::min(kMiB, header.data_bytes() - done));
      source->file().read(header.data_offset + done, piece);
      copy.append_bytes(piece);
    }
    finish(copy);
  }
}

void DatasetWriter::share_arrays(const Dataset& from,
                                 const std::vector<std::string>& shared_roles) {
  const nlohmann::json& arrays = from.artifact().details().at("arrays");
  for (const std::string& role : shared_roles) {
    if (arrays.contains(role))
      artifact_.share_file(from.artifact(), arrays_[role] = arrays.at(role));
  }
}

void DatasetWriter::share_nodes(const Dataset& from) {
  info_.node_types = from.info().node_types;
  info_.parts = from.info().parts;
  info_.type_ends = from.info().type_ends;
  share_arrays(from, id_roles(info_));
  share_arrays(from, {roles::kNodeTimes, roles::kOriginalRows, roles::kCurrentRows});
  for (const nlohmann::json& entry : from.artifact().details().at("feature_files")) {
    const Row rows = entry.at("end").get<Row>() - entry.at("first").get<Row>();
    feature_files_.push_back(
        {.name = entry.at("file"), .rows = rows, .type = entry.value("node_type", 0U)});
    artifact_.share_file(from.artifact(), feature_files_.back().name);
  }
}

void DatasetWriter::share_edges(const Dataset& from) {
  info_.relations = from.info().relations;
  info_.self_loops = from.info().self_loops;
  info_.without_in_neighbors = from.info().without_in_neighbors;
  info_.largest_degree = from.info().largest_degree;
  info_.time = from.info().time;
  info_.weighted = from.info().weighted;
  share_arrays(from, {roles::kOffsets, roles::kNeighbors, roles::kSelfLoops, roles::kRelationEnds,
                      roles::kEdgeTimes, roles::kEdgeWeights, roles::kEdgeFeatures});
}

void DatasetWriter::share_labels(const Dataset& from) {
  info_.labels = from.info().labels;
  share_arrays(from, {roles::kLabels});
}

void DatasetWriter::set_link_task(std::uint64_t negatives_per_pair, std::size_t relation) {
  info_.links = {.negatives_per_pair = negatives_per_pair, .relation = relation};
}

/// Writes an empty array for each split that has none, and returns the roles of them all.
std::vector<std::string> DatasetWriter::complete_splits() {
  std::vector<std::string> split_roles;
  const auto is_missing = [&](std::string role) {
    return !arrays_.contains(split_roles.emplace_back(std::move(role)));
  };
  for (const Split split : kAllSplits) {
    if (info_.labels && info_.labels->timed && !arrays_.contains(roles::labels(split)))
      write_timed_split(split, {}, {}, {});
    if (is_missing(std::string(name_of(split)))) write_split(split, RowSet());
    split_roles.insert(split_roles.end(), {roles::times(split), roles::negative_times(split)});
    if (!info_.links) continue;
    if (is_missing(roles::pairs(split))) PairWriter(*this, split, PairKind::positive).finish();
    if (is_missing(roles::negatives(split))) PairWriter(*this, split, PairKind::negative).finish();
  }
  return split_roles;
}

std::string DatasetWriter::checksums_of(const std::vector<std::string>& roles) const {
  std::string checksums;
  for (const std::string& role : roles) {
    if (const auto entry = arrays_.find(role); entry != arrays_.end()) {
      checksums += fmt::format("{} {}\n", role, artifact_.files().at(entry->second).checksum);
    }
  }
  return checksums;
}

/// Returns what the fingerprint of the features needs of it.
std::string DatasetWriter::write_quantization(std::size_t type) {
  const FeatureInfo& features = info_.node_types[type].features;
  if (!features.quantization) return {};
  const std::string role = roles::of_type(info_, type, roles::kQuantization);
  ArrayWriter array = start(role, npy_type<float>(), {4});
  for (std::uint32_t feature = 0; feature < features.width; ++feature)
    array.append_one((*features.quantization)[feature]);
  finish(array);
  return checksums_of({role});
}

nlohmann::json DatasetWriter::feature_entries() const {
  nlohmann::json entries = nlohmann::json::array();
  const std::vector<Segment> segments = info_.segments();
  for (std::size_t type = 0; type < info_.node_types.size(); ++type) {
    std::size_t segment = type;
    Row first = segments[type].first;
    for (const FeatureFile& file : feature_files_) {
      if (file.type != type) continue;
      if (!info_.type_ends.empty()) first = segments.at(segment).first;
      entries.push_back({{"file", file.name}, {"first", first}, {"end", first + file.rows}});
      if (info_.is_typed()) entries.back()["node_type"] = type;
      first += file.rows;
      segment += info_.node_types.size();
    }
  }
  return entries;
}

/// What the topology's arrays do not tell of it. Empty for a graph without types or times.
std::string DatasetWriter::shape_of_graph() const {
  std::string shape;
  if (info_.time) shape = fmt::format("{} {}\n", info_.time->dates, info_.time->decimals);
  if (!info_.is_typed()) return shape;
  for (const Segment& segment : info_.segments())
    shape += fmt::format("{} {}\n", info_.node_types[segment.type].name, segment.end);
  return shape + nlohmann::json(info_).at("relations").dump();
}

void DatasetWriter::commit(const nlohmann::json& recipe) {
  std::string splits = checksums_of(complete_splits());
  if (info_.links)
    splits += fmt::format("{} {}", info_.links->negatives_per_pair, info_.links->relation);
  std::string features(name_of(info_.features().type));
  for (std::size_t type = 0; type < info_.node_types.size(); ++type)
    features += write_quantization(type);
  nlohmann::json files = feature_entries();
  for (const nlohmann::json& entry : files) {
    features += " " + info_.type_folder(entry.value("node_type", 0U)) +
                artifact_.files().at(entry.at("file")).checksum;
  }
  const std::string topology = checksums_of(
      {roles::kOffsets, roles::kNeighbors, roles::kOriginalRows, roles::kRelationEnds,
       roles::kEdgeTimes, roles::kEdgeWeights, roles::kEdgeFeatures, roles::kNodeTimes});
  const std::string labels =
      checksums_of({roles::kLabels, roles::labels(Split::train), roles::labels(Split::valid),
                    roles::labels(Split::test)});
  info_.fingerprints = {
      .topology = fingerprint_of(topology + shape_of_graph()),
      .features = fingerprint_of(features),
      .labels = fingerprint_of(labels + nlohmann::json(info_).at("labels").dump()),
      .splits = fingerprint_of(splits)};
  nlohmann::json details = info_;
  details["arrays"] = arrays_;
  details["feature_files"] = std::move(files);
  details["recipe"] = recipe;
  artifact_.commit(
      fingerprint_of(details.at("fingerprints").dump() + checksums_of(id_roles(info_))), details);
}

}  // namespace ginex
