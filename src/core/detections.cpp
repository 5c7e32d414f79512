#include "sightline/detections.hpp"

#include <algorithm>

namespace sightline {

void Detections::reserve(std::int64_t count) {
  constexpr std::size_t kMostStages = 16;
  Candidates::reserve(count);
  stage_times.reserve(kMostStages);
}

void Detections::clear() {
  Candidates::clear();
  candidate_count = 0;
  dropped = {};
  stage_times.clear();
  point_ground.clear();
  point_clusters.clear();
}

std::int64_t Detections::row_of_cluster(std::int32_t cluster) const {
  const auto found = std::find(candidate_indices.begin(), candidate_indices.end(), cluster);
  return cluster < 0 || found == candidate_indices.end() ? -1 : found - candidate_indices.begin();
}

}  // namespace sightline
