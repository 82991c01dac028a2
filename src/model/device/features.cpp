#include "features.hpp"

#include <ATen/ops/cat.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "ginex/base/error.hpp"
#include "ginex/base/stopwatch.hpp"
#include "held_sums.hpp"

namespace ginex::model {
namespace {

at::ScalarType scalar_type_of(ElementType type) {
  if (type == ElementType::float32) return at::kFloat;
  if (type == ElementType::int8) return at::kChar;
  return type == ElementType::float16 ? at::kHalf : at::kBFloat16;
}

}  // namespace

DeviceFeatures::DeviceFeatures(const Network& network, const Graph& graph, Uploader& uploader)
    : network_(network),
      graph_(graph),
      options_(network.options()),
      uploader_(uploader),
      format_(options_.inputs[0].features) {
  const auto upload = [&](const auto& values) {
    return values.empty() ? at::Tensor() : uploader.send(values);
  };
  const Quantization* codes = options_.inputs[0].features.quantization.get();
  if (codes != nullptr) {
    origin_ = upload(codes->origin);
    zero_ = upload(codes->zero);
    step_ = upload(codes->step);
    if (codes->has_tails) tail_ = upload(codes->tail);
  }
  const FeaturePreparation& preparation = options_.inputs[0].preparation;
  mean_ = upload(preparation.mean);
  scale_ = upload(preparation.scale);
  gain_ = upload(preparation.gain);
  shift_ = upload(preparation.shift);
  std::vector<std::int64_t> features;
  std::vector<float> values;
  for (const FillMark& mark : preparation.marks) {
    features.push_back(mark.feature);
    values.push_back(mark.as_element(codes));
  }
  marked_features_ = upload(features);
  marked_values_ = upload(values);
}

Row DeviceFeatures::capacity(Row nodes, const std::optional<CacheSize>& size) const {
  const Bytes free = uploader_.driver().free_memory();
  const Bytes row_bytes = format_.row_bytes();
  if (!size) {
    // In coarse steps, so that saved plans still match when a little more or less is free.
    const Bytes share = round_down(free / options_.device.ranks / 3 * 2, 256 * kMiB);
    return static_cast<Row>(std::min<Bytes>(nodes, share / row_bytes));
  }
  const std::uint64_t rows = size->rows_held(nodes, row_bytes);
  if (rows * row_bytes > free) {
    throw UsageError(
        "cache.device_size takes {}, but {} has {} free, and the model's step needs some of that. "
        "Lower cache.device_size, or set it to \"auto\".",
        format_size(rows * row_bytes), options_.device.name(), format_size(free));
  }
  return static_cast<Row>(rows);
}

at::Tensor DeviceFeatures::room_for(std::size_t rows) const {
  return uploader_.driver().room({static_cast<std::int64_t>(rows), format_.width},
                                 scalar_type_of(format_.type));
}

void DeviceFeatures::send(std::span<const std::byte* const> addresses, const at::Tensor& to,
                          std::size_t first) {
  const Bytes row_bytes = format_.row_bytes();
  uploader_.send(to.narrow(0, static_cast<std::int64_t>(first), std::ssize(addresses)),
                 [&](std::size_t from, std::size_t count, std::byte* into) {
                   for (const std::byte* row : addresses.subspan(from, count)) {
                     std::memcpy(into, row, row_bytes);
                     into += row_bytes;
                   }
                 });
}

void DeviceFeatures::use_tier(const Table& table) {
  table_ = &table;
  format_ = table.format();
}

void DeviceFeatures::fill_tier(Batch& batch) {
  if (table_ == nullptr) return;
  if (const std::span<const Row> planned = batch.features.device_fill; !planned.empty()) {
    RowSet rows(table_->rows());
    for (const Row row : planned) rows.insert(row);
    fill(rows, batch.costs);
  }
  const RowSet* fixed = table_->device_rows();
  if (fixed == nullptr || tier_.defined()) return;
  fill(*fixed, batch.costs);
  if (table_->device_row_count() == table_->rows()) return;
  RowSet rows(table_->rows());
  for_each_member(*fixed, [&](Row row) { rows.insert(row); });
  tier_rows_.emplace(std::move(rows));
}

void DeviceFeatures::fill(const RowSet& rows, LoadCosts& costs) {
  const Stopwatch watch;
  const OpenTable source = table_->open(RowReader::ample_memory(table_->row_bytes()));
  // Steps that are still queued may read an earlier fill, so this one gets a tensor of its own.
  tier_.reset();
  tier_ = room_for(table_->device_capacity());
  std::size_t filled = 0;
  Row next = rows.next(0);
  std::vector<const std::byte*> addresses;
  costs.bytes_read += source.rows->scan(rows, [&](const RowPiece& piece) {
    addresses.clear();
    for (PieceCursor cursor(piece); next < piece.end(); next = rows.next(next + 1)) {
      addresses.push_back(cursor.find(next));
      ++(table_->tier_of(next) == Tier::other_rank ? costs.rows_remote : costs.rows_read);
    }
    send(addresses, tier_, filled);
    filled += addresses.size();
  });
  costs.read_seconds += watch.seconds();
}

DeviceFeatures::Held DeviceFeatures::held_rows_of(const Batch& batch) const {
  Held held;
  if (!tier_.defined()) return held;
  const std::span<const Row> rows = batch.sample.input.rows;
  const auto slot_of = [&](std::uint32_t place) {
    if (batch.features.device_changes != nullptr)
      return batch.features.device_changes->slots[place];
    if (!tier_rows_) return rows[place];
    return tier_rows_->members().contains(rows[place]) ? tier_rows_->position_of(rows[place])
                                                       : kMiss;
  };
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    const Slot slot = slot_of(place);
    if (!is_hit(slot)) continue;
    held.places.push_back(place);
    held.slots.push_back(slot);
  }
  return held;
}

at::Tensor DeviceFeatures::with_streamed(const Held& held, const Batch& batch) {
  at::Tensor rows = room_for(batch.sample.input.rows.size() - held.places.size());
  std::vector<std::uint32_t> places;
  std::vector<const std::byte*> addresses;
  batch.features.stream->pass(Pass::last, [&](const RowChunk& chunk) {
    const std::size_t sent = places.size();
    addresses.clear();
    for (std::uint32_t index = 0; index < chunk.rows.size(); ++index) {
      if (chunk.rows[index] == nullptr) continue;
      addresses.push_back(chunk.rows[index]);
      places.push_back(chunk.first + index);
    }
    send(addresses, rows, sent);
  });
  if (!held.places.empty()) {
    const at::Tensor all = rows.new_empty({std::ssize(batch.sample.input.rows), format_.width});
    all.index_copy_(0, uploader_.send(places), rows);
    all.index_copy_(0, uploader_.send(held.places),
                    tier_.index_select(0, uploader_.send(held.slots)));
    rows = all;
  }
  if (const Changeset* changes = batch.features.device_changes) {
    for (const Admissions& admitted : {changes->prompt, changes->late}) {
      if (admitted.slots.empty()) continue;
      tier_.index_copy_(0, uploader_.send(admitted.slots),
                        rows.index_select(0, uploader_.send(admitted.positions)));
    }
  }
  return rows;
}

at::Tensor DeviceFeatures::prepared(const at::Tensor& stored) const {
  at::Tensor values = stored.to(at::kFloat);
  at::Tensor marks;
  if (marked_features_.defined()) {
    marks = values.index_select(1, marked_features_).eq_(marked_values_);
  }
  if (origin_.defined()) {
    values.sub_(zero_).mul_(step_);
    if (tail_.defined()) values = values.where(tail_.eq(0), values.sinh().mul_(tail_));
    values.add_(origin_);
  }
  if (mean_.defined()) {
    values.sub_(mean_).mul_(scale_);
    if (gain_.defined())
      values = values.where(gain_.eq(0), values.asinh().mul_(gain_).add_(shift_));
    values.clamp_(-options_.inputs[0].preparation.limit, options_.inputs[0].preparation.limit);
  }
  return marks.defined() ? at::cat({values, marks}, 1) : values;
}

InputRows DeviceFeatures::rows_of(Batch& batch) {
  const SampledBatch& sample = batch.sample;
  const bool has_every_row = batch.features.stream != nullptr || batch.features.sums.empty();
  at::Tensor stored;
  std::vector<std::uint32_t> places;
  if (batch.features.stream != nullptr) {
    stored = with_streamed(held_rows_of(batch), batch);
  } else if (has_every_row) {
    stored = tier_.index_select(0, uploader_.send(sample.input.rows));
  } else if (Held held = held_rows_of(batch); !held.slots.empty()) {
    stored = tier_.index_select(0, uploader_.send(held.slots));
    places = std::move(held.places);
  }
  const at::Tensor values = stored.defined() && !sample.has_summed_hop ? prepared(stored) : stored;
  if (has_every_row && !sample.has_summed_hop) return {.values = values};
  if (has_every_row) {
    places.resize(sample.input.rows.size());
    std::iota(places.begin(), places.end(), 0);
  }
  return {.folded = sum_held_rows(network_, graph_, batch, places, values, uploader_)};
}

}  // namespace ginex::model
