#include "sightline/detections.hpp"

namespace sightline {

const Extra* Detections::find_extra(std::string_view name) const {
  for (const Extra& extra : extras) {
    if (extra.name == name) return &extra;
  }
  return nullptr;
}

void Detections::reserve(std::int64_t count) {
  constexpr std::size_t kMostStages = 16;
  boxes.reserve(count);
  scores.reserve(count);
  labels.reserve(count);
  candidate_indices.reserve(count);
  for (Extra& extra : extras) extra.values.reserve(count);
  stage_times.reserve(kMostStages);
}

void Detections::clear() {
  boxes.clear();
  scores.clear();
  labels.clear();
  candidate_indices.clear();
  for (Extra& extra : extras) extra.values.clear();
  candidate_count = 0;
  dropped = {};
  stage_times.clear();
}

}  // namespace sightline
