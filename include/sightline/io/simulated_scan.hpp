// A ray-cast lidar scan of a street, for demos and tests that have no recorded data.
//
// Points and boxes are in the sensor's frame, with the units and axes of boxes.hpp. Any thread may
// make a scan.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/export.hpp"
#include "sightline/points.hpp"

namespace sightline::io {

/// A road user in the scene.
struct SimulatedObject {
  Box box;
  /// "car", "truck", "pedestrian" or "cyclist". The text lives as long as the program.
  std::string_view kind;
  /// How many of the scan's points lie on it; 0 if it is hidden.
  std::int64_t point_count = 0;
};

struct SimulatedScan {
  /// Four values a point: x, y and z in metres, and an intensity from 0 to 1.
  std::vector<float> points;
  std::vector<SimulatedObject> objects;

  /// Valid while `points` is unchanged.
  PointsView view() const {
    return PointsView::from_floats(points.data(), static_cast<std::int64_t>(points.size() / 4), 4);
  }
};

/// One turn of a 64-beam lidar, 1.73 m above a street that runs along x: about 120,000 points. The
/// seed places the objects, and one seed always gives one scan. Throws std::bad_alloc if memory
/// runs out.
SIGHTLINE_API SimulatedScan simulate_street_scan(std::uint64_t seed = 0);

}  // namespace sightline::io
