#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

namespace ginex {

/// Unwinds a stage whose results are no longer wanted.
struct Cancelled : std::exception {};

/// Hands items from one stage's thread to the next, and with them the end or a failure.
template <class T>
class BoundedQueue {
 public:
  explicit BoundedQueue(std::size_t capacity) : capacity_(capacity) {}

  /// Waits for room. Throws what the queue was failed with.
  void push(T item) {
    std::unique_lock lock(mutex_);
    wait_for_room(lock);
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  /// Lets the one producer put off making an item until it could be pushed at once.
  void wait_for_room() {
    std::unique_lock lock(mutex_);
    wait_for_room(lock);
  }

  /// Waits for an item; empty once the queue is finished and drained. Throws what the queue was
  /// failed with.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || finished_ || !items_.empty(); });
    if (failure_) std::rethrow_exception(failure_);
    if (items_.empty()) return std::nullopt;
    std::optional<T> item(std::move(items_.front()));
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

  /// No more items will come.
  void finish() {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    changed_.notify_all();
  }

  /// Makes every call, waiting or later, throw. The first failure stands.
  void fail(const std::exception_ptr& failure) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = failure;
    changed_.notify_all();
  }

 private:
  void wait_for_room(std::unique_lock<std::mutex>& lock) {
    changed_.wait(lock, [&] { return failure_ || items_.size() < capacity_; });
    if (failure_) std::rethrow_exception(failure_);
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> items_;
  bool finished_ = false;
  std::exception_ptr failure_;
};

}  // namespace ginex
