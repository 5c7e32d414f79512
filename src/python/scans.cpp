#include "python/scans.hpp"

namespace sightline::python {
namespace {

PointTimes times_of(const TimeArrays& arrays) {
  const auto& [rows, name] = arrays;
  const PointsView column = points_of(rows);
  return PointTimes::from_field(column, name, column.fields[0]);
}

}  // namespace

NamedScans::NamedScans(const RigArrays& arrays, const std::vector<SensorConfig>& sensors) {
  const auto& [scans, context, twist] = arrays;
  static_cast<FrameContext&>(frame_) = context_of(context);
  if (twist) frame_.twist = Twist{std::get<0>(*twist), std::get<1>(*twist)};
  names_.reserve(scans.size());
  for (const auto& [name, points, layout, times, stamp_ns, mount] : scans) {
    names_.push_back(text_of(name, "a sensor's name"));
    if (names_.back().empty() && sensors.size() == 1) names_.back() = sensors[0].name;
    frame_.scans.push_back({names_.back(), points_of(points, layout),
                            times ? times_of(*times) : PointTimes(), stamp_ns,
                            mount ? std::optional(pose_of(*mount)) : std::nullopt});
  }
}

}  // namespace sightline::python
