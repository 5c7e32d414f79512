// The part of the ACL runtime that the host code uses. The inline namespace keeps these symbols
// apart from a real runtime in the same process.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the vendor's names
inline namespace sightline_emulated_acl {

using aclError = int;
using aclrtContext = void*;
using aclrtStream = void*;

inline constexpr aclError ACL_SUCCESS = 0;
inline constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
inline constexpr aclError ACL_ERROR_REPEAT_INITIALIZE = 100002;
inline constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
inline constexpr aclError ACL_ERROR_RT_MEMORY_ALLOCATION = 207001;
inline constexpr aclError ACL_ERROR_RT_FAILURE = 500003;
inline constexpr aclError ACL_ERROR_RT_VECTOR_CORE_EXCEPTION = 507035;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST };
enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_DEVICE = 1, ACL_MEMCPY_DEVICE_TO_HOST = 2 };
enum aclDeviceInfo { ACL_DEVICE_INFO_VECTOR_CORE_NUM = 1 };

aclError aclInit(const char* config_path);
const char* aclGetRecentErrMsg();
aclError aclrtGetDeviceCount(std::uint32_t* count);
aclError aclGetDeviceCapability(std::uint32_t device, aclDeviceInfo info, std::int64_t* value);
const char* aclrtGetSocName();

aclError aclrtCreateContext(aclrtContext* context, std::int32_t device);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtGetCurrentContext(aclrtContext* context);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtGetDevice(std::int32_t* device);

aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtSynchronizeStream(aclrtStream stream);

aclError aclrtMalloc(void** memory, std::size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* memory);
aclError aclrtMemcpy(void* destination, std::size_t room, const void* source, std::size_t bytes,
                     aclrtMemcpyKind kind);

}  // namespace sightline_emulated_acl
// NOLINTEND(readability-identifier-naming)
