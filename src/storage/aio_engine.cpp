#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "ginex/base/log.hpp"
#include "ginex/storage/system_calls.hpp"
#include "read_engine.hpp"

namespace ginex {
namespace {

constexpr std::size_t kDepth = 1024;
constexpr std::size_t kSubmittedTogether = 128;

/// Whatever the kernel does not finish, for any reason, is read again with `pread`. That one call
/// then retries, completes a short read, or names the fault.
class AioEngine final : public ReadEngine {
 public:
  explicit AioEngine(io_context_t context) : context_(context) {}
  ~AioEngine() override { close(); }
  AioEngine(const AioEngine&) = delete;
  AioEngine& operator=(const AioEngine&) = delete;

  void start(ReadGroup& group) override {
    group.pending = group.requests.size();
    for (std::span<ReadRequest> left = group.requests; !left.empty() && context_ != nullptr;) {
      if (in_flight_ == kDepth) {
        reap();
      } else {
        left = left.subspan(submit(left));
      }
    }
  }

  void wait(ReadGroup& group) override {
    while (group.pending > 0 && context_ != nullptr) reap();
    if (group.pending == 0) return;
    // There is no telling which of them the lost context had done.
    group.pending = group.requests.size();
    group.delivered = 0;
    for (const ReadRequest& request : group.requests) complete(request, -ECANCELED);
  }

 private:
  /// Returns how many it took off the front, at least one.
  std::size_t submit(std::span<ReadRequest> requests) {
    const std::size_t count = std::min({requests.size(), kSubmittedTogether, kDepth - in_flight_});
    for (std::size_t index = 0; index < count; ++index) {
      ReadRequest& request = requests[index];
      ::io_prep_pread(&blocks_[index], request.file->descriptor(), request.into.data(),
                      request.into.size(), static_cast<long long>(request.offset));
      blocks_[index].data = &request;
      pointers_[index] = &blocks_[index];
    }
    const int taken = system_calls().io_submit(context_, std::span(pointers_).first(count));
    if (taken <= 0) {
      complete(requests.front(), taken);
      return 1;
    }
    in_flight_ += taken;
    return taken;
  }

  void reap() {
    const int count = system_calls().io_getevents(context_, events_);
    if (count == -EINTR) return;
    if (count < 0) {
      note_once("Asynchronous I/O has failed (" + std::generic_category().message(-count) +
                "), so reads go on one at a time. Setting io.engine to \"pread\" is faster.");
      close();
      return;
    }
    in_flight_ -= count;
    for (const io_event& event : std::span(events_).first(count)) {
      complete(*static_cast<ReadRequest*>(event.data), static_cast<std::int64_t>(event.res));
    }
  }

  /// Returns once no read is in flight.
  void close() {
    if (context_ != nullptr) system_calls().io_destroy(std::exchange(context_, nullptr));
  }

  static void complete(const ReadRequest& request, std::int64_t result) {
    ReadGroup& group = *request.group;
    --group.pending;
    if (result >= static_cast<std::int64_t>(request.needed)) {
      group.delivered += result;
    } else if (!group.failure) {
      try {
        group.delivered += request.read_now();
      } catch (...) {
        group.failure = std::current_exception();
      }
    }
  }

  io_context_t context_;
  std::size_t in_flight_ = 0;
  // The kernel copies a control block as it is submitted, so these serve every submission.
  std::array<iocb, kSubmittedTogether> blocks_{};
  std::array<iocb*, kSubmittedTogether> pointers_{};
  std::array<io_event, kDepth> events_{};
};

}  // namespace

std::unique_ptr<ReadEngine> make_aio_engine(int& error_number) {
  io_context_t context = nullptr;
  error_number = -system_calls().io_setup(kDepth, &context);
  if (error_number != 0) return nullptr;
  return std::make_unique<AioEngine>(context);
}

}  // namespace ginex
