// A model's file has a checksum, unless version 0.1.0 wrote it. Such a model is compared with the
// run's checkpoint instead, which always had one.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/run/run_checks.hpp"
#include "ginex/run/run_folder.hpp"
#include "ginex/storage/json_text.hpp"
#include "ginex/storage/safetensors_header.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// With PyTorch's betas, no gradient makes Adam move a weight by more than 7.3 times the rate.
constexpr double kLongestAdamStep = 8;

/// For weights that have no checkpoint to be compared with.
constexpr double kLargestWeight = 1e9;

/// The float32 tensors of a safetensors file. Reading throws nlohmann's exceptions.
struct FloatTensors {
  explicit FloatTensors(File opened)
      : file(std::move(opened)), header(read_safetensors_header(file)) {}

  std::pair<Bytes, Bytes> extent_of(const std::string& name) const {
    const json& offsets = header.tensors.at(name).at("data_offsets");
    return {count_in(offsets.at(0), file.size()), count_in(offsets.at(1), file.size())};
  }

  void read(const std::string& name, Bytes from, std::span<float> into) const {
    file.read(header.data_offset + extent_of(name).first + from, std::as_writable_bytes(into));
  }

  File file;
  SafetensorsHeader header;
};

/// Whether all of a tensor lies within `distance` of that in `near`, or of 0 without one. A matrix
/// starts at random, so a stretch of exact zeros that `near` lacks was wiped, however close it is.
bool lies_within(const FloatTensors& model, const std::string& name, const FloatTensors* near,
                 double distance) {
  constexpr Bytes kBytesAtOnce = 64 * kKiB;
  constexpr int kWipedStretch = 8;
  constexpr float kNearlyZero = 1e-6F;
  const bool is_matrix = model.header.tensors.at(name).at("shape").size() > 1;
  const auto [start, end] = model.extent_of(name);
  int zeros = 0;
  const auto is_sound = [&](double value, double reference) {
    zeros = is_matrix && value == 0 && std::abs(reference) > kNearlyZero ? zeros + 1 : 0;
    return zeros < kWipedStretch && std::abs(value - reference) <= distance;
  };
  for (Bytes done = 0; start + done < end; done += kBytesAtOnce) {
    std::vector<float> values(std::min(kBytesAtOnce, end - start - done) / sizeof(float));
    std::vector<float> references(values.size());
    model.read(name, done, values);
    if (near != nullptr) near->read(name, done, references);
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (!is_sound(values[at], references[at])) return false;
    }
  }
  return true;
}

/// At most so many training steps lie between the model and the checkpoint.
double steps_since_model(const fs::path& run, const Artifact& checkpoint) {
  const double steps = checkpoint.details().at("batches_done");
  if (!fs::exists(run / kSummaryName)) return steps;
  const double epochs = checkpoint.details().at("epochs_done");
  const double best_epoch = json::parse(read_summary(run)).at("best_epoch");
  return steps * (epochs - best_epoch) / epochs;
}

/// The model of the last epoch equals the checkpoint, and an earlier one lies within Adam's reach.
bool agrees_with_checkpoint(const fs::path& run, const RunRecord& record,
                            const FloatTensors& model) {
  const std::optional<Artifact> checkpoint = hold_latest_checkpoint(run);
  std::optional<FloatTensors> saved;
  double reach = kLargestWeight;
  if (checkpoint) {
    saved.emplace(checkpoint->file(kCheckpointLearnerName));
    const double rate = json::parse(record.settings.at("train.lr"));
    reach = kLongestAdamStep * rate * steps_since_model(run, *checkpoint);
  }
  return std::ranges::all_of(model.header.tensors.items(), [&](const auto& tensor) {
    if (tensor.value().at("dtype") != "F32") return true;
    // Batch normalisation's statistics follow the data, not Adam.
    const bool is_unbounded = reach > 0 && tensor.key().find("running_") != std::string::npos;
    return lies_within(model, tensor.key(), saved ? &*saved : nullptr,
                       is_unbounded ? std::numeric_limits<float>::max() : reach);
  });
}

}  // namespace

void check_model(const fs::path& run, const RunRecord& record) {
  if (!fs::exists(run / kModelName)) return;
  const FloatTensors model(File::open(run / kModelName));
  try {
    if (model.header.has_checksum || agrees_with_checkpoint(run, record, model)) return;
  } catch (const json::exception&) {
    throw_damaged_safetensors(model.file);
  }
  throw InputError(
      "{}: it is damaged: this run's training cannot have led to these weights. Restore it or "
      "train again.",
      model.file.path().string());
}

}  // namespace ginex
