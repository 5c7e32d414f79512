#include "pipeline/point_labels.hpp"

#include <algorithm>
#include <numeric>

#include "core/point_access.hpp"

namespace sightline {

void spread_point_labels(const ScanMerger& scans, const std::uint8_t* kept, FrameReport& report) {
  const auto count_of = [&](std::size_t sensor) {
    // Nothing has checked a late scan.
    const std::int64_t count = scans.sensors()[sensor].scan.points.count;
    return scans.has_scan(sensor) ? std::clamp<std::int64_t>(count, 0, kMaxPoints) : 0;
  };
  std::int64_t passed = 0;
  std::int64_t taken = 0;
  for (std::size_t sensor = 0; sensor < scans.sensors().size(); ++sensor) {
    passed += count_of(sensor);
    if (scans.sensors()[sensor].takes_part) taken += count_of(sensor);
  }
  std::int64_t written = std::accumulate(kept, kept + taken, std::int64_t{0});
  report.point_ground.resize(passed);  // This drops the labels of past sweeps.
  report.point_clusters.resize(passed);

  // From the back, since labels only move that way.
  std::uint8_t* const ground = report.point_ground.data();
  std::int32_t* const clusters = report.point_clusters.data();
  for (std::size_t sensor = scans.sensors().size(); sensor-- > 0;) {
    const bool takes_part = scans.sensors()[sensor].takes_part;
    for (const std::int64_t first = passed - count_of(sensor); passed > std::max(first, written);) {
      const bool was_written = takes_part && kept[--taken] != 0;
      written -= static_cast<int>(was_written);
      --passed;
      ground[passed] = was_written ? ground[written] : std::uint8_t{0};
      clusters[passed] = was_written ? clusters[written] : -1;
    }
  }
}

}  // namespace sightline
