// A frame's scans, from Python's values.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "python/arguments.hpp"
#include "python/tables.hpp"
#include "sightline/sensors.hpp"

namespace sightline::python {

/// The linear part, and the angular.
using TwistArrays = std::tuple<std::array<double, 3>, std::array<double, 3>>;
/// [N, 1], and the name that their driver gave them.
using TimeArrays = std::tuple<InputArray, std::string>;
/// The sensor's name, or "" for the only one; the points and their layout; times, stamp and mount.
using ScanArrays = std::tuple<nb::object, InputArray, Layout, std::optional<TimeArrays>,
                              std::optional<std::int64_t>, std::optional<PoseArrays>>;
using RigArrays = std::tuple<std::vector<ScanArrays>, FrameArrays, std::optional<TwistArrays>>;

inline TwistArrays arrays_of(const Twist& twist) { return {twist.linear, twist.angular}; }

/// A RigFrame with the names that it views. The arrays must outlive it.
class NamedScans {
 public:
  NamedScans(const RigArrays& arrays, const std::vector<SensorConfig>& sensors);
  NamedScans(const NamedScans&) = delete;
  NamedScans& operator=(const NamedScans&) = delete;

  const RigFrame& frame() const { return frame_; }

 private:
  std::vector<std::string> names_;
  RigFrame frame_;
};

}  // namespace sightline::python
