// The float64 routines that define every IoU value and settle every close decision.
#pragma once

#include <cmath>

#include "core/elementary.hpp"
#include "core/portable.hpp"
#include "kernels/common/pair_rule.hpp"
#include "sightline/boxes.hpp"

namespace sightline::exact {

SIGHTLINE_PORTABLE double Min(double a, double b) { return b < a ? b : a; }
SIGHTLINE_PORTABLE double Max(double a, double b) { return a < b ? b : a; }
SIGHTLINE_PORTABLE double Abs(double value) { return std::fabs(value); }
SIGHTLINE_PORTABLE double Neg(double value) { return -value; }
SIGHTLINE_PORTABLE double CopySign(double size, double sign) { return std::copysign(size, sign); }
/// Rounds twice, as every machine can.
SIGHTLINE_PORTABLE double MulAdd(double a, double b, double c) { return a * b + c; }
SIGHTLINE_PORTABLE double splat(double /*like*/, double value) { return value; }

#define SIGHTLINE_FORMULA SIGHTLINE_PORTABLE
#include "kernels/common/overlap-inl.h"
#undef SIGHTLINE_FORMULA

/// A valid box, ready for any number of pairs.
struct Solid {
  Footprint<double> footprint;
  double z, half_z;
};

/// The fields that the metric does not read must be 0.
SIGHTLINE_PORTABLE Solid to_solid(const Box& box) {
  const elementary::UnitVector heading = elementary::unit_vector(box.yaw);
  return {
      {box.x, box.y, 0.5 * box.dx, 0.5 * box.dy, heading.cos, heading.sin}, box.z, 0.5 * box.dz};
}

/// The canonical order, which makes a pair's value the same from either side.
SIGHTLINE_PORTABLE bool precedes(const Footprint<double>& a, const Footprint<double>& b) {
  if (a.half_x != b.half_x) return a.half_x < b.half_x;
  if (a.half_y != b.half_y) return a.half_y < b.half_y;
  if (a.x != b.x) return a.x < b.x;
  if (a.y != b.y) return a.y < b.y;
  return a.cos != b.cos ? a.cos < b.cos : a.sin < b.sin;
}

SIGHTLINE_PORTABLE double area(const Footprint<double>& box) { return 4 * box.half_x * box.half_y; }

/// Exactly 0 for footprints that are apart or only touch.
SIGHTLINE_PORTABLE double footprint_overlap(const Footprint<double>& one,
                                            const Footprint<double>& other) {
  const bool in_order = precedes(one, other);
  const Footprint<double>& a = in_order ? one : other;
  const Footprint<double>& b = in_order ? other : one;
  const Placement<double> at = place(a, b);
  if (separation(a, b, at) >= 0) return 0;

  // The overlap lies where a strip of a crosses a strip of b. That bound takes over for slivers so
  // thin that the integral's rounding would outweigh their area.
  constexpr double kTinySlope = 1e-150;
  const double strips =
      4 * Min(Min(a.half_y * b.half_y, a.half_x * b.half_x) / Max(at.sin, kTinySlope),
              Min(a.half_y * b.half_x, a.half_x * b.half_y) / Max(at.cos, kTinySlope));
  const double most = Min(Min(area(a), area(b)), strips);
  return Min(Max(shared_area(a, b, at, kTinySlope), 0), most);
}

/// The shared area, or for iou_3d the shared volume.
SIGHTLINE_PORTABLE double overlap(Metric metric, const Solid& a, const Solid& b) {
  if (metric != Metric::kIou3d) return footprint_overlap(a.footprint, b.footprint);
  const double height = shared_length(a.half_z, b.half_z, b.z - a.z);
  return height > 0 ? height * footprint_overlap(a.footprint, b.footprint) : 0;
}

SIGHTLINE_PORTABLE double iou(Metric metric, const Solid& a, const Solid& b) {
  const double shared = overlap(metric, a, b);
  if (shared == 0) return 0;
  const auto size = [&](const Solid& box) {
    return area(box.footprint) * (metric == Metric::kIou3d ? 2 * box.half_z : 1);
  };
  return Min(shared / ((size(a) + size(b)) - shared), 1);
}

SIGHTLINE_PORTABLE double iou_or_overlap(Metric metric, bool overlap_only, const Solid& a,
                                         const Solid& b) {
  return overlap_only ? overlap(metric, a, b) : iou(metric, a, b);
}

/// A centre in the sector, or at the sensor itself (where zero padding lies), pairs with nothing.
SIGHTLINE_PORTABLE bool is_exempt(const PairRule& rule, float box_x, float box_y) {
  const double x = box_x - rule.sight.sensor_x;
  const double y = box_y - rule.sight.sensor_y;
  const Sector& sector = rule.sector;
  const double edge = Abs(y * sector.cos - x * sector.sin) * sector.rise / sector.run;
  // Both sides are evaluated, so that loops over this vectorise.
  return static_cast<int>(x * sector.cos + y * sector.sin > edge - sector.slack) |
         static_cast<int>(Abs(x) + Abs(y) == 0);
}

SIGHTLINE_PORTABLE double squared_distance(const Box& a, const Box& b) {
  const double dx = double{a.x} - b.x;
  const double dy = double{a.y} - b.y;
  return dx * dx + dy * dy;
}

SIGHTLINE_PORTABLE bool on_one_ray(const PairRule& rule, double threshold, const Box& a,
                                   const Box& b) {
  const OnSightOptions& sight = rule.sight;
  const double xa = a.x - sight.sensor_x;
  const double ya = a.y - sight.sensor_y;
  const double xb = b.x - sight.sensor_x;
  const double yb = b.y - sight.sensor_y;
  const double cross = xa * yb - ya * xb;
  const double range_squared = Max(xa * xa + ya * ya, xb * xb + yb * yb) + kSightRangeFloor;
  const double turn = double{a.yaw} - b.yaw;
  return xa * xb + ya * yb > 0 && !is_exempt(rule, a.x, a.y) && !is_exempt(rule, b.x, b.y) &&
         squared_distance(a, b) < sight.max_distance * sight.max_distance &&
         Abs(sight.wrap_heading ? std::remainder(turn, 2 * kPi) : turn) <
             sight.max_heading_difference &&
         cross * cross / range_squared < threshold * threshold;
}

/// Whether two valid boxes suppress each other. Fields that the metric does not read must be 0.
SIGHTLINE_PORTABLE bool suppresses(const PairRule& rule, double threshold, const Box& a,
                                   const Box& b) {
  if (rule.metric == Metric::kCircle) return std::sqrt(squared_distance(a, b)) < threshold;
  if (rule.metric == Metric::kOnSight) return on_one_ray(rule, threshold, a, b);
  return iou(rule.metric, to_solid(a), to_solid(b)) > threshold + kIouTolerance;
}

}  // namespace sightline::exact
