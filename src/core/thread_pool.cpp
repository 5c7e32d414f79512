#include "core/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <unsupported/Eigen/CXX11/ThreadPool>

namespace sightline {

struct ThreadPool::Workers : Eigen::ThreadPool {
  // Spinning would take a core from the rest of the perception stack after every call.
  explicit Workers(int count) : Eigen::ThreadPool(count, /*allow_spinning=*/false) {}
};

ThreadPool::ThreadPool(int threads)
    : size_(threads), workers_(threads > 1 ? std::make_unique<Workers>(threads - 1) : nullptr) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::run_erased(int count, const void* task, void (*call)(const void*, int)) {
  const int helpers = std::min(size_, count) - 1;
  std::atomic<int> next{0};
  Eigen::Barrier finished(helpers);
  const auto take_tasks = [&] {
    for (int index = next++; index < count; index = next++) call(task, index);
  };
  for (int helper = 0; helper < helpers; ++helper) {
    // Two references fit inside a std::function, so scheduling does not allocate.
    workers_->Schedule([&take_tasks, &finished] {
      take_tasks();
      finished.Notify();
    });
  }
  take_tasks();
  finished.Wait();
}

}  // namespace sightline
