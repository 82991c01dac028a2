#include "ginex/base/worker_pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace ginex {
namespace {

thread_local bool is_worker = false;
thread_local unsigned worker_index = 0;

/// One call of `run`. It lives on the caller's stack.
struct Job {
  const std::function<void(std::size_t)>& task;
  std::size_t count;
  Priority priority;
  std::size_t started = 0;
  std::size_t running = 0;
  std::exception_ptr failure;
  std::condition_variable ended;

  bool done() const { return started == count && running == 0; }
};

}  // namespace

struct WorkerPool::State {
  std::mutex mutex;
  std::condition_variable work_arrived;
  std::vector<Job*> open_jobs;  ///< With tasks left to start; the most urgent first.
  bool stopping = false;
  std::vector<std::jthread> workers;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    {
      const std::scoped_lock lock(mutex);
      stopping = true;
    }
    work_arrived.notify_all();
  }

  void work(unsigned index) {
    is_worker = true;
    worker_index = index;
    std::unique_lock lock(mutex);
    while (true) {
      work_arrived.wait(lock, [&] { return stopping || !open_jobs.empty(); });
      if (stopping) return;
      run_next_task(*open_jobs.front(), lock);
    }
  }

  void run_next_task(Job& job, std::unique_lock<std::mutex>& lock) {
    const std::size_t index = job.started++;
    if (job.started == job.count) std::erase(open_jobs, &job);
    ++job.running;
    lock.unlock();
    std::exception_ptr failure;
    try {
      job.task(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --job.running;
    if (failure && !job.failure) {
      job.failure = std::move(failure);
      job.started = job.count;
      std::erase(open_jobs, &job);
    }
    if (job.done()) job.ended.notify_one();
  }
};

WorkerPool::WorkerPool(unsigned threads) : state_(std::make_unique<State>()) {
  for (unsigned index = 0; index < std::max(threads, 1U); ++index) {
    state_->workers.emplace_back([state = state_.get(), index] { state->work(index); });
  }
}

WorkerPool::~WorkerPool() = default;

unsigned WorkerPool::threads() const { return static_cast<unsigned>(state_->workers.size()); }

unsigned WorkerPool::worker() { return worker_index; }

void WorkerPool::run(std::size_t count, const std::function<void(std::size_t)>& task,
                     Priority priority) {
  if (count <= 1 || is_worker) {
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }
  Job job{.task = task, .count = count, .priority = priority};
  std::unique_lock lock(state_->mutex);
  std::vector<Job*>& jobs = state_->open_jobs;
  jobs.insert(std::ranges::upper_bound(jobs, priority, {}, &Job::priority), &job);
  state_->work_arrived.notify_all();
  job.ended.wait(lock, [&] { return job.done(); });
  if (job.failure) std::rethrow_exception(job.failure);
}

void WorkerPool::run_tiles(std::size_t size, std::size_t tile,
                           const std::function<void(std::size_t, std::size_t)>& task,
                           Priority priority) {
  run((size + tile - 1) / tile,
      [&](std::size_t index) { task(index * tile, std::min(size, (index + 1) * tile)); }, priority);
}

}  // namespace ginex
