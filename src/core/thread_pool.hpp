// Fork and join over a fixed set of threads.
#pragma once

#include <memory>

namespace sightline {

/// The caller is one of the threads, so a pool of one starts none. Idle threads sleep. Several
/// threads may call run() at once, but a task must not.
class ThreadPool {
 public:
  /// Throws std::system_error if the threads cannot be started.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int size() const { return size_; }

  /// Calls task(index) once for each index below `count`, in any order, and returns when all are
  /// done. It allocates nothing. A task must not throw.
  template <class Task>
  void run(int count, const Task& task) {
    if (size_ == 1 || count <= 1) {
      for (int index = 0; index < count; ++index) task(index);
      return;
    }
    run_erased(count, &task,
               [](const void* erased, int index) { (*static_cast<const Task*>(erased))(index); });
  }

 private:
  void run_erased(int count, const void* task, void (*call)(const void*, int));

  struct Workers;
  int size_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace sightline
