#include "voxel/point_times.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "core/errors.hpp"
#include "kernels/common/cloud_sample.hpp"

namespace sightline {
namespace {

constexpr int kSampledTimes = 64;
/// A scan of fewer points may be over in a moment.
constexpr int kTellingTimes = 32;

/// Empty while `least` is above `greatest`.
struct TimeSpan {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
  /// How many returns were looked at, with a finite time or not.
  int returns = 0;

  /// The seconds from the scan's stamp to the nearest and to the furthest of the times.
  double gap(const TimeScale& scale) const {
    return std::max({scale.seconds(least), -scale.seconds(greatest), 0.0});
  }
  double reach(const TimeScale& scale) const {
    return std::max(std::abs(scale.seconds(least)), std::abs(scale.seconds(greatest)));
  }
};

/// Drivers leave any time in a point that hit nothing.
bool has_return(const PointsView& points, std::int64_t index) {
  const auto value = [&](int axis) { return point_value<float>(points, index, axis); };
  return is_finite_point(value(0), value(1), value(2)) &&
         !is_no_return(value(0), value(1), value(2));
}

TimeSpan sampled_span(const PointsView& points, const PointTimes& times) {
  const PointsView column = time_column(times, points.count);
  TimeSpan span;
  for (int turn = 0; turn < std::min<std::int64_t>(points.count, kSampledTimes); ++turn) {
    const std::int64_t index = sampled_point(turn, points.count);
    if (!has_return(points, index)) continue;
    ++span.returns;
    const auto value = point_value<double>(column, index, 0);
    if (!std::isfinite(value)) continue;
    span.least = std::min(span.least, value);
    span.greatest = std::max(span.greatest, value);
  }
  return span;
}

/// Widens a sample's span to that of all returns.
TimeSpan whole_span(const PointsView& points, const PointTimes& times, TimeSpan span) {
  visit_type(times.type, [&](auto element) {
    for (std::int64_t index = 0; index < points.count; ++index) {
      const auto value = load_point_value<decltype(element), double>(
          static_cast<const char*>(times.data) + index * times.step);
      if (value >= span.least && value <= span.greatest) continue;
      if (!std::isfinite(value) || !has_return(points, index)) continue;
      span.least = std::min(span.least, value);
      span.greatest = std::max(span.greatest, value);
    }
  });
  return span;
}

/// The value of a point that was taken at the scan's stamp, if it has one in this unit.
std::optional<double> zero_of(const TimedScan& scan, const TimeSpan& span, TimeOrigin origin,
                              double unit) {
  if (origin == TimeOrigin::kFirstPoint) return span.least;
  if (origin == TimeOrigin::kLastPoint) return span.greatest;
  if (origin != TimeOrigin::kClock) return 0.0;
  if (!scan.stamp_ns) return std::nullopt;
  // Beyond this many seconds, float32 has steps of half a millisecond.
  constexpr double kFloat32Seconds = 4096;
  const double seconds = static_cast<double>(*scan.stamp_ns) / 1e9;
  const bool is_coarse =
      scan.times.type == DataType::kFloat32 && std::abs(seconds) > kFloat32Seconds;
  return is_coarse ? std::nullopt : std::optional(seconds / unit);
}

/// Values of any unit would fit as nanoseconds, so those must add up to a millisecond. A unit is
/// guessed only where drivers are known to use it.
bool is_likely_unit(const TimeSpan& span, TimeOrigin origin, const TimeScale& scale) {
  if (scale.unit == 1) return true;
  const bool is_absolute = origin == TimeOrigin::kClock;
  if (!is_absolute && scale.unit != 1e-9) return false;
  return span.reach({is_absolute ? 0 : scale.zero, 1}) >= 1e6 || span.returns < kTellingTimes;
}

std::optional<TimeScale> fitting_scale(const TimedScan& scan, const TimeSpan& span,
                                       TimeOrigin origin) {
  for (const double guess : {1.0, 1e-9, 1e-6}) {
    const double unit = scan.options.unit.value_or(guess);
    const std::optional<double> zero = zero_of(scan, span, origin, unit);
    if (!zero) break;
    const TimeScale scale{*zero, unit};
    if (span.reach(scale) > kMaxPointTime) continue;
    if (scan.options.unit || is_likely_unit(span, origin, scale)) return scale;
  }
  return std::nullopt;
}

}  // namespace

Status TimedScan::find_scale(TimeScale& scale, double& reach) const {
  TimeSpan span = sampled_span(points, times);
  if (span.returns < kTellingTimes || span.least > span.greatest ||
      options.origin == TimeOrigin::kFirstPoint || options.origin == TimeOrigin::kLastPoint) {
    span = whole_span(points, times, span);
  }
  scale = {};
  reach = 0;
  if (span.least > span.greatest) return span.returns == 0 ? Status() : refuse();

  std::array origins{TimeOrigin::kStamp, TimeOrigin::kClock};
  if (times.likely_absolute) std::swap(origins[0], origins[1]);
  if (options.origin != TimeOrigin::kAuto) origins.fill(options.origin);
  std::optional<TimeScale> found = fitting_scale(*this, span, origins[0]);
  // Both fit only in a clock's first second. A stamp lies within its scan, or close to it.
  constexpr double kClearlyCloser = 0.05;
  if (const std::optional<TimeScale> other = fitting_scale(*this, span, origins[1]);
      other && (!found || span.gap(*other) + kClearlyCloser < span.gap(*found))) {
    found = other;
  }
  if (!found) return refuse();
  scale = *found;
  reach = span.reach(scale);
  return {};
}

Status TimedScan::refuse() const {
  const TimeSpan span = whole_span(points, times, {});
  const std::string values = span.least > span.greatest
                                 ? std::string("not finite")
                                 : fmt::format("from {} to {}", span.least, span.greatest);
  const std::string stamp =
      stamp_ns ? fmt::format("at {:.3f} s", static_cast<double>(*stamp_ns) / 1e9) : "not given";
  return invalid_argument(
      "the points' times are {0}, {1}, and the scan's stamp is {2}, expected seconds or "
      "nanoseconds within {3} s of that stamp, counted from it or on its clock. State {4}.unit or "
      "{4}.origin, or do without them with {4}.use=false",
      to_string(times.type), values, stamp, kMaxPointTime, key);
}

}  // namespace sightline
