#include "heads/l_shape.hpp"

#include <limits>

#include "core/trigonometry.hpp"

namespace sightline::geometric {
namespace {

constexpr int kHeadings = 128;  // In a quarter turn.
// Headings are tried side by side, a vector at a time: all round, then about the best.
constexpr int kLanes = 16;
constexpr int kCoarseStep = kHeadings / kLanes;
// A large cluster is thinned to about this many cells for the search.
constexpr int kSearchCells = 96;
// A point this far from a side counts half.
constexpr float kCloseness = 0.1F;
constexpr float kFar = std::numeric_limits<float>::max();

constexpr std::array<Axes, kHeadings> make_headings() {
  std::array<Axes, kHeadings> headings{};
  for (int index = 0; index < kHeadings; ++index) {
    const double yaw = kPi / 2 * index / kHeadings;
    const Direction direction = direction_at(yaw);
    headings[index] = {static_cast<float>(yaw), static_cast<float>(direction.cos),
                       static_cast<float>(direction.sin)};
  }
  return headings;
}
constexpr std::array<Axes, kHeadings> kAxes = make_headings();

using Lanes = std::array<float, kLanes>;

// The best of the headings first, first + step and so on.
int best_heading(const StandingCell* cells, int count, int first, int step) {
  const auto heading_of = [&](int lane) { return (first + lane * step + kHeadings) % kHeadings; };
  // Each axis is turned to point away from the sensor, so that the near side is the least value.
  Lanes ux, uy, vx, vy;
  const Vec2 anchor = cells[count / 2].position;
  for (int lane = 0; lane < kLanes; ++lane) {
    const Axes& axes = kAxes[heading_of(lane)];
    const Vec2 local = axes.to_local(anchor);
    const float u_sign = std::copysign(1.0F, local[0]);
    const float v_sign = std::copysign(1.0F, local[1]);
    ux[lane] = u_sign * axes.cos;
    uy[lane] = u_sign * axes.sin;
    vx[lane] = -v_sign * axes.sin;
    vy[lane] = v_sign * axes.cos;
  }

  const int stride = count / kSearchCells + 1;
  Lanes u_near, v_near, closeness{};
  u_near.fill(kFar);
  v_near.fill(kFar);
  for (int i = 0; i < count; i += stride) {
    const auto [x, y] = cells[i].position;
    for (int lane = 0; lane < kLanes; ++lane) {
      u_near[lane] = std::min(u_near[lane], x * ux[lane] + y * uy[lane]);
      v_near[lane] = std::min(v_near[lane], x * vx[lane] + y * vy[lane]);
    }
  }
  for (int i = 0; i < count; i += stride) {
    const auto [x, y] = cells[i].position;
    const float weight = std::sqrt(static_cast<float>(cells[i].points));
    for (int lane = 0; lane < kLanes; ++lane) {
      const float distance = std::min(x * ux[lane] + y * uy[lane] - u_near[lane],
                                      x * vx[lane] + y * vy[lane] - v_near[lane]);
      closeness[lane] += weight / (kCloseness + distance);
    }
  }
  const auto best = std::max_element(closeness.begin(), closeness.end()) - closeness.begin();
  return heading_of(static_cast<int>(best));
}

}  // namespace

Footprint fit_l_shape(const StandingCell* cells, int count) {
  const int coarse = best_heading(cells, count, 0, kCoarseStep);
  const int heading = best_heading(cells, count, coarse - kLanes / 2, 1);
  Footprint footprint{kAxes[heading], {{{kFar, -kFar}, {kFar, -kFar}}}};
  for (int i = 0; i < count; ++i) {
    const Vec2 local = footprint.axes.to_local(cells[i].position);
    for (int axis = 0; axis < 2; ++axis) {
      Interval& along = footprint.along[axis];
      along = {std::min(along.min, local[axis]), std::max(along.max, local[axis])};
    }
  }
  return footprint;
}

}  // namespace sightline::geometric
