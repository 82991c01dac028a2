#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "read_engine.hpp"

namespace ginex {
namespace {

/// They only wait on the device, so their number is the depth of its queue.
constexpr int kReaders = 32;

class PreadEngine final : public ReadEngine {
 public:
  PreadEngine() {
    for (int count = 0; count < kReaders; ++count) {
      readers_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
  }

  void start(ReadGroup& group) override {
    const std::scoped_lock lock(mutex_);
    group.pending = group.requests.size();
    for (const ReadRequest& request : group.requests) waiting_.push_back(&request);
    requested_.notify_all();
  }

  void wait(ReadGroup& group) override {
    std::unique_lock lock(mutex_);
    group_done_.wait(lock, [&] { return group.pending == 0; });
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (requested_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
      const ReadRequest& request = *waiting_.front();
      waiting_.pop_front();
      lock.unlock();
      Bytes delivered = 0;
      std::exception_ptr failure;
      try {
        delivered = request.read_now();
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      ReadGroup& group = *request.group;
      group.delivered += delivered;
      if (failure) group.failure = std::move(failure);
      if (--group.pending == 0) group_done_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any requested_;
  std::condition_variable group_done_;
  std::deque<const ReadRequest*> waiting_;
  std::vector<std::jthread> readers_;
};

}  // namespace

std::unique_ptr<ReadEngine> make_pread_engine() { return std::make_unique<PreadEngine>(); }

}  // namespace ginex
