#include "heads/obstacles/grouping.hpp"

#include <algorithm>
#include <utility>

#include "heads/geometric/scoring.hpp"

namespace sightline::obstacles {
namespace {

using geometric::kFar;
using geometric::length_of;

// What stands between these distances from a cluster crowds it.
constexpr Interval kCrowding{0.1F, 0.6F};
// What starts this far above an obstacle hangs over it, and what only ends there is taller.
constexpr float kAboveTop = 0.4F;
// A cluster takes the place of a part of it that fits a prior, if it fits nearly as well.
constexpr float kNearlyAsWell = 0.9F;

void centre_on(Vec2 sensor, StandingCell* cells, int count) {
  for (int i = 0; i < count; ++i) {
    cells[i].position = {cells[i].position[0] - sensor[0], cells[i].position[1] - sensor[1]};
  }
}

// From axes through the sensor to axes through the origin.
Footprint moved_back(Footprint footprint, Vec2 sensor) {
  const Vec2 shift = footprint.axes.to_local(sensor);
  for (int axis = 0; axis < 2; ++axis) {
    Interval& along = footprint.along[axis];
    along = {along.min + shift[axis], along.max + shift[axis]};
  }
  return footprint;
}

float distance_to(const SensorPosition& sensor, const StandingCell& cell) {
  return length_of({cell.position[0] - sensor[0], cell.position[1] - sensor[1]});
}

}  // namespace

Grouping::Grouping(ObstacleHeadOptions options, bool spares_vehicle)
    : options_(std::move(options)), spares_vehicle_(spares_vehicle) {}

void Grouping::reserve(std::int64_t cells) {
  clustering_.reserve(cells);
  chosen_.reserve(cells);
  owners_.reserve(cells);
  // A cell starts one cluster, and each later one takes a join of two.
  obstacles_.reserve(2 * cells);
}

void Grouping::run(const geometric::StandingCells& cells, float cell_size,
                   const std::vector<SensorPosition>& sensors) {
  cells_ = &cells;
  sensors_ = &sensors;
  cell_size_ = cell_size;
  size_ = 0;
  std::fill_n(owners_.data(), cells.size(), kNobody);
  if (spares_vehicle_) {
    for (const SensorPosition& sensor : sensors) spare_vehicle(sensor);
  }

  int count = 0;
  for (int i = 0; i < cells.size(); ++i) {
    chosen_[count] = cells.data()[i];
    count +=
        static_cast<int>(owners_[i] == kNobody) & static_cast<int>(is_in_the_way(chosen_[count]));
  }
  clustering_.begin(chosen_.data(), count, {-kFar, kFar}, kFar);
  for (const float gap : options_.cluster_gaps) {
    clustering_.join(gap / cell_size);
    clustering_.for_each_new_cluster(options_.min_points, [&](StandingCell* members, int size) {
      claim_if_known(members, size);
    });
  }
  for (int index = 0; index < size_; ++index) adopt_loose_cells(index);
  clustering_.for_each_cluster(
      options_.min_points, [&](StandingCell* members, int size) { take_unknown(members, size); });
}

void Grouping::spare_vehicle(const SensorPosition& sensor) {
  // A cluster that goes on beyond the vehicle's reach must show that it does.
  const float gap = options_.cluster_gaps.front();
  Footprint nearby;
  nearby.include({sensor[0], sensor[1]});
  int count = 0;
  cells_->for_each_in(nearby.widened(kVehicleReach + gap + 2 * cell_size_),
                      [&](const StandingCell& cell) {
                        if (is_in_the_way(cell)) chosen_[count++] = cell;
                      });
  clustering_.begin(chosen_.data(), count, {-kFar, kFar}, kFar);
  clustering_.join(gap / cell_size_);
  clustering_.for_each_cluster(1, [&](StandingCell* members, int size) {
    centre_on({sensor[0], sensor[1]}, members, size);
    if (!is_own_vehicle(members, size, sensor[2])) return;
    for (int i = 0; i < size; ++i) owner(members[i]) = kVehicle;
  });
}

void Grouping::claim_if_known(StandingCell* members, int count) {
  const Vec2 sensor = centre_on_nearest_sensor(members, count);
  const std::optional<PriorFit> fit = fit_priors(members, count, options_.priors);
  if (!fit) return;
  const float score = fit->score * isolation_of(*fit, sensor);
  if (score < kLeastFit) return;
  const auto owner_at = [&](int member) { return owner(members[member]); };
  for (int i = 0; i < count; ++i) {
    if (owner_at(i) >= 0 && score < kNearlyAsWell * obstacles_[owner_at(i)].fit) return;
  }
  for (int i = 0; i < count; ++i) {
    if (owner_at(i) >= 0) obstacles_[owner_at(i)].is_live = false;
  }
  add({fit->seen.footprint(), fit->length_axis, fit->label, score, {}, true}, members, count,
      sensor);
}

float Grouping::isolation_of(const PriorFit& fit, Vec2 sensor) const {
  const Footprint footprint = moved_back(fit.seen.footprint(), sensor);
  const Footprint own = footprint.widened(kCrowding.min);
  const float above = fit.seen.top() + kAboveTop;
  geometric::Surroundings around;
  cells_->for_each_in(footprint.widened(kCrowding.max), [&](const StandingCell& cell) {
    if (cell.low > above || own.contains(cell.position)) return;
    (cell.top > above ? around.taller : around.beside) += cell.points;
  });
  return geometric::isolation_score(fit.seen, around);
}

void Grouping::take_unknown(StandingCell* members, int count) {
  int left = 0;
  int points = 0;
  for (int i = 0; i < count; ++i) {
    if (owner(members[i]) != kNobody) continue;
    points += members[i].points;
    members[left++] = members[i];
  }
  if (points < options_.min_points) return;
  cut_to_fit(members, left, centre_on_nearest_sensor(members, left), left == count);
}

void Grouping::cut_to_fit(StandingCell* members, int count, Vec2 sensor, bool is_whole) {
  Footprint rectangle = straight_rectangle(members, count);
  int first = 0;
  if (rectangle.along[rectangle.longer_axis()].length() <= options_.max_length) {
    if (is_whole) {
      rectangle = fitted_rectangle(members, count, rectangle);
    } else {
      first = cut_at_gap(members, count, rectangle, options_.cluster_gaps.back() + 2 * cell_size_);
    }
    if (first == 0 && is_tight(members, count, rectangle)) {
      add({rectangle, rectangle.longer_axis(), options_.unknown_label, 0, {}, true}, members, count,
          sensor);
      if (is_whole) adopt_loose_cells(size_ - 1);
      return;
    }
  }
  if (first == 0) first = cut_in_two(members, count, rectangle);
  cut_to_fit(members, first, sensor, false);
  cut_to_fit(members + first, count - first, sensor, false);
}

void Grouping::add(Obstacle obstacle, const StandingCell* members, int count, Vec2 sensor) {
  obstacle.footprint = moved_back(obstacle.footprint, sensor);
  for (int i = 0; i < count; ++i) {
    owner(members[i]) = size_;
    obstacle.z.include(members[i].ground);
    obstacle.z.include(members[i].ground + members[i].top);
  }
  obstacles_[size_++] = obstacle;
}

// What lies within its box is an obstacle's own: a car's roof, or the top of a truck.
void Grouping::adopt_loose_cells(int index) {
  const Obstacle& obstacle = obstacles_[index];
  const float above = obstacle.z.max + kAboveTop;
  const bool is_known = obstacle.fit > 0;
  if (!obstacle.is_live || (!is_known && above - obstacle.z.min < options_.overhead_clearance))
    return;
  cells_->for_each_in(obstacle.footprint.widened(kCrowding.min), [&](const StandingCell& cell) {
    const bool belongs = cell.ground + cell.top <= above && (is_known || !is_in_the_way(cell));
    if (belongs && owner(cell) == kNobody) owner(cell) = index;
  });
}

// Moves the cells to where that sensor is at 0, 0, and returns its position.
Vec2 Grouping::centre_on_nearest_sensor(StandingCell* members, int count) const {
  const auto is_nearer = [&](const SensorPosition& a, const SensorPosition& b) {
    return distance_to(a, members[0]) < distance_to(b, members[0]);
  };
  const SensorPosition& nearest = *std::min_element(sensors_->begin(), sensors_->end(), is_nearer);
  const Vec2 sensor{nearest[0], nearest[1]};
  if (sensor != Vec2{}) centre_on(sensor, members, count);
  return sensor;
}

}  // namespace sightline::obstacles
