#include "test/support/allocations.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace sightline::test {
namespace {

std::atomic<std::int64_t> call_count{0};
std::atomic<std::int64_t> byte_count{0};

void* allocate(std::size_t bytes, std::size_t alignment) {
  // Relaxed, since an order between the threads would hide their races from ThreadSanitizer.
  call_count.fetch_add(1, std::memory_order_relaxed);
  byte_count.fetch_add(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
  void* memory = nullptr;
  if (FailingAllocation::strikes() ||
      posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}

}  // namespace

AllocationCounter::AllocationCounter() : first_call_(call_count), first_byte_(byte_count) {}
std::int64_t AllocationCounter::calls() const { return call_count - first_call_; }
std::int64_t AllocationCounter::bytes() const { return byte_count - first_byte_; }

}  // namespace sightline::test

// The array forms call these, or are both a sanitizer's own.
void* operator new(std::size_t bytes) {
  return sightline::test::allocate(bytes, __STDCPP_DEFAULT_NEW_ALIGNMENT__);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return sightline::test::allocate(bytes, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(bytes, alignment);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
void* operator new(std::size_t bytes, const std::nothrow_t& tag) noexcept {
  return operator new (bytes, std::align_val_t{__STDCPP_DEFAULT_NEW_ALIGNMENT__}, tag);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
