// Divides the standing cells among obstacles.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/scratch.hpp"
#include "heads/geometric/clustering.hpp"
#include "heads/obstacles/recognition.hpp"
#include "sightline/obstacle_head.hpp"

namespace sightline::obstacles {

using SensorPosition = std::array<float, 3>;

struct Obstacle {
  /// Around its cells' positions, with axes through the origin.
  Footprint footprint;
  int length_axis;
  std::int32_t label;
  /// How well it fits its prior, if it has one.
  float fit;
  /// The z of its lowest ground and of its top.
  Interval z;
  /// False once a larger cluster has fitted a prior better.
  bool is_live;
};

/// Clusters that fit a prior are taken first. What is left of the widest clusters is cut until each
/// piece's rectangle is tight. Any call may throw std::bad_alloc.
class Grouping {
 public:
  static constexpr std::int32_t kNobody = -1;

  /// With `spares_vehicle`, what looks like the sensors' own vehicle is no obstacle.
  Grouping(ObstacleHeadOptions options, bool spares_vehicle);
  void reserve(std::int64_t cells);

  /// There is at least one sensor. Both arguments must last until the next frame.
  void run(const geometric::StandingCells& cells, float cell_size,
           const std::vector<SensorPosition>& sensors);

  /// No more than there are cells, of which each live one has at least one.
  int size() const { return size_; }
  const Obstacle& operator[](int index) const { return obstacles_[index]; }
  /// The index of the obstacle that a standing cell belongs to, or a negative number.
  std::int32_t owner_of(int cell) const { return owners_[cell]; }

 private:
  static constexpr std::int32_t kVehicle = -2;

  void spare_vehicle(const SensorPosition& sensor);
  void claim_if_known(StandingCell* members, int count);
  void take_unknown(StandingCell* members, int count);
  /// `is_whole` says that the cells are all of a cluster.
  void cut_to_fit(StandingCell* members, int count, Vec2 sensor, bool is_whole);
  void add(Obstacle obstacle, const StandingCell* members, int count, Vec2 sensor);
  void adopt_loose_cells(int index);
  float isolation_of(const PriorFit& fit, Vec2 sensor) const;
  bool is_in_the_way(const StandingCell& cell) const {
    return cell.low <= options_.overhead_clearance;
  }
  std::int32_t& owner(const StandingCell& cell) { return owners_[cells_->index_of(cell)]; }
  Vec2 centre_on_nearest_sensor(StandingCell* members, int count) const;

  ObstacleHeadOptions options_;
  bool spares_vehicle_;
  const geometric::StandingCells* cells_ = nullptr;
  const std::vector<SensorPosition>* sensors_ = nullptr;
  float cell_size_ = 0;
  geometric::Clustering clustering_;
  Scratch<StandingCell> chosen_;
  Scratch<std::int32_t> owners_;
  Scratch<Obstacle> obstacles_;
  int size_ = 0;
};

}  // namespace sightline::obstacles
