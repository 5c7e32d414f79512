#include "test/soak/heap.hpp"

#include <atomic>

namespace sightline::soak {
namespace {

thread_local bool is_claimed = false;
thread_local std::int64_t own_allocations = 0;
std::atomic<std::int64_t> unclaimed_allocations{0};

}  // namespace

void claim_thread() {
  is_claimed = true;
  unclaimed_allocations -= own_allocations;  // A sanitizer allocates as a thread starts.
}

std::int64_t thread_allocations() { return own_allocations; }
std::int64_t pool_allocations() { return unclaimed_allocations; }

void count_allocation() {
  ++own_allocations;
  if (!is_claimed) unclaimed_allocations.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace sightline::soak
