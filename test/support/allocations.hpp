// Watching and failing the test program's heap allocations, on all threads.
#pragma once

#include <atomic>
#include <cstdint>

#if defined(__SANITIZE_ADDRESS__)
#define SIGHTLINE_UNDER_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SIGHTLINE_UNDER_ASAN 1
#endif
#endif

namespace sightline::test {

/// Counts what operator new hands out from its construction on.
class AllocationCounter {
 public:
  AllocationCounter();
  std::int64_t calls() const;
  /// The sum of all requests, whether or not they have been freed since.
  std::int64_t bytes() const;

 private:
  std::int64_t first_call_;
  std::int64_t first_byte_;
};

enum class Shortage { kOnce, kLasting };

/// While it lives, the allocation that follows `successes` others fails, and if the shortage lasts,
/// so do all after it.
class FailingAllocation {
 public:
  explicit FailingAllocation(std::int64_t successes, Shortage shortage = Shortage::kOnce) {
    lasts_ = shortage == Shortage::kLasting;
    successes_left_ = successes;
  }
  FailingAllocation(const FailingAllocation&) = delete;
  FailingAllocation& operator=(const FailingAllocation&) = delete;
  ~FailingAllocation() { successes_left_ = INT64_MAX; }

  static bool happened() { return successes_left_ < 0; }

  /// For the allocator to ask, once for each allocation.
  static bool strikes() {
    const std::int64_t left = successes_left_.fetch_sub(1, std::memory_order_relaxed);
    return left == 0 || (left < 0 && lasts_);
  }

 private:
  static inline std::atomic<std::int64_t> successes_left_{INT64_MAX};
  static inline std::atomic<bool> lasts_{false};
};

}  // namespace sightline::test
