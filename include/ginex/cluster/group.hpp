#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ginex/base/buffer.hpp"
#include "ginex/base/memory_budget.hpp"

namespace ginex {

class Transport;

/// The ranks of one job. All make the same calls in the same order, each from one thread.
class Group {
 public:
  /// A group of one, which needs no MPI.
  Group();
  explicit Group(std::unique_ptr<Transport> transport);
  ~Group();
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  unsigned rank() const { return rank_; }
  unsigned size() const { return size_; }

  /// Rank 0 alone prints and writes results.
  bool leads() const { return rank_ == 0; }

  /// The ranks that share this one's memory, and those that also share its CPUs, itself included.
  unsigned ranks_on_host() const { return ranks_on_host_; }
  unsigned ranks_on_cpus() const { return ranks_on_cpus_; }

  /// How many of the ranks on this host come before this one.
  unsigned rank_on_host() const { return rank_on_host_; }

  /// For MPI, and for sums of up to `sum_bytes`.
  MemoryNeeds needs(Bytes sum_bytes) const;

  /// Replaces each value by its sum over the ranks. The terms are added in rank order, so every
  /// rank gets the same bits wherever the ranks run.
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;

  void barrier() const;

  /// Rank 0's text.
  std::string broadcast(std::string_view text) const;

  /// On rank 0, every rank's values one after another, up to 2 GiB in all. Elsewhere nothing.
  template <class T>
  std::vector<T> gather(std::span<const T> values) const {
    const std::vector<std::byte> bytes = gather_bytes(std::as_bytes(values));
    const std::span<const T> all = view_as<const T>(std::span(bytes));
    return {all.begin(), all.end()};
  }

  /// Throws a UsageError that names `what` on each rank whose value is not rank 0's.
  void expect_same(std::string_view what, std::string_view value) const;

  /// Of a group of several.
  Transport& transport() const { return *transport_; }

 private:
  std::vector<std::byte> gather_bytes(std::span<const std::byte> bytes) const;

  std::unique_ptr<Transport> transport_;
  unsigned rank_ = 0;
  unsigned size_ = 1;
  unsigned ranks_on_host_ = 1;
  unsigned ranks_on_cpus_ = 1;
  unsigned rank_on_host_ = 0;
};

}  // namespace ginex
