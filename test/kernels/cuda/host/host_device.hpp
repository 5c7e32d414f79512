// The stand-in for a GPU on which the CUDA back end's own code runs in tests. It is strict where a
// GPU would be forgiving by luck:
//
// - Work only starts when the host waits, so a missing wait reads stale memory.
// - Device memory is unreadable between waits, so host code that touches it crashes.
// - New memory holds junk, and under AddressSanitizer it has a poisoned margin.
// - A launch's threads, those past the end too, run in a shuffled order that changes each time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sightline::cuda::host {

struct Activity {
  std::int64_t waits = 0;
  std::int64_t allocations = 0;
  std::int64_t live_allocations = 0;
  std::int64_t bytes_to_host = 0;
};

/// Since the program started, of all streams.
Activity activity();

/// After so many more succeed, one allocation, copy, launch or wait fails. Negative for none.
void fail_after(std::int64_t successes);
bool failure_is_pending();

/// Enqueues work(a copy of the parameter). False if the call is to fail.
bool enqueue(void (*work)(const void*), const void* parameter, std::size_t bytes);

}  // namespace sightline::cuda::host
