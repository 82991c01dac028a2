#include "uploader.hpp"

#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <cstring>

namespace ginex::model {
namespace {

constexpr Bytes kLeastSlotBytes = 8 * kMiB;
constexpr Bytes kTileBytes = 512 * kKiB;

Bytes item_bytes_of(const at::Tensor& tensor) { return tensor.stride(0) * tensor.element_size(); }

}  // namespace

Uploader::Uploader(Driver& driver, WorkerPool& pool, Bytes row_bytes)
    : driver_(driver), pool_(pool), ring_(memory_needed(row_bytes)) {
  driver_.pin(ring_);
}

Uploader::~Uploader() { driver_.unpin(ring_); }

Bytes Uploader::memory_needed(Bytes row_bytes) {
  return kSlots * std::max(kLeastSlotBytes, round_up(row_bytes, kPageBytes));
}

void Uploader::send_in_pieces(const at::Tensor& to, const Fill& fill) {
  const Bytes slot_bytes = ring_.size() / kSlots;
  const auto most = static_cast<std::int64_t>(slot_bytes / item_bytes_of(to));
  for (std::int64_t first = 0; first < to.size(0); first += most) {
    const at::Tensor piece = to.narrow(0, first, std::min(most, to.size(0) - first));
    turn_ = (turn_ + 1) % kSlots;
    if (copied_[turn_]) copied_[turn_]();
    std::byte* slot = &ring_[turn_ * slot_bytes];
    fill(first, piece.size(0), slot);
    copied_[turn_] = driver_.copy(piece, at::from_blob(slot, piece.sizes(), piece.scalar_type()));
  }
}

void Uploader::send(const at::Tensor& to, const Fill& fill) {
  const Bytes item_bytes = item_bytes_of(to);
  send_in_pieces(to, [&](std::size_t first, std::size_t count, std::byte* into) {
    const auto fill_tile = [&](std::size_t begin, std::size_t end) {
      fill(first + begin, end - begin, into + begin * item_bytes);
    };
    pool_.run_tiles(count, divide_up(kTileBytes, item_bytes), fill_tile, Priority::model);
  });
}

// A plain copy is over sooner than a busy pool has a worker for it.
at::Tensor Uploader::send_bytes(std::span<const std::byte> bytes, at::ScalarType type) {
  const std::size_t size = c10::elementSize(type);
  at::Tensor tensor = driver_.room({static_cast<std::int64_t>(bytes.size() / size)}, type);
  send_in_pieces(tensor, [&](std::size_t first, std::size_t count, std::byte* into) {
    std::memcpy(into, &bytes[first * size], count * size);
  });
  return tensor;
}

at::Tensor Uploader::send(std::span<const float> values) {
  return send_bytes(std::as_bytes(values), at::kFloat);
}

at::Tensor Uploader::send(std::span<const std::int64_t> values) {
  return send_bytes(std::as_bytes(values), at::kLong);
}

at::Tensor Uploader::send(std::span<const std::uint32_t> values) {
  return send_bytes(std::as_bytes(values), at::kUInt32).to(at::kLong);
}

}  // namespace ginex::model
