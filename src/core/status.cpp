#include "sightline/status.hpp"

namespace sightline {

std::string_view to_string(StatusCode code) {
  switch (code) {
    case StatusCode::kOk:
      return "ok";
    case StatusCode::kNullPointer:
      return "null pointer";
    case StatusCode::kInvalidArgument:
      return "invalid argument";
    case StatusCode::kUnsupported:
      return "unsupported";
    case StatusCode::kDeviceFailure:
      return "device failure";
    case StatusCode::kOutOfMemory:
      return "out of memory";
    case StatusCode::kCapacityExceeded:
      return "capacity exceeded";
    case StatusCode::kIoFailure:
      return "I/O failure";
  }
  return "unknown";
}

}  // namespace sightline
