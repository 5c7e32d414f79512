#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <numeric>
#include <random>

#include "core/bits.hpp"
#include "kernels/cuda/stream.hpp"
#include "test/kernels/cuda/host/host_device.hpp"
#include "test/kernels/cuda/host/plain_vector.hpp"

namespace sightline::cuda {
namespace host {
namespace {

constexpr std::size_t kMargin = 4096;
constexpr std::size_t kMostBytes = std::size_t{1} << 33U;

struct Allocation {
  std::byte* first;
  std::size_t bytes;
  Memory kind;

  std::byte* mapping() const { return first - kMargin; }
  std::size_t mapped_bytes() const { return round_up(bytes, kMargin) + 2 * kMargin; }
  void allow(bool allowed) const {
    if (kind == Memory::kMapped) return;
    mprotect(mapping(), mapped_bytes(), allowed ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
};

struct Work {
  void (*run)(const void*);
  PlainVector<std::byte> parameter;
};

/// All streams share one queue.
struct State {
  std::mutex mutex;
  PlainVector<Allocation> allocations;
  PlainVector<Work> queue;
  Activity activity;
  std::int64_t successes_left = -1;
  std::minstd_rand random;

  bool succeeds() { return successes_left < 0 || successes_left-- > 0; }

  void finish_work() {
    if (queue.empty()) return;
    for (const Allocation& allocation : allocations) allocation.allow(true);
    for (const Work& work : queue) work.run(work.parameter.data());
    for (const Allocation& allocation : allocations) allocation.allow(false);
    queue.clear();
  }

  bool is_on_device(const void* memory, std::size_t bytes) {
    const std::lock_guard lock(mutex);
    const auto* const first = static_cast<const std::byte*>(memory);
    return std::any_of(allocations.begin(), allocations.end(), [&](const Allocation& within) {
      return within.kind == Memory::kDevice && first >= within.first &&
             first + bytes <= within.first + within.bytes;
    });
  }
};

// Never destroyed, as static objects may still own device memory when the program ends.
State& state() {
  alignas(State) static std::byte storage[sizeof(State)];
  static auto* const only = new (storage) State;
  return *only;
}

Status outcome(bool succeeded, const char* failure = "cuda: an injected failure") {
  return succeeded ? Status() : Status(StatusCode::kDeviceFailure, failure);
}

struct Copy {
  void* destination;
  const void* source;
  std::size_t bytes;
  std::uint8_t value;

  static void run(const void* parameter) {
    const Copy& copy = *static_cast<const Copy*>(parameter);
    if (copy.source == nullptr) {
      std::memset(copy.destination, copy.value, copy.bytes);
    } else {
      std::memcpy(copy.destination, copy.source, copy.bytes);
    }
  }
};

struct Threads {
  void (*entry)(const void*, std::uint32_t, std::uint32_t);
  Geometry geometry;
  alignas(16) std::byte parameter[4096];

  static void run(const void* parameter) {
    const Threads& launch = *static_cast<const Threads*>(parameter);
    const std::uint32_t width = launch.geometry.threads_per_block;
    PlainVector<std::uint32_t> order(std::size_t{launch.geometry.blocks} * width);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), state().random);
    for (const std::uint32_t thread : order) {
      launch.entry(launch.parameter, thread / width, thread % width);
    }
  }
};

}  // namespace

Activity activity() {
  const std::lock_guard lock(state().mutex);
  Activity now = state().activity;
  now.live_allocations = static_cast<std::int64_t>(state().allocations.size());
  return now;
}

void fail_after(std::int64_t successes) { state().successes_left = successes; }
bool failure_is_pending() { return state().successes_left >= 0; }

bool enqueue(void (*work)(const void*), const void* parameter, std::size_t bytes) {
  const std::lock_guard lock(state().mutex);
  if (!state().succeeds()) return false;
  const auto* const first = static_cast<const std::byte*>(parameter);
  state().queue.push_back({work, {first, first + bytes}});
  return true;
}

}  // namespace host

using host::state;

Result<std::unique_ptr<Stream>> Stream::open(int device_index, void* handle) {
  constexpr int kOrinMultiprocessors = 16;
  if (device_index != 0) {
    return Status(StatusCode::kUnsupported, "context: the stand-in has one CUDA device");
  }
  const bool owns_handle = handle == nullptr;
  return std::unique_ptr<Stream>(
      new Stream(0, owns_handle ? &state() : handle, owns_handle, kOrinMultiprocessors));
}

Stream::~Stream() {
  const std::lock_guard lock(state().mutex);
  if (owns_handle_) state().finish_work();
}

Result<void*> Stream::allocate(std::size_t bytes, Memory kind) const {
  const std::lock_guard lock(state().mutex);
  if (bytes > host::kMostBytes || !state().succeeds()) {
    return Status(StatusCode::kOutOfMemory, "cuda: cannot allocate");
  }
  host::Allocation allocation{nullptr, bytes, kind};
  void* const mapping = mmap(nullptr, allocation.mapped_bytes(), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return Status(StatusCode::kOutOfMemory, "cuda: cannot allocate");
  allocation.first = static_cast<std::byte*>(mapping) + host::kMargin;
  std::memset(allocation.first, 0xA5, bytes);
  ASAN_POISON_MEMORY_REGION(mapping, allocation.mapped_bytes());
  ASAN_UNPOISON_MEMORY_REGION(allocation.first, bytes);
  allocation.allow(false);
  state().allocations.push_back(allocation);
  ++state().activity.allocations;
  return allocation.first;
}

void Stream::release(void* memory, Memory kind) const noexcept {
  const std::lock_guard lock(state().mutex);
  state().finish_work();
  auto& all = state().allocations;
  const auto found = std::find_if(all.begin(), all.end(), [&](const host::Allocation& allocation) {
    return allocation.first == memory && allocation.kind == kind;
  });
  if (found == all.end()) std::abort();
  ASAN_UNPOISON_MEMORY_REGION(found->mapping(), found->mapped_bytes());
  munmap(found->mapping(), found->mapped_bytes());
  all.erase(found);
}

Status Stream::copy(void* destination, const void* source, std::size_t bytes, CopyKind kind) const {
  if (bytes == 0) return {};
  if (state().is_on_device(destination, bytes) != (kind != CopyKind::kToHost) ||
      state().is_on_device(source, bytes) != (kind != CopyKind::kToDevice)) {
    return host::outcome(false, "cuda: a copy's ends are not where its kind says");
  }
  if (kind == CopyKind::kToHost) {
    const std::lock_guard lock(state().mutex);
    state().activity.bytes_to_host += static_cast<std::int64_t>(bytes);
  }
  const host::Copy copy{destination, source, bytes, 0};
  return host::outcome(host::enqueue(host::Copy::run, &copy, sizeof(copy)));
}

Status Stream::fill(void* destination, std::uint8_t value, std::size_t bytes) const {
  if (bytes == 0) return {};
  if (!state().is_on_device(destination, bytes)) {
    return host::outcome(false, "cuda: a fill is not within device memory");
  }
  const host::Copy copy{destination, nullptr, bytes, value};
  return host::outcome(host::enqueue(host::Copy::run, &copy, sizeof(copy)));
}

Status Stream::launch(const void* entry, Geometry geometry, const void* parameter,
                      std::size_t bytes) const {
  if (geometry.blocks == 0 || geometry.blocks > INT32_MAX || geometry.threads_per_block > 1024) {
    return host::outcome(false, "cuda: a launch's geometry is invalid");
  }
  host::Threads threads{bit_cast<decltype(host::Threads::entry)>(entry), geometry, {}};
  std::memcpy(threads.parameter, parameter, bytes);
  return host::outcome(host::enqueue(host::Threads::run, &threads, sizeof(threads)));
}

Status Stream::synchronize() const {
  const std::lock_guard lock(state().mutex);
  ++state().activity.waits;
  state().finish_work();
  return host::outcome(state().succeeds());
}

}  // namespace sightline::cuda
