#include "test/support/allocations.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace sightline::test {
namespace {

std::atomic<std::int64_t> call_count{0};
std::atomic<std::int64_t> byte_count{0};

#ifdef SIGHTLINE_UNDER_ASAN
// The array forms are the sanitizer's own, so it can tell if a block is freed in another way, or as
// another size or alignment, than it was made.
void* obtain(std::size_t bytes, std::align_val_t alignment) {
  return operator new[](bytes, alignment, std::nothrow);
}
void release(void* memory, std::size_t bytes, std::align_val_t alignment) {
  operator delete[](memory, bytes, alignment);
}
#else
void* obtain(std::size_t bytes, std::align_val_t alignment) {
  void* memory = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
  return posix_memalign(&memory, boundary, bytes) == 0 ? memory : nullptr;
}
void release(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) {
  std::free(memory);
}
#endif

constexpr std::align_val_t kUsualAlignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

void* allocate(std::size_t bytes, std::align_val_t alignment) {
  // Relaxed, since an order between the threads would hide their races from ThreadSanitizer.
  call_count.fetch_add(1, std::memory_order_relaxed);
  byte_count.fetch_add(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
  void* const memory = FailingAllocation::strikes() ? nullptr : obtain(bytes, alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

}  // namespace

AllocationCounter::AllocationCounter() : first_call_(call_count), first_byte_(byte_count) {}
std::int64_t AllocationCounter::calls() const { return call_count - first_call_; }
std::int64_t AllocationCounter::bytes() const { return byte_count - first_byte_; }

}  // namespace sightline::test

// The array forms call these, or are both a sanitizer's own.
void* operator new(std::size_t bytes) {
  return sightline::test::allocate(bytes, sightline::test::kUsualAlignment);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return sightline::test::allocate(bytes, alignment);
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
  return operator new(bytes, sightline::test::kUsualAlignment, tag);
}
void operator delete(void* memory, std::size_t bytes, std::align_val_t alignment) noexcept {
  sightline::test::release(memory, bytes, alignment);
}
void operator delete(void* memory, std::align_val_t alignment) noexcept {
  sightline::test::release(memory, 0, alignment);  // A size of 0 is not checked.
}
void operator delete(void* memory, std::size_t bytes) noexcept {
  sightline::test::release(memory, bytes, sightline::test::kUsualAlignment);
}
void operator delete(void* memory) noexcept {
  sightline::test::release(memory, 0, sightline::test::kUsualAlignment);
}
