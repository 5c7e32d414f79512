#include <map>
#include <string>

#include "core/box_motion.hpp"
#include "core/errors.hpp"
#include "io/boxes/sequence_table.hpp"
#include "sightline/conversions.hpp"
#include "sightline/io/picture.hpp"
#include "sightline/origin.hpp"

namespace sightline::io {
namespace {

/// Takes the boxes of one frame into another's, by way of the world.
Result<BoxMotion> motion_between(const FrameContext& now, const FrameContext& then,
                                 const Pose& model_from_sensor) {
  if (!now.world_from_sensor || !then.world_from_sensor) return BoxMotion();
  Pose motion;
  for (const Result<Pose>& step :
       {Result<Pose>(model_from_sensor), inverse(*now.world_from_sensor),
        Result<Pose>(*then.world_from_sensor), inverse(model_from_sensor)}) {
    const Result<Pose> longer = step.ok() ? compose(motion, *step) : step;
    SIGHTLINE_TRY(longer.status());
    motion = *longer;
  }
  return BoxMotion::of(motion);
}

Result<std::vector<Trail>> follow_tracks(const std::vector<Candidates>& frames,
                                         const Pose& model_from_sensor) {
  std::vector<Trail> trails;
  if (frames.empty()) return trails;
  for (const Candidates& frame : frames) SIGHTLINE_TRY(check_columns(frame));
  const Candidates& last = frames.back();
  const Extra* last_ids = column_named(last, kTrackColumn);
  std::map<std::string, std::size_t> places;
  for (std::int64_t row = 0; last_ids != nullptr && row < last.size(); ++row) {
    places.emplace(cell_text(*last_ids, row), trails.size());
    trails.push_back({last.labels.empty() ? 0 : last.labels[row], {}, centre_of(last, row)[2]});
  }
  for (const Candidates& frame : frames) {
    const Extra* ids = column_named(frame, kTrackColumn);
    if (ids == nullptr && frame.size() != 0) {
      return invalid_argument("a frame has no column track_id, expected tracks");
    }
    const auto motion = motion_between(last.frame, frame.frame, model_from_sensor);
    SIGHTLINE_TRY(motion.status());
    for (std::int64_t row = 0; ids != nullptr && row < frame.size(); ++row) {
      const auto place = places.find(cell_text(*ids, row));
      if (place == places.end()) continue;
      const std::array<double, 3> centre = motion->moved(centre_of(frame, row));
      trails[place->second].points.push_back({centre[0], centre[1]});
    }
  }
  return trails;
}

}  // namespace

Result<std::vector<Trail>> trails_of(const std::vector<Candidates>& frames,
                                     const Pose& model_from_sensor) {
  return catch_out_of_memory([&]() -> Result<std::vector<Trail>> {
    Result<std::vector<Trail>> trails = follow_tracks(frames, model_from_sensor);
    SIGHTLINE_TRY(prefixed("trails", trails.status()));
    return trails;
  });
}

}  // namespace sightline::io
