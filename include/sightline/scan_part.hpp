// Which sensor took which points of a cloud. Lengths are metres.
//
// The type here is a plain value, which threads may share while none changes it.
#pragma once

#include <array>
#include <cstdint>

namespace sightline {

/// A run of adjacent points that one sensor took. A list of parts covers a cloud from its first
/// point on. Any points after the last part, such as past sweeps, count as the first part's.
struct ScanPart {
  std::int64_t count = 0;
  /// The translation of the sensor's mount: where it is in the cloud's frame.
  std::array<double, 3> sensor{0, 0, 0};
};

}  // namespace sightline
