#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <cstdint>
#include <functional>
#include <span>

#include "driver.hpp"
#include "ginex/base/buffer.hpp"
#include "ginex/base/worker_pool.hpp"

namespace ginex::model {

/// Sends data to a device through a ring of pinned buffers. What it is given is free again when a
/// call returns, while the copy may still be under way. For one thread.
class Uploader {
 public:
  /// No item will be longer than `row_bytes` or a megabyte. The driver and pool must outlive it.
  Uploader(Driver& driver, WorkerPool& pool, Bytes row_bytes);
  ~Uploader();
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;

  static Bytes memory_needed(Bytes row_bytes);

  Driver& driver() const { return driver_; }

  /// Writes `count` items, from item `first` on.
  using Fill = std::function<void(std::size_t first, std::size_t count, std::byte* into)>;

  /// An item is an index of the first dimension of `to`, which is contiguous and lies in a
  /// `Driver::room`. `fill` runs on the pool.
  void send(const at::Tensor& to, const Fill& fill);

  at::Tensor send(std::span<const float> values);
  at::Tensor send(std::span<const std::int64_t> values);

  /// As int64.
  at::Tensor send(std::span<const std::uint32_t> values);

 private:
  static constexpr std::size_t kSlots = 6;

  at::Tensor send_bytes(std::span<const std::byte> bytes, at::ScalarType type);
  void send_in_pieces(const at::Tensor& to, const Fill& fill);

  Driver& driver_;
  WorkerPool& pool_;
  Buffer<std::byte> ring_;
  std::array<Wait, kSlots> copied_;
  std::size_t turn_ = 0;
};

}  // namespace ginex::model
