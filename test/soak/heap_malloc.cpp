// Stands between the program and glibc's malloc. Here a FailingAllocation reaches C libraries too.
#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "test/soak/heap.hpp"
#include "test/support/allocations.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace sightline::soak {
namespace {

std::atomic<std::int64_t> bytes_in_use{0};

std::int64_t size_of_block(void* memory) {
  return static_cast<std::int64_t>(malloc_usable_size(memory));
}

template <class Allocate>
void* watched(const Allocate& allocate) {
  count_allocation();
  if (test::FailingAllocation::strikes()) {
    errno = ENOMEM;
    return nullptr;
  }
  void* const memory = allocate();
  bytes_in_use += size_of_block(memory);
  return memory;
}

}  // namespace

bool is_sanitized() { return false; }
std::int64_t live_bytes() { return bytes_in_use; }

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

void* malloc(std::size_t bytes) noexcept {
  return watched([&] { return __libc_malloc(bytes); });
}
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return watched([&] { return __libc_calloc(count, bytes); });
}
void* realloc(void* old, std::size_t bytes) noexcept {
  return watched([&] {
    const std::int64_t before = size_of_block(old);
    void* const memory = __libc_realloc(old, bytes);
    if (memory != nullptr || bytes == 0) bytes_in_use -= before;
    return memory;
  });
}
void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return watched([&] { return __libc_memalign(alignment, bytes); });
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return memalign(alignment, bytes);
}
int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  *memory = memalign(alignment, bytes);
  return *memory == nullptr ? ENOMEM : 0;
}
void free(void* memory) noexcept {
  bytes_in_use -= size_of_block(memory);
  __libc_free(memory);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop

}  // namespace sightline::soak
