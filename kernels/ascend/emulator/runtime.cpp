// The emulated ACL runtime, and launches.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "acl/acl.h"
#include "kernels/ascend/emulator/core.hpp"
#include "kernels/ascend/emulator/emulator.hpp"
#include "kernels/ascend/emulator/global_memory.hpp"

namespace sightline::ascend::emulator {
namespace {

/// Contexts and streams, each with its device. A handle is never used twice.
class Handles {
 public:
  void* add(int device) {
    const std::lock_guard lock(mutex_);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is opaque
    return devices_.emplace(reinterpret_cast<void*>(++last_), device).first->first;
  }
  bool remove(void* handle) {
    const std::lock_guard lock(mutex_);
    return devices_.erase(handle) != 0;
  }
  /// -1 if the handle is not live.
  int device_of(void* handle) {
    const std::lock_guard lock(mutex_);
    const auto entry = devices_.find(handle);
    return entry == devices_.end() ? -1 : entry->second;
  }
  std::int64_t count() {
    const std::lock_guard lock(mutex_);
    return static_cast<std::int64_t>(devices_.size());
  }

 private:
  std::mutex mutex_;
  std::map<void*, int> devices_;
  std::uintptr_t last_ = 0;
};

Handles& handles() {
  static auto& instance = *new Handles;
  return instance;
}

// Plain data, so that it still serves destructors that run as a thread ends.
thread_local aclrtContext current_context = nullptr;
thread_local char recent_message[512];
thread_local Call failing_kind = Call::kOther;
thread_local int calls_until_failure = -1;
thread_local bool failure_happened = false;
thread_local std::vector<Counts> launch_counts;

int current_device() { return handles().device_of(current_context); }

aclError report(aclError code, std::string_view message) {
  recent_message[message.copy(recent_message, sizeof(recent_message) - 1)] = '\0';
  return code;
}

/// The result of a call that is valid or not, unless a failure is injected into it.
aclError admit(Call kind, bool valid, std::string_view otherwise) {
  if (!valid) return report(ACL_ERROR_INVALID_PARAM, otherwise);
  if (kind != failing_kind || calls_until_failure < 0 || calls_until_failure-- != 0) {
    return ACL_SUCCESS;
  }
  failure_happened = true;
  return report(kind == Call::kAllocation ? ACL_ERROR_RT_MEMORY_ALLOCATION : ACL_ERROR_RT_FAILURE,
                "injected failure");
}

aclError admit_in_context(Call kind) {
  return admit(kind, current_device() >= 0, "the thread has no current context");
}

void check_apart(std::vector<GlobalWrite>& writes) {
  std::sort(writes.begin(), writes.end(), [](auto& a, auto& b) { return a.begin < b.begin; });
  const GlobalWrite* farthest = nullptr;
  for (const GlobalWrite& write : writes) {
    if (farthest && write.begin < farthest->end && write.core != farthest->core) {
      fail("two cores write one place", fmt::format("cores {} and {}", farthest->core, write.core));
    }
    if (!farthest || write.end > farthest->end) farthest = &write;
  }
}

}  // namespace

int launch(std::string_view name, std::uint32_t cores, const std::function<void()>& kernel) {
  if (const aclError error = admit_in_context(Call::kLaunch)) return error;
  if (cores == 0 || cores > static_cast<std::uint32_t>(kChips[current_device()].vector_cores)) {
    return report(ACL_ERROR_INVALID_PARAM, fmt::format("{}: the chip lacks {} cores", name, cores));
  }
  launch_counts.clear();
  std::vector<GlobalWrite> writes;
  try {
    for (std::uint32_t index = 0; index < cores; ++index) {
      Core core(index, cores, writes);
      kernel();
      core.finish();
      launch_counts.push_back(core.counts);
    }
    check_apart(writes);
  } catch (const Violation& violation) {
    const std::string where =
        launch_counts.size() < cores ? fmt::format(", core {}", launch_counts.size()) : "";
    return report(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
                  fmt::format("kernel {}{}: {}", name, where, violation.what()));
  } catch (const std::bad_alloc&) {
    return report(ACL_ERROR_BAD_ALLOC, "the emulator is out of host memory");
  }
  return ACL_SUCCESS;
}

const std::vector<Counts>& last_launch_counts() { return launch_counts; }

void inject_failure(Call kind, int successes) {
  failing_kind = kind;
  calls_until_failure = successes;
  failure_happened = false;
}

bool withdraw_failure() {
  calls_until_failure = -1;
  return failure_happened;
}

std::int64_t live_resources() { return handles().count() + global_memory::allocation_count(); }

}  // namespace sightline::ascend::emulator

inline namespace sightline_emulated_acl {

using namespace sightline::ascend::emulator;

aclError aclInit(const char* /*config_path*/) { return admit(Call::kOther, true, ""); }
const char* aclGetRecentErrMsg() { return recent_message; }

aclError aclrtGetDeviceCount(std::uint32_t* count) {
  *count = std::size(kChips);
  return admit(Call::kOther, true, "");
}

aclError aclGetDeviceCapability(std::uint32_t device, aclDeviceInfo /*info*/, std::int64_t* value) {
  const aclError error = admit(Call::kOther, device < std::size(kChips), "no such device");
  if (error == ACL_SUCCESS) *value = kChips[device].vector_cores;
  return error;
}

const char* aclrtGetSocName() {
  return admit_in_context(Call::kOther) == ACL_SUCCESS ? kChips[current_device()].name : nullptr;
}

aclError aclrtCreateContext(aclrtContext* context, std::int32_t device) {
  const aclError error =
      admit(Call::kOther, static_cast<std::size_t>(device) < std::size(kChips), "no such device");
  if (error == ACL_SUCCESS) *context = current_context = handles().add(device);
  return error;
}

aclError aclrtDestroyContext(aclrtContext context) {
  return handles().remove(context) ? ACL_SUCCESS
                                   : report(ACL_ERROR_INVALID_PARAM, "no such handle");
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  if (current_device() < 0) return report(ACL_ERROR_INVALID_PARAM, "there is no current context");
  *context = current_context;
  return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  if (handles().device_of(context) < 0) return report(ACL_ERROR_INVALID_PARAM, "no such context");
  current_context = context;
  return ACL_SUCCESS;
}

aclError aclrtGetDevice(std::int32_t* device) {
  *device = current_device();
  return admit_in_context(Call::kOther);
}

aclError aclrtCreateStream(aclrtStream* stream) {
  const aclError error = admit_in_context(Call::kOther);
  if (error == ACL_SUCCESS) *stream = handles().add(current_device());
  return error;
}

aclError aclrtDestroyStream(aclrtStream stream) { return aclrtDestroyContext(stream); }

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return admit(Call::kOther,
               current_device() >= 0 && handles().device_of(stream) == current_device(),
               "the stream is not of the current context");
}

aclError aclrtMalloc(void** memory, std::size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  if (bytes == 0) return report(ACL_ERROR_INVALID_PARAM, "the size is 0");
  if (const aclError error = admit_in_context(Call::kAllocation)) return error;
  *memory = global_memory::allocate(bytes);
  return *memory ? ACL_SUCCESS : report(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of device memory");
}

aclError aclrtFree(void* memory) {
  return global_memory::release(memory) ? ACL_SUCCESS
                                        : report(ACL_ERROR_INVALID_PARAM, "not allocated");
}

aclError aclrtMemcpy(void* destination, std::size_t room, const void* source, std::size_t bytes,
                     aclrtMemcpyKind kind) {
  if (const aclError error = admit_in_context(Call::kCopy)) return error;
  const bool upload = kind == ACL_MEMCPY_HOST_TO_DEVICE;
  std::uint8_t* const written = global_memory::written_flags(upload ? destination : source, bytes);
  if (written == nullptr || bytes > room) {
    return report(ACL_ERROR_INVALID_PARAM, "the device side of the copy is in no one allocation");
  }
  std::memcpy(destination, source, bytes);
  if (upload) std::memset(written, 1, bytes);
  return ACL_SUCCESS;
}

}  // namespace sightline_emulated_acl
