#include <ATen/ops/empty.h>

#include "driver.hpp"
#include "ginex/base/machine.hpp"

namespace ginex::model {
namespace {

class HostDriver final : public Driver {
 public:
  at::Device device() const override { return at::kCPU; }
  Bytes free_memory() const override { return automatic_memory(); }

  void pin(std::span<std::byte> /*memory*/) override {}
  void unpin(std::span<std::byte> /*memory*/) override {}

  at::Tensor room(at::IntArrayRef sizes, at::ScalarType type) override {
    return at::empty(sizes, type);
  }

  Wait copy(const at::Tensor& to, const at::Tensor& from) override {
    to.copy_(from);
    return [] {};
  }

  Wait operators_done() override {
    return [] {};
  }
};

}  // namespace

std::unique_ptr<Driver> make_host_driver() { return std::make_unique<HostDriver>(); }

}  // namespace ginex::model
