#include "ginex/base/memory_budget.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "ginex/base/error.hpp"
#include "ginex/base/size.hpp"

namespace ginex {
namespace {

/// A constant, not a measurement, so that the same settings always lead to the same plan.
constexpr Bytes kProgramBytes = 160 * kMiB;

/// What a CUDA build's libraries add as they are loaded, whether or not a GPU is used.
constexpr Bytes kCudaLibraryBytes = 384 * kMiB;

constexpr std::size_t kNeedsListed = 4;

Bytes program_bytes() {
  const bool loads_cuda = ::dlsym(RTLD_DEFAULT, "cudaMemGetInfo") != nullptr;
  return kProgramBytes + (loads_cuda ? kCudaLibraryBytes : 0);
}

}  // namespace

Bytes total_bytes(const MemoryNeeds& needs) {
  Bytes total = 0;
  for (const MemoryNeed& need : needs) total += need.bytes;
  return total;
}

MemoryBudget::MemoryBudget(Bytes limit, std::string setting)
    : limit_(limit), setting_(std::move(setting)), needs_{{"the program", program_bytes()}} {}

Bytes MemoryBudget::free() const { return limit_ - std::min(limit_, total_bytes(needs_)); }

MemoryBudget MemoryBudget::without(const MemoryNeeds& needs) const {
  MemoryBudget rest = *this;
  rest.needs_.insert(rest.needs_.end(), needs.begin(), needs.end());
  if (total_bytes(rest.needs_) > limit_) refuse(needs, total_bytes(rest.needs_));
  return rest;
}

void MemoryBudget::refuse(const MemoryNeeds& needs, Bytes sufficient_limit) const {
  MemoryNeeds all = needs_;
  all.insert(all.end(), needs.begin(), needs.end());
  std::ranges::stable_sort(all, std::greater(), &MemoryNeed::bytes);
  std::string largest;
  for (std::size_t index = 0; index < std::min(all.size(), kNeedsListed); ++index) {
    largest += fmt::format("{}{} for {}", index > 0 ? ", " : "", format_size(all[index].bytes),
                           all[index].what);
  }
  throw UsageError("{} is {}, which is too little. The largest needs are {}. Set {} to {} or more.",
                   setting_, format_size(limit_), largest, setting_,
                   size_setting(sufficient_limit));
}

}  // namespace ginex
