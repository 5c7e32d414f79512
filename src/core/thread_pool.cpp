#include "core/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <unsupported/Eigen/CXX11/ThreadPool>

namespace sightline {
namespace {

/// Eigen's pool cannot stop its first threads if a later one fails to start, and would wait for
/// them for ever. So each thread waits to hear whether all have started, and ends if not.
class AllOrNoThreads : public Eigen::StlThreadEnvironment {
 public:
  explicit AllOrNoThreads(std::promise<bool>& all_started)
      : all_started_(&all_started), outcome_(all_started.get_future()) {}

  EnvThread* CreateThread(std::function<void()> work) {
    try {
      return new EnvThread([outcome = outcome_, work = std::move(work)] {
        if (outcome.get()) work();
      });
    } catch (...) {
      all_started_->set_value(false);
      throw;
    }
  }

 private:
  std::promise<bool>* all_started_;
  std::shared_future<bool> outcome_;
};

}  // namespace

struct ThreadPool::Workers {
  // Spinning would take a core from the rest of the perception stack after every call.
  explicit Workers(int count) : pool(count, /*allow_spinning=*/false, AllOrNoThreads(all_started)) {
    all_started.set_value(true);
  }

  std::promise<bool> all_started;
  Eigen::ThreadPoolTempl<AllOrNoThreads> pool;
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
    workers_->pool.Schedule([&take_tasks, &finished] {
      take_tasks();
      finished.Notify();
    });
  }
  take_tasks();
  finished.Wait();
}

}  // namespace sightline
