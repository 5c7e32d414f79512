#include "heads/geometric/viewpoints.hpp"

#include <algorithm>
#include <cmath>

#include "bev/sampled_return.hpp"
#include "heads/geometric/footprint.hpp"
#include "kernels/common/cloud_sample.hpp"

namespace sightline::geometric {
namespace {

// In metres. A frame whose origin is lower than this over the ground is a vehicle's.
constexpr float kLowestSensor = 0.2F;
// A place this near to the usual height of a roof is as good as that.
constexpr float kNearRoof = 0.6F;
// Another place must show beams this clearly, and by this factor more so than the stated ones.
constexpr float kLeastSharpness = 3;
constexpr float kLeastLead = 1.5F;

struct BeamSample {
  static constexpr int kSize = 1024;
  std::array<Vec3, kSize> points;
  int count = 0;
};

// From where a spinning lidar stood, its points have only a few slopes. This gives how many more
// pairs share a slope than would if they were spread evenly among the slopes close by: 1 to 32.
float sharpness_from(const Vec3& place, const BeamSample& sample) {
  constexpr int kBins = 4096;
  constexpr int kBinsInGroup = 32;
  constexpr float kBinsPerSlope = 4000;
  constexpr float kSlopeOfFirstBin = -0.6F;
  constexpr float kPairsOfDoubt = 30;
  std::array<std::uint16_t, kBins> bins{};
  std::array<std::uint16_t, kBins / kBinsInGroup> groups{};
  int in_bins = 0;
  int in_groups = 0;
  for (int i = 0; i < sample.count; ++i) {
    const auto [x, y, z] = sample.points[i];
    const float slope = (z - place[2]) / length_of({x - place[0], y - place[1]});
    const float bin = (slope - kSlopeOfFirstBin) * kBinsPerSlope;
    if (!(bin >= 0 && bin < kBins)) continue;
    in_bins += bins[static_cast<int>(bin)]++;
    in_groups += groups[static_cast<int>(bin) / kBinsInGroup]++;
  }
  return (static_cast<float>(in_bins) + kPairsOfDoubt) /
         (static_cast<float>(in_groups) / kBinsInGroup + kPairsOfDoubt);
}

// The lasers of a tall sensor lie above the origin of its frame.
float sharpness_near(const Vec3& place, const BeamSample& sample) {
  float best = 0;
  for (const float up : {0.0F, 0.06F, 0.12F, 0.16F, 0.2F}) {
    best = std::max(best, sharpness_from({place[0], place[1], place[2] + up}, sample));
  }
  return best;
}

}  // namespace

Viewpoints::Viewpoints(const PointsView& points, const std::vector<ScanPart>& parts,
                       const BevMaps& maps, const BevGrid& grid)
    : maps_(maps),
      grid_(grid),
      roof_{0, 0, ground_at(0, 0) + static_cast<float>(kUsualMountHeight)} {
  look_for_common_place(points, parts);
}

float Viewpoints::ground_at(float x, float y) const {
  const auto cell = [](float value, GridAxis axis) {
    return static_cast<std::int64_t>(
        std::clamp(cell_position(value, axis), 0.0F, static_cast<float>(axis.cells - 1)));
  };
  const auto* const ground = static_cast<const float*>(maps_.ground.data);
  return ground[cell(y, grid_.y) * grid_.x.cells + cell(x, grid_.x)];
}

bool Viewpoints::is_in_the_open(const Vec3& place) const {
  return place[2] - ground_at(place[0], place[1]) > kLowestSensor;
}

Vec3 Viewpoints::stated(const ScanPart& part) const {
  if (!is_map_offset(part.sensor)) {
    const Vec3 place{static_cast<float>(part.sensor[0]), static_cast<float>(part.sensor[1]),
                     static_cast<float>(part.sensor[2])};
    if (is_in_the_open(place)) return place;
  }
  return is_in_the_open({}) ? Vec3{} : roof_;
}

void Viewpoints::look_for_common_place(const PointsView& points,
                                       const std::vector<ScanPart>& parts) {
  const bool is_origin_near_roof = std::abs(roof_[2]) < kNearRoof;
  // The places that a moved cloud may have been seen from.
  const std::array<Vec3, 2> rivals{is_in_the_open({}) ? Vec3{} : roof_,
                                   is_origin_near_roof ? Vec3{} : roof_};
  const int rival_count = rivals[0] == rivals[1] ? 1 : 2;
  const auto is_at_only_rival = [&](const ScanPart& part) {
    const Vec3 place = stated(part);
    return rival_count == 1 && place[0] == 0 && place[1] == 0 &&
           std::abs(place[2] - rivals[0][2]) < kNearRoof / 2;
  };
  if (std::all_of(parts.begin(), parts.end(), is_at_only_rival)) return;

  const auto* const point_cells = static_cast<const std::int32_t*>(maps_.point_cells.data);
  // Sums over the parts, each weighed by its sample.
  float weight = 0;
  float as_stated = 0;
  std::array<float, 2> as_rival{};
  std::int64_t first = 0;
  for (const ScanPart& part : parts) {
    BeamSample sample;
    const std::int64_t turns = std::min(part.count / 2, std::int64_t{4} * BeamSample::kSize);
    for (int turn = 0; turn < turns && sample.count < BeamSample::kSize; ++turn) {
      const std::int64_t index = first + sampled_point(turn, part.count);
      if (point_cells[index] < 0) continue;
      const auto value = [&](int axis) { return point_value<float>(points, index, axis); };
      sample.points[sample.count++] = {value(0), value(1), value(2)};
    }
    first += part.count;
    const auto share = static_cast<float>(sample.count);
    weight += share;
    as_stated += share * sharpness_near(stated(part), sample);
    for (int rival = 0; rival < rival_count; ++rival) {
      as_rival[rival] += share * sharpness_near(rivals[rival], sample);
    }
  }
  const int best = as_rival[1] > as_rival[0] ? 1 : 0;
  if (as_rival[best] > std::max(kLeastSharpness * weight, kLeastLead * as_stated)) {
    common_ = rivals[best];
  }
}

}  // namespace sightline::geometric
