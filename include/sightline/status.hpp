// How every fallible call reports failure. The library does not throw, abort or print.
//
// Only a call that returns no Status or Result, such as a container's, may throw std::bad_alloc.
// Threads may share a Status or a Result while none changes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "sightline/export.hpp"

namespace sightline {

enum class StatusCode {
  kOk,
  kNullPointer,       ///< A pointer that must be given is null.
  kInvalidArgument,   ///< A value, shape, setting or file content breaks a rule.
  kUnsupported,       ///< A valid request that this build or back end cannot serve.
  kDeviceFailure,     ///< The device or its runtime reported an error.
  kOutOfMemory,       ///< Host or device memory ran out. The object stays usable.
  kCapacityExceeded,  ///< The input is larger than an object of fixed capacity holds.
  kIoFailure,         ///< A file could not be read or written.
};

SIGHTLINE_API std::string_view to_string(StatusCode code);

/// Success, or a code with a message that names the operation, the value and the rule.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == StatusCode::kOk; }
  StatusCode code() const { return code_; }
  const std::string& message() const { return message_; }

 private:
  StatusCode code_ = StatusCode::kOk;
  std::string message_;
};

/// A value, or the status that says why there is none. Check ok() before using the value.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  /// `failure` must not be ok.
  Result(Status failure) : status_(std::move(failure)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }

  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace sightline
