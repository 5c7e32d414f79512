// From a cloud to a box for each obstacle, and to what each point is.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "bev/occupied_cells.hpp"
#include "core/capacity.hpp"
#include "heads/obstacles/cell_ground.hpp"
#include "heads/obstacles/grouping.hpp"
#include "sightline/detections.hpp"
#include "sightline/scan_part.hpp"

namespace sightline::obstacles {

/// It computes on the host. The options are valid. Any call may throw std::bad_alloc.
class ObstacleFinder {
 public:
  ObstacleFinder(const BevOptions& maps, const BevGrid& grid, const ObstacleHeadOptions& options,
                 bool spares_vehicle);
  /// Comes first, and once.
  Status prepare() { return occupied_.prepare(); }
  Status reserve(std::int64_t points, Growth growth);

  /// As Head::run. `parts` may be null.
  Status run(const PointsView& points, const std::vector<ScanPart>* parts, Candidates& table,
             FrameReport& report);

 private:
  /// The points of an occupied cell that lie above the ground and up to `ceiling` belong to
  /// `cluster`.
  struct CellRule {
    float ceiling;
    std::int32_t cluster;
  };
  /// What a cluster's points span.
  struct Extent {
    Footprint footprint;
    float top;
    std::int32_t points;
    std::int32_t obstacle;
  };

  Status allocate(std::int64_t points);
  void locate_sensors(const std::vector<ScanPart>* parts);
  void remove_ground(const PointsView& points, const float* grounds, FrameReport& report);
  void find_standing_cells(const float* grounds);
  void number_clusters();
  void label_points(FrameReport& report);
  void write_boxes(Candidates& table) const;

  BevOptions maps_;
  float overhead_clearance_;
  Capacity capacity_;
  OccupiedCells occupied_;
  CellGround ground_;
  geometric::StandingCells standing_;
  Grouping grouping_;
  std::vector<SensorPosition> sensors_;
  /// For each point above the ground: x, y and z, its occupied cell, and its index in the cloud.
  std::array<Scratch<float>, 3> positions_;
  Scratch<std::int32_t> point_cells_;
  Scratch<std::int32_t> point_indices_;
  int raised_count_ = 0;
  Scratch<CellRule> rules_;
  /// For each of the grouping's obstacles, its index into extents_.
  Scratch<std::int32_t> clusters_;
  Scratch<Extent> extents_;
  int cluster_count_ = 0;
};

}  // namespace sightline::obstacles
