// One Ascend device and stream, through the ACL runtime.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "acl/acl.h"
#include "core/errors.hpp"
#include "kernels/ascend/host/chips.hpp"
#include "sightline/status.hpp"

namespace sightline::ascend {

/// The status of an ACL call, with the runtime's own message.
Status check(aclError code, std::string_view call);

class AclDevice {
 public:
  /// With no stream it makes a context and a stream of its own. A caller's stream must belong to
  /// the thread's current context, and both must outlive this object.
  static Result<std::unique_ptr<AclDevice>> open(int index, aclrtStream callers_stream);
  AclDevice(const AclDevice&) = delete;
  AclDevice& operator=(const AclDevice&) = delete;
  ~AclDevice();

  int index() const { return index_; }
  aclrtStream stream() const { return stream_; }
  int cores() const { return cores_; }
  Chip chip() const { return chip_; }

  Result<void*> allocate(std::size_t bytes) const;
  void release(void* memory) const noexcept;
  /// Both wait for the stream first, and for the copy.
  Status upload(void* destination, const void* source, std::size_t bytes) const;
  Status download(void* destination, const void* source, std::size_t bytes) const;
  Status synchronize() const;

  /// Runs `call`, which returns a Status, with this device's context current on the thread, and
  /// then puts the caller's back.
  template <class Call>
  Status with_context(const Call& call) const {
    const CallersContext callers(context_);
    SIGHTLINE_TRY(check(aclrtSetCurrentContext(context_), "aclrtSetCurrentContext"));
    return call();
  }

 private:
  class CallersContext {
   public:
    /// A thread that had no context is left with `own`, which must not be restored once destroyed.
    explicit CallersContext(aclrtContext own)
        : known_(aclrtGetCurrentContext(&context_) == ACL_SUCCESS && context_ != own) {}
    CallersContext(const CallersContext&) = delete;
    CallersContext& operator=(const CallersContext&) = delete;
    ~CallersContext() {
      if (known_) aclrtSetCurrentContext(context_);
    }

   private:
    aclrtContext context_ = nullptr;
    bool known_;
  };

  explicit AclDevice(int index) : index_(index) {}
  Status attach(aclrtStream callers_stream);
  Status copy(void* destination, const void* source, std::size_t bytes, aclrtMemcpyKind kind) const;

  int index_;
  aclrtContext context_ = nullptr;
  aclrtStream stream_ = nullptr;
  bool owns_both_ = false;
  int cores_ = 0;
  Chip chip_ = Chip::kOther;
};

/// Device memory that keeps its size when less is needed.
class DeviceMemory {
 public:
  explicit DeviceMemory(const AclDevice& device) : device_(device) {}
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory() { device_.release(memory_); }

  /// Growing discards the contents; a failure keeps them.
  Status reserve(std::size_t bytes);
  void* data() const { return memory_; }
  Status upload(const void* source, std::size_t bytes) {
    return device_.upload(memory_, source, bytes);
  }

 private:
  const AclDevice& device_;
  void* memory_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace sightline::ascend
