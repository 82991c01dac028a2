#pragma once

#include <c10/util/Exception.h>

#include <string_view>

#include "ginex/base/error.hpp"
#include "ginex/model/device.hpp"

namespace ginex::model {

/// Does `work`, and turns what LibTorch throws about a GPU into a RunError with a remedy.
template <class Work>
auto explaining_failure(const Device& device, const Work& work) {
  try {
    return work();
  } catch (const c10::Error& error) {
    if (device.kind == DeviceKind::cpu) throw;
    // LibTorch's allocator, the CUDA runtime and cuBLAS each have their own way to say it.
    const std::string_view text = error.what_without_backtrace();
    const auto says = [&](std::string_view words) { return text.find(words) != text.npos; };
    if (says("out of memory") || says("ALLOC_FAILED")) {
      throw RunError(
          "{} is out of memory. Lower cache.device_size, sampling.batch_size, the fan-outs or "
          "model.hidden, or end the other programs that nvidia-smi lists on it.",
          device.name());
    }
    throw RunError("{} failed: {}. To do without it, set device to \"cpu\".", device.name(),
                   text.substr(0, text.find('\n')));
  }
}

}  // namespace ginex::model
