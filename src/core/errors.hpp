// Making and passing on failures.
#pragma once

#include <fmt/core.h>

#include <new>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "sightline/status.hpp"

/// Returns from the calling function if `expression`, a Status, is a failure.
#define SIGHTLINE_TRY(expression)                                          \
  do {                                                                     \
    if (::sightline::Status try_status = (expression); !try_status.ok()) { \
      return try_status;                                                   \
    }                                                                      \
  } while (false)

namespace sightline {

/// Messages read "operation: name is value, expected rule".
template <class... Args>
Status failure(StatusCode code, fmt::format_string<Args...> format, Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Status invalid_argument(fmt::format_string<Args...> format, Args&&... args) {
  return failure(StatusCode::kInvalidArgument, format, std::forward<Args>(args)...);
}

/// The same failure, as "where: message".
inline Status prefixed(std::string_view where, const Status& status) {
  return status.ok() ? status : failure(status.code(), "{}: {}", where, status.message());
}

/// Runs `body`, which returns a Status or Result, and turns a failed allocation into a status.
/// The message is short enough to need no allocation itself.
template <class Body>
auto catch_out_of_memory(Body&& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
  } catch (const std::length_error&) {
  }
  return Status(StatusCode::kOutOfMemory, "out of memory");
}

}  // namespace sightline
