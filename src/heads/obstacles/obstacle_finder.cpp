#include "heads/obstacles/obstacle_finder.hpp"

#include <algorithm>
#include <cmath>

#include "core/point_access.hpp"
#include "core/point_positions.hpp"
#include "core/stopwatch.hpp"

namespace sightline::obstacles {
namespace {

// The slope between two beams of a 16-beam lidar, and a little more.
constexpr float kWidestBeamSpread = 0.04F;
// StandingCells looks this far above the greatest top that it is given.
constexpr float kLayersAboveTop = 0.8F;
// A box reaches this far beyond its points: to each side, and up and down.
constexpr float kSideMargin = 0.1F;
constexpr float kHeightMargin = 0.05F;
// A cluster of so many points scores 0.5.
constexpr float kTellingPoints = 10;
constexpr std::size_t kUsualSensors = 64;
constexpr std::int64_t kPointBlock = 512;

}  // namespace

ObstacleFinder::ObstacleFinder(const BevOptions& maps, const BevGrid& grid,
                               const ObstacleHeadOptions& options, bool spares_vehicle)
    : maps_(maps),
      overhead_clearance_(options.overhead_clearance),
      capacity_("head", "points", kMaxPoints),
      occupied_(grid, maps.range[5], Context()),
      ground_(maps, grid),
      standing_(0, kMaxObstacleHeight - kLayersAboveTop, kWidestBeamSpread),
      grouping_(options, spares_vehicle) {
  sensors_.reserve(kUsualSensors);
}

Status ObstacleFinder::reserve(std::int64_t points, Growth growth) {
  return capacity_.reserve(points, growth, [&](std::int64_t room) { return allocate(room); });
}

Status ObstacleFinder::allocate(std::int64_t points) {
  const std::int64_t cells = std::min(points, occupied_.grid().cell_count());
  occupied_.reserve(points);
  ground_.reserve(cells);
  standing_.reserve(cells);
  grouping_.reserve(cells);
  for (Scratch<float>& coordinates : positions_) coordinates.reserve(points);
  point_cells_.reserve(points);
  point_indices_.reserve(points);
  rules_.reserve(cells);
  clusters_.reserve(2 * cells);
  extents_.reserve(cells);
  return {};
}

Status ObstacleFinder::run(const PointsView& points, const std::vector<ScanPart>* parts,
                           Candidates& table, FrameReport& report) {
  table.clear();
  SIGHTLINE_TRY(check_host_points("head", points));
  SIGHTLINE_TRY(capacity_.admit(points.count, [&](std::int64_t room) { return allocate(room); }));
  Stopwatch stopwatch;
  SIGHTLINE_TRY(occupied_.run(points));
  const float* const grounds = ground_.run(occupied_);
  report.dropped.non_finite_points += occupied_.non_finite_points();
  report.dropped.out_of_range_points += occupied_.out_of_range_points();
  report.stage_times.push_back(stopwatch.lap("bev"));

  locate_sensors(parts);
  remove_ground(points, grounds, report);
  find_standing_cells(grounds);
  grouping_.run(standing_, maps_.cell_size, sensors_);
  number_clusters();
  label_points(report);
  write_boxes(table);
  return {};
}

// A mount that lies outside the range only brings map coordinates to the origin.
void ObstacleFinder::locate_sensors(const std::vector<ScanPart>* parts) {
  sensors_.clear();
  for (std::size_t i = 0; parts != nullptr && i < parts->size(); ++i) {
    const auto [x, y, z] = (*parts)[i].sensor;
    const std::array<float, 6>& range = maps_.range;
    if (!(x >= range[0] && y >= range[1] && x <= range[3] && y <= range[4])) continue;
    sensors_.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
  }
  if (sensors_.empty()) sensors_.emplace_back();
}

// Whether a point is ground cannot be predicted, so each is written, and the next may overwrite it.
void ObstacleFinder::remove_ground(const PointsView& points, const float* grounds,
                                   FrameReport& report) {
  report.point_ground.assign(points.count, 0);
  report.point_clusters.assign(points.count, -1);
  raised_count_ = 0;
  if (occupied_.size() == 0) return;
  const float clearance = maps_.ground_clearance;
  const std::array<float*, 3> raised{positions_[0].data(), positions_[1].data(),
                                     positions_[2].data()};
  std::int32_t* const raised_cells = point_cells_.data();
  std::int32_t* const raised_indices = point_indices_.data();
  std::int64_t next = 0;
  for (std::int64_t first = 0; first < points.count; first += kPointBlock) {
    const auto count = static_cast<int>(std::min(kPointBlock, points.count - first));
    float xyz[3][kPointBlock];
    read_point_positions(points, first, count, xyz[0], xyz[1], xyz[2]);
    const std::int32_t* const cells = occupied_.point_cells() + first;
    std::uint8_t* const is_ground = report.point_ground.data() + first;
    const Lookahead ahead(points, first + count, count);
    int listed[kPointBlock];
    int listed_count = 0;
    for (int i = 0; i < count; ++i) {
      ahead.fetch(i);
      const int is_kept = static_cast<int>(cells[i] != OccupiedCells::kNone);
      const int is_above = static_cast<int>(xyz[2][i] - grounds[std::max(cells[i], 0)] > clearance);
      is_ground[i] = static_cast<std::uint8_t>(is_kept & (1 - is_above));
      listed[listed_count] = i;
      listed_count += is_kept & is_above;
    }
    for (int entry = 0; entry < listed_count; ++entry, ++next) {
      const int i = listed[entry];
      for (int axis = 0; axis < 3; ++axis) raised[axis][next] = xyz[axis][i];
      raised_cells[next] = cells[i];
      raised_indices[next] = static_cast<std::int32_t>(first + i);
    }
  }
  raised_count_ = static_cast<int>(next);
}

void ObstacleFinder::find_standing_cells(const float* grounds) {
  standing_.begin(grounds, occupied_.size(), occupied_.grid(), maps_.ground_clearance);
  standing_.add(positions_[0].data(), positions_[1].data(), positions_[2].data(),
                point_cells_.data(), raised_count_, Lookahead({}, 0, 0));
  BevMaps maps;
  maps.occupied_cells = {occupied_.cells(), {occupied_.size()}};
  standing_.finish(maps);
}

void ObstacleFinder::number_clusters() {
  cluster_count_ = 0;
  for (int index = 0; index < grouping_.size(); ++index) {
    const Obstacle& obstacle = grouping_[index];
    if (!obstacle.is_live) continue;
    clusters_[index] = cluster_count_;
    extents_[cluster_count_++] = {{obstacle.footprint.axes, {}}, obstacle.z.min, 0, index};
  }
  std::fill_n(rules_.data(), occupied_.size(), CellRule{-geometric::kFar, -1});
  for (int i = 0; i < standing_.size(); ++i) {
    const std::int32_t owner = grouping_.owner_of(i);
    if (owner < 0) continue;
    const StandingCell& cell = standing_.data()[i];
    // Sparse beams leave gaps in an object, so all that is in the way belongs to it.
    const float top =
        std::max(cell.ground + std::max(cell.top, overhead_clearance_), grouping_[owner].z.max);
    rules_[occupied_.index_at(cell.row, cell.column)] = {top + standing_.layer_height(),
                                                         clusters_[owner]};
  }
}

void ObstacleFinder::label_points(FrameReport& report) {
  for (int i = 0, count = raised_count_; i < count; ++i) {
    const CellRule rule = rules_[point_cells_[i]];
    const float z = positions_[2][i];
    if (z > rule.ceiling) continue;
    report.point_clusters[point_indices_[i]] = rule.cluster;
    Extent& extent = extents_[rule.cluster];
    extent.footprint.include({positions_[0][i], positions_[1][i]});
    extent.top = std::max(extent.top, z);
    ++extent.points;
  }
}

void ObstacleFinder::write_boxes(Candidates& table) const {
  for (int cluster = 0; cluster < cluster_count_; ++cluster) {
    const Extent& extent = extents_[cluster];
    const Obstacle& obstacle = grouping_[extent.obstacle];
    const Footprint footprint = extent.footprint.widened(kSideMargin);
    const Interval z = Interval{obstacle.z.min, extent.top}.widened(kHeightMargin);
    const int axis = obstacle.length_axis;
    const auto [x, y] = footprint.centre();
    const auto points = static_cast<float>(extent.points);
    table.push_back(
        {x, y, z.centre(), footprint.along[axis].length(), footprint.along[1 - axis].length(),
         z.length(), footprint.axes.yaw - static_cast<float>(axis * kPi / 2)},
        points / (points + kTellingPoints), obstacle.label);
  }
}

}  // namespace sightline::obstacles
