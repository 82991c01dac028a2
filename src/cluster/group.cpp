#include "ginex/cluster/group.hpp"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <utility>

#include "ginex/base/error.hpp"
#include "ginex/cluster/host.hpp"
#include "ginex/cluster/transport.hpp"
#include "ginex/storage/checksum.hpp"

namespace ginex {
namespace {

/// What MPICH keeps resident, with room to spare.
constexpr Bytes kMpiBytes = 96 * kMiB;

/// Up to this size, saving a round of messages is worth more than saving bytes.
constexpr Bytes kSmallSumBytes = 16 * kKiB;

template <class T>
Message message_of(std::span<T> values) {
  const std::span<const std::byte> bytes = std::as_bytes(values);
  return {bytes.begin(), bytes.end()};
}

template <class T>
std::vector<T> from_every_rank(Transport& transport, const T& own) {
  const Message all = transport.all_gather(message_of(std::span(&own, 1)));
  const std::span<const T> values = view_as<const T>(std::span(all));
  return {values.begin(), values.end()};
}

/// Adds up a message's equal shares, from the first to the last.
template <class T>
Message sum_of_shares(Message shares, unsigned count) {
  const std::span<T> terms = view_as<T>(std::span(shares));
  const std::size_t length = terms.size() / count;
  for (std::size_t first = length; first < terms.size(); first += length) {
    for (std::size_t index = 0; index < length; ++index) terms[index] += terms[first + index];
  }
  shares.resize(length * sizeof(T));
  return shares;
}

template <class T>
void sum_in_rank_order(Transport& transport, std::span<T> values) {
  const unsigned ranks = transport.size();
  Message message = message_of(values);
  if (ranks == 2 || message.size() <= kSmallSumBytes) {
    message = sum_of_shares<T>(transport.all_gather(std::move(message)), ranks);
  } else {
    message.resize(round_up(values.size(), ranks) * sizeof(T));
    message = sum_of_shares<T>(transport.all_to_all(std::move(message)), ranks);
    message = transport.all_gather(std::move(message));
  }
  std::copy_n(message.begin(), values.size_bytes(), std::as_writable_bytes(values).begin());
}

}  // namespace

Group::Group() = default;
Group::~Group() = default;

Group::Group(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)), rank_(transport_->rank()), size_(transport_->size()) {
  Checksum place;
  place.add(host_name());
  const std::vector<std::uint64_t> hosts = from_every_rank(*transport_, place.value());
  ranks_on_host_ = static_cast<unsigned>(std::ranges::count(hosts, place.value()));
  rank_on_host_ =
      static_cast<unsigned>(std::count(hosts.begin(), hosts.begin() + rank_, place.value()));

  cpu_set_t cpus{};
  ::sched_getaffinity(0, sizeof(cpus), &cpus);
  place.add(std::as_bytes(std::span(&cpus, 1)));
  ranks_on_cpus_ = static_cast<unsigned>(
      std::ranges::count(from_every_rank(*transport_, place.value()), place.value()));
}

MemoryNeeds Group::needs(Bytes sum_bytes) const {
  if (size_ == 1) return {};
  return {{"MPI and the gradients on their way", kMpiBytes + 3 * sum_bytes}};
}

void Group::sum(std::span<float> values) const {
  if (size_ > 1) sum_in_rank_order(*transport_, values);
}

void Group::sum(std::span<double> values) const {
  if (size_ > 1) sum_in_rank_order(*transport_, values);
}

void Group::barrier() const {
  if (size_ > 1) transport_->all_gather(Message(1));
}

std::string Group::broadcast(std::string_view text) const {
  if (size_ == 1) return std::string(text);
  Message message = message_of(std::span(text));
  message.resize(from_every_rank(*transport_, message.size()).front());
  message = transport_->broadcast(std::move(message));
  const std::span<const char> letters = view_as<const char>(std::span(message));
  return {letters.begin(), letters.end()};
}

std::vector<std::byte> Group::gather_bytes(std::span<const std::byte> bytes) const {
  if (size_ == 1) return message_of(bytes);
  std::vector<int> sizes;
  std::size_t total = 0;
  for (const std::size_t size : from_every_rank(*transport_, bytes.size())) {
    total += size;
    sizes.push_back(static_cast<int>(size));
  }
  if (total > INT_MAX) {
    throw UsageError("one step's results on all ranks exceed 2 GiB. Lower sampling.batch_size.");
  }
  return transport_->gather(message_of(bytes), sizes);
}

void Group::expect_same(std::string_view what, std::string_view value) const {
  const std::string first = broadcast(value);
  if (first == value) return;
  throw UsageError("{} is {} here, but {} on rank 0. Give all ranks the same.", what, value, first);
}

}  // namespace ginex
