#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ginex {

/// The order in which workers take tasks. Those that empty read buffers come first, since the
/// device stands still until they have; then the model's; then those that prepare later batches.
enum class Priority { gather, model, background };

/// The threads that do all the computing. Any thread may call it, several at once.
class WorkerPool {
 public:
  explicit WorkerPool(unsigned threads);
  ~WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  unsigned threads() const;

  /// Runs `task(0)` to `task(count - 1)`, started in that order, and waits for them. The first
  /// exception cancels the tasks not yet started and is thrown here. A lone task, and a call from
  /// inside a task, run on the calling thread.
  void run(std::size_t count, const std::function<void(std::size_t)>& task,
           Priority priority = Priority::background);

  /// Cuts [0, size) into tiles of `tile` items and runs `task(begin, end)` for each.
  void run_tiles(std::size_t size, std::size_t tile,
                 const std::function<void(std::size_t, std::size_t)>& task,
                 Priority priority = Priority::background);

  /// Inside a task, a number below `threads()` that no other running task of the same `run` has:
  /// an index for working space. Never let a result depend on it.
  static unsigned worker();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ginex
