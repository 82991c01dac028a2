#include "ginex/run/run_record.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/cluster/world.hpp"
#include "ginex/run/run_folder.hpp"
#include "ginex/storage/checked_text.hpp"
#include "ginex/storage/json_text.hpp"
#include "type_place.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// The first member is `"creator": "ginex"`, which marks even a damaged record as ours.
constexpr std::size_t kMarkBytes = 48;

constexpr Bytes kLargestRecord = 256 * kMiB;

/// JSON holds only UTF-8, and a path or a name need not be.
std::string dump(const json& value) {
  return value.dump(1, ' ', false, json::error_handler_t::replace);
}

/// Calls `visit(name, list)` for each list that holds a number for each of a type's features, or is
/// empty.
template <class Preparation, class Scales, class Visit>
void for_each_list(Preparation& preparation, Scales& scales, const Visit& visit) {
  visit("feature_mean", preparation.mean);
  visit("feature_scale", preparation.scale);
  visit("feature_gain", preparation.gain);
  visit("feature_shift", preparation.shift);
  visit("feature_median", scales.median);
  visit("feature_spread", scales.spread);
  visit("feature_varied", scales.varied);
}

void read_inputs(const json& entry, FeaturePreparation& preparation, FeatureScales& scales) {
  for_each_list(preparation, scales, [&](const char* name, std::vector<float>& list) {
    list = entry.value(name, list);
  });
  if (const json limit = entry.value("feature_limit", json()); !limit.is_null())
    preparation.limit = limit;
  for (const json& mark : entry.value("marks", json::array())) {
    preparation.marks.push_back({count_in<std::uint32_t>(mark.at("feature")), mark.at("value")});
  }
}

void write_inputs(const FeaturePreparation& preparation, const FeatureScales& scales, json& entry) {
  for_each_list(preparation, scales,
                [&](const char* name, const auto& list) { entry[name] = list; });
  entry["feature_limit"] = preparation.limit;  // JSON's null where there is none.
  entry["marks"] = json::array();
  for (const FillMark& mark : preparation.marks)
    entry["marks"].push_back({{"feature", mark.feature}, {"value", mark.value}});
}

RunRecord record_from(const json& document) {
  RunRecord record{.defaults = count_in<std::uint32_t>(document.value("defaults", json(1))),
                   .epochs = count_in<std::uint32_t>(document.at("epochs")),
                   .open_ended = document.value("open_ended", false),
                   .threads = count_in<std::uint32_t>(document.at("threads")),
                   .ranks = count_in<std::uint32_t>(document.value("ranks", json(1))),
                   .dataset_path = document.at("dataset_path").get<std::string>(),
                   .dataset = document.at("dataset"),
                   .recipe = document.at("recipe").dump()};
  record.targets = {document.value("target_mean", std::vector<float>()),
                    document.value("target_scale", std::vector<float>())};
  for (const NodeType& type : record.dataset.node_types) {
    read_inputs(document.at(place_of(type)), record.preparations.emplace_back(),
                record.scales.emplace_back());
  }
  for (const auto& [key, value] : document.at("settings").items()) {
    record.settings[key] = value.dump();
  }
  return record;
}

bool is_coherent(const RunRecord& record) {
  const auto pair_up = [](const auto& one, const auto& other, std::size_t size) {
    return one.size() == other.size() && (one.empty() || one.size() == size);
  };
  for (std::size_t type = 0; type < record.preparations.size(); ++type) {
    const std::uint32_t width = record.dataset.node_types[type].features.width;
    const FeaturePreparation& features = record.preparations[type];
    const FeatureScales& scales = record.scales[type];
    const bool fits =
        pair_up(features.mean, features.scale, width) &&
        pair_up(features.gain, features.shift, features.mean.size()) && features.limit > 0 &&
        std::ranges::all_of(features.marks, [&](FillMark mark) { return mark.feature < width; }) &&
        pair_up(scales.median, scales.spread, width) &&
        pair_up(scales.median, scales.varied, width);
    if (!fits) return false;
  }
  const std::optional<LabelInfo>& labels = record.dataset.labels;
  return record.threads > 0 && (labels || record.dataset.links) && record.recipe.starts_with('{') &&
         pair_up(record.targets.mean, record.targets.scale, labels ? labels->names.size() : 0);
}

}  // namespace

std::string format_record(const RunRecord& record) {
  json document = {{"creator", "ginex"},
                   {"format_version", kFormatVersion},
                   {"defaults", record.defaults},
                   {"epochs", record.epochs},
                   {"open_ended", record.open_ended},
                   {"threads", record.threads},
                   {"ranks", record.ranks},
                   {"dataset_path", record.dataset_path.string()},
                   {"dataset", record.dataset},
                   {"recipe", json::parse(record.recipe)},
                   {"target_mean", record.targets.mean},
                   {"target_scale", record.targets.scale}};
  for (std::size_t type = 0; type < record.preparations.size(); ++type) {
    write_inputs(record.preparations[type], record.scales.at(type),
                 document[place_of(record.dataset.node_types[type])]);
  }
  for (const auto& [key, value] : record.settings) document["settings"][key] = json::parse(value);
  return dump(document) + "\n";
}

bool is_run(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kRunRecordName)) return false;
  std::string start(kMarkBytes, '\0');
  File::open(folder / kRunRecordName).read_some(0, std::as_writable_bytes(std::span(start)));
  return start.find(R"("creator")") != std::string::npos &&
         start.find(R"("ginex")") != std::string::npos;
}

RunRecord read_record(const fs::path& folder) {
  const fs::path path = folder / kRunRecordName;
  if (!fs::exists(path)) {
    throw InputError("{}: not a run, since it has no {}. Give the folder that `ginex train` wrote.",
                     folder.string(), kRunRecordName);
  }
  std::string cause = "its parts disagree";
  try {
    const json document = parse_stored_json(read_file(path, kLargestRecord), path.string());
    if (const int version = document.at("format_version"); version > kFormatVersion) {
      throw InputError(
          "{}: it has format version {}, and this ginex reads up to {}. Upgrade ginex.",
          path.string(), version, kFormatVersion);
    }
    // Only now, since a later version may have another kind of checksum.
    read_checked(path, kLargestRecord, "Restore it, or train again with --force.");
    if (RunRecord record = record_from(document); is_coherent(record)) return record;
  } catch (const json::exception& error) {
    cause = error.what();
  }
  throw InputError("{}: the file is damaged ({}). Restore it, or train again with --force.",
                   path.string(), cause);
}

RunRecord read_leaders_record(const fs::path& folder) {
  const std::string text = world().leads() ? format_record(read_record(folder)) : "";
  return record_from(json::parse(world().broadcast(text)));
}

}  // namespace ginex
