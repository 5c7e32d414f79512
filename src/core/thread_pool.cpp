// Eigen's pool will not do: it crashes if malloc fails, and hangs if a thread does not start.
#include "core/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace sightline {
namespace {

/// One call of run(). It lives on the caller's stack.
struct PoolJob {
  int count;
  const void* task;
  void (*call)(const void*, int);
  /// The job is in the queue while this is above 0.
  int helpers_wanted;
  int helpers_at_work = 0;
  PoolJob* later = nullptr;
  std::condition_variable helpers_done{};
  /// The only field that changes outside the pool's mutex.
  std::atomic<int> next{0};

  void take_tasks() {
    for (int index = next++; index < count; index = next++) call(task, index);
  }
};

}  // namespace

/// They sleep when idle, since spinning would take a core from the rest of the perception stack.
struct ThreadPool::Workers {
  ~Workers() {
    std::unique_lock lock(mutex);
    stopping = true;
    lock.unlock();
    news.notify_all();
    for (std::thread& thread : threads) thread.join();
  }

  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      news.wait(lock, [this] { return stopping || queue != nullptr; });
      if (stopping) return;
      PoolJob& job = *queue;
      if (--job.helpers_wanted == 0) queue = job.later;
      ++job.helpers_at_work;
      lock.unlock();
      job.take_tasks();
      lock.lock();
      if (--job.helpers_at_work == 0) job.helpers_done.notify_one();
    }
  }

  /// The link that points to a queued job, or with null the queue's end.
  PoolJob*& link_to(const PoolJob* job) {
    PoolJob** link = &queue;
    while (*link != job) link = &(*link)->later;
    return *link;
  }

  std::mutex mutex;
  std::condition_variable news;
  PoolJob* queue = nullptr;
  bool stopping = false;
  std::vector<std::thread> threads;
};

ThreadPool::ThreadPool(int threads) : size_(threads) {
  if (threads <= 1) return;
  workers_ = std::make_unique<Workers>();
  for (int helper = 1; helper < threads; ++helper) {
    workers_->threads.emplace_back(&Workers::serve, workers_.get());
  }
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::run_erased(int count, const void* task, void (*call)(const void*, int)) {
  const int helpers = std::min(size_, count) - 1;
  PoolJob job{count, task, call, helpers};
  std::unique_lock lock(workers_->mutex);
  workers_->link_to(nullptr) = &job;
  lock.unlock();
  for (int helper = 0; helper < helpers; ++helper) workers_->news.notify_one();
  job.take_tasks();
  // Helpers that have not come by now, being busy with another caller's job, are not waited for.
  lock.lock();
  if (job.helpers_wanted > 0) workers_->link_to(&job) = job.later;
  job.helpers_done.wait(lock, [&] { return job.helpers_at_work == 0; });
}

}  // namespace sightline
