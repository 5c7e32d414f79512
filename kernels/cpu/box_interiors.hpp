// Which boxes hold which points: a CoverGrid proposes, and a test in float64 decides.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/scratch.hpp"
#include "kernels/cpu/cover_grid.hpp"
#include "sightline/points_in_boxes.hpp"

namespace sightline::cpu {

/// All views are checked, and on the host.
class BoxInteriors {
 public:
  /// Throws std::bad_alloc. It may discard the contents, so clear() comes first.
  void reserve(std::int64_t boxes);
  void clear() { grid_.tier_count = 0; }

  /// Needs room for the boxes.
  void assign(const BoxesView& boxes, const PointsInBoxesOptions& options);

  /// `boxes` has -1 for each point.
  void find_first(const PointsView& points, std::int32_t* boxes) const;
  /// `pairs` is empty. Throws std::bad_alloc.
  void find_all(const PointsView& points, std::vector<PointBoxPair>& pairs) const;

 private:
  using Vector = std::array<double, 3>;
  struct alignas(64) Interior {
    Vector centre, half;
    double cos, sin;
  };

  bool holds(const Interior& box, const Vector& point) const;
  Cover cover_of(const Interior& box) const;

  CoverGrid grid_;
  Scratch<Interior> interiors_;
  Vector margin_{};
};

}  // namespace sightline::cpu
