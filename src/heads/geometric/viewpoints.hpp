// Where the rays of each part of a cloud began.
//
// That is the translation of its sensor's mount, unless the cloud was moved before it came here:
// into the vehicle's frame, into a map's, or into that of a sensor which did not take it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "bev/bev_grid.hpp"
#include "sightline/scan_part.hpp"

namespace sightline::geometric {

using Vec3 = std::array<float, 3>;

/// It refers to its arguments, and allocates nothing.
class Viewpoints {
 public:
  Viewpoints(const PointsView& points, const std::vector<ScanPart>& parts, const BevMaps& maps,
             const BevGrid& grid);

  Vec3 of(const ScanPart& part) const { return common_ ? *common_ : stated(part); }

 private:
  float ground_at(float x, float y) const;
  bool is_in_the_open(const Vec3& place) const;
  Vec3 stated(const ScanPart& part) const;
  void look_for_common_place(const PointsView& points, const std::vector<ScanPart>& parts);

  const BevMaps& maps_;
  const BevGrid& grid_;
  /// Over the origin, at the height of a car's roof.
  Vec3 roof_;
  std::optional<Vec3> common_;
};

}  // namespace sightline::geometric
