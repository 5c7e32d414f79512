// Watching the whole heap: what malloc hands out to any library, not only operator new.
#pragma once

#include <cstdint>

namespace sightline::soak {

/// Under a sanitizer, resident memory and address space say little about the program.
bool is_sanitized();

/// Marks the calling thread as one of the program's own.
void claim_thread();
/// How often the calling thread has allocated.
std::int64_t thread_allocations();
/// How often threads that nobody has claimed, those of the contexts' pools, have allocated.
std::int64_t pool_allocations();
/// Allocated and not yet freed, on all threads.
std::int64_t live_bytes();

/// For the allocator to call.
void count_allocation();

}  // namespace sightline::soak
