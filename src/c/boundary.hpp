// What every C function does at its edge. Behind it, a failure is a thrown Status.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "sightline/sightline.h"
#include "sightline/status.hpp"

namespace sightline::c {

/// Cuts the text short between two characters if it does not fit.
template <std::size_t Room>
void copy_text(std::string_view text, char (&target)[Room]) {
  std::size_t length = std::min(text.size(), Room - 1);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  *std::copy_n(text.begin(), length, target) = '\0';
}

inline sightline_status report(sightline_error* error, sightline_status status,
                               std::string_view message = {}, std::string_view key = {}) {
  if (error == nullptr) return status;
  copy_text(message, error->message);
  copy_text(key, error->key);
  return status;
}

/// Runs `body`, and lets no exception out.
template <class Body>
sightline_status guarded(sightline_error* error, const Body& body) noexcept {
  try {
    body();
    return report(error, SIGHTLINE_OK);
  } catch (const Status& failed) {
    static_assert(static_cast<int>(StatusCode::kIoFailure) == SIGHTLINE_IO_FAILURE);
    return report(error, static_cast<sightline_status>(failed.code()), failed.message(),
                  failed.key());
  } catch (const std::bad_alloc&) {
  } catch (const std::length_error&) {
  } catch (const std::exception& thrown) {
    return report(error, SIGHTLINE_INTERNAL_ERROR, thrown.what());
  } catch (...) {
    return report(error, SIGHTLINE_INTERNAL_ERROR, "an exception of an unknown type was thrown");
  }
  return report(error, SIGHTLINE_OUT_OF_MEMORY, "out of memory");
}

inline void check(const Status& status) {
  if (!status.ok()) throw Status(status);
}

template <class T>
T value_of(Result<T> result) {
  check(result.status());
  return *std::move(result);
}

[[noreturn]] inline void refuse(std::string_view name, std::string_view value,
                                std::string_view rule,
                                StatusCode code = StatusCode::kInvalidArgument) {
  throw Status(code,
               std::string(name).append(" is ").append(value).append(", expected ").append(rule));
}

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse(name, "NULL", "a pointer", StatusCode::kNullPointer);
  return pointer;
}

/// The same for a call that sets `*output` to what `body` returns, or to null if that fails.
template <class T, class Body>
sightline_status guarded(T** output, std::string_view name, sightline_error* error,
                         const Body& body) noexcept {
  return guarded(error, [&] {
    *required(output, name) = nullptr;
    *output = body();
  });
}

}  // namespace sightline::c
