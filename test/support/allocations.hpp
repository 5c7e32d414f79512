// Watching and failing the test program's heap allocations, on all threads.
#pragma once

#include <cstdint>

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

/// While it lives, one allocation fails: the one that follows `successes` others.
class FailingAllocation {
 public:
  explicit FailingAllocation(std::int64_t successes);
  FailingAllocation(const FailingAllocation&) = delete;
  FailingAllocation& operator=(const FailingAllocation&) = delete;
  ~FailingAllocation();

  static bool happened();
};

}  // namespace sightline::test
