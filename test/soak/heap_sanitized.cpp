// The heap as a sanitizer's runtime reports it.
#include <cstddef>

#include "test/soak/heap.hpp"

// GCC has these, but no header for them.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*,
                                                                  std::size_t),
                                                         void (*)(const volatile void*));
// NOLINTEND(bugprone-reserved-identifier)

namespace sightline::soak {
namespace {

[[maybe_unused]] const int hooks = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void*, std::size_t) { count_allocation(); }, [](const volatile void*) {});

}  // namespace

bool is_sanitized() { return true; }

std::int64_t live_bytes() {
  return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
}

}  // namespace sightline::soak
