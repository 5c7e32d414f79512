#include "kernels/ascend/host/device.hpp"

#include <utility>

namespace sightline::ascend {

Status check(aclError code, std::string_view call) {
  if (code == ACL_SUCCESS) return {};
  const bool no_memory = code == ACL_ERROR_BAD_ALLOC || code == ACL_ERROR_RT_MEMORY_ALLOCATION;
  const char* const message = aclGetRecentErrMsg();
  return failure(no_memory ? StatusCode::kOutOfMemory : StatusCode::kDeviceFailure,
                 "ascend: {} returned {}: {}", call, code, message ? message : "no message");
}

Result<std::unique_ptr<AclDevice>> AclDevice::open(int index, aclrtStream callers_stream) {
  // The runtime belongs to the process, so it is never finalised here.
  const aclError started = aclInit(nullptr);
  if (started != ACL_ERROR_REPEAT_INITIALIZE) SIGHTLINE_TRY(check(started, "aclInit"));
  std::uint32_t count = 0;
  SIGHTLINE_TRY(check(aclrtGetDeviceCount(&count), "aclrtGetDeviceCount"));
  if (static_cast<std::uint32_t>(index) >= count) {
    return invalid_argument("ascend: device_index is {}, expected one of the {} devices", index,
                            count);
  }

  std::unique_ptr<AclDevice> device(new AclDevice(index));
  const CallersContext callers(nullptr);
  SIGHTLINE_TRY(device->attach(callers_stream));
  std::int64_t cores = 0;
  SIGHTLINE_TRY(check(aclGetDeviceCapability(index, ACL_DEVICE_INFO_VECTOR_CORE_NUM, &cores),
                      "aclGetDeviceCapability"));
  const char* const name = aclrtGetSocName();
  if (name == nullptr || cores < 1) {
    return failure(StatusCode::kDeviceFailure, "ascend: device {} has no name or no vector cores",
                   index);
  }
  device->cores_ = static_cast<int>(cores);
  device->chip_ = chip_named(name);
  return device;
}

Status AclDevice::attach(aclrtStream callers_stream) {
  if (callers_stream == nullptr) {
    owns_both_ = true;
    SIGHTLINE_TRY(check(aclrtCreateContext(&context_, index_), "aclrtCreateContext"));
    return check(aclrtCreateStream(&stream_), "aclrtCreateStream");
  }
  stream_ = callers_stream;
  std::int32_t current = 0;
  SIGHTLINE_TRY(check(aclrtGetCurrentContext(&context_), "aclrtGetCurrentContext"));
  SIGHTLINE_TRY(check(aclrtGetDevice(&current), "aclrtGetDevice"));
  if (current == index_) return {};
  return invalid_argument("ascend: device_index is {}, expected {}, that of the stream's context",
                          index_, current);
}

// A destructor has nobody to tell of a failure, and goes on to release the rest.
AclDevice::~AclDevice() {
  if (!owns_both_ || context_ == nullptr) return;
  const CallersContext callers(context_);
  if (stream_ != nullptr && aclrtSetCurrentContext(context_) == ACL_SUCCESS) {
    aclrtSynchronizeStream(stream_);
    aclrtDestroyStream(stream_);
  }
  aclrtDestroyContext(context_);
}

Result<void*> AclDevice::allocate(std::size_t bytes) const {
  void* memory = nullptr;
  SIGHTLINE_TRY(with_context([&] {
    return check(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");
  }));
  return memory;
}

void AclDevice::release(void* memory) const noexcept {
  if (memory == nullptr) return;
  const CallersContext callers(context_);
  if (aclrtSetCurrentContext(context_) == ACL_SUCCESS) aclrtSynchronizeStream(stream_);
  aclrtFree(memory);
}

Status AclDevice::synchronize() const {
  return with_context(
      [&] { return check(aclrtSynchronizeStream(stream_), "aclrtSynchronizeStream"); });
}

Status AclDevice::copy(void* destination, const void* source, std::size_t bytes,
                       aclrtMemcpyKind kind) const {
  SIGHTLINE_TRY(synchronize());
  return with_context(
      [&] { return check(aclrtMemcpy(destination, bytes, source, bytes, kind), "aclrtMemcpy"); });
}

Status AclDevice::upload(void* destination, const void* source, std::size_t bytes) const {
  return copy(destination, source, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
}

Status AclDevice::download(void* destination, const void* source, std::size_t bytes) const {
  return copy(destination, source, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
}

Status DeviceMemory::reserve(std::size_t bytes) {
  if (bytes <= bytes_) return {};
  const Result<void*> grown = device_.allocate(bytes);
  SIGHTLINE_TRY(grown.status());
  device_.release(std::exchange(memory_, *grown));
  bytes_ = bytes;
  return {};
}

}  // namespace sightline::ascend
