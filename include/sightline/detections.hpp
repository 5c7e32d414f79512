// The result of one frame.
//
// Units and axes are those of boxes.hpp. Boxes found in a cloud are in the model's frame, and the
// caller's boxes stay in their own, unless `output.frame` moves them. The types here are plain
// values, which threads may share while none changes them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/export.hpp"

namespace sightline {

/// What a frame lost on the way, by cause.
struct DropCounts {
  /// A coordinate, or another value that the model reads, is NaN or infinite.
  std::int64_t non_finite_points = 0;
  /// Inside the ego vehicle's box.
  std::int64_t ego_points = 0;
  std::int64_t out_of_range_points = 0;
  /// Points of cells that came after the last voxel, and points that came to a full voxel.
  std::int64_t beyond_max_voxels = 0;
  std::int64_t beyond_max_points = 0;
  /// A NaN score, a non-finite field or negative extent that a metric reads, or a head's
  /// non-finite output.
  std::int64_t invalid_boxes = 0;
  std::int64_t low_score_boxes = 0;
  std::int64_t beyond_top_k = 0;
  std::int64_t beyond_max_keep = 0;
  std::int64_t suppressed = 0;
  /// Outside CandidateFilter::center_range, or beyond its last distance band.
  std::int64_t out_of_range_boxes = 0;
  /// Under CenterHeadOptions::min_yaw_norm.
  std::int64_t weak_yaw_boxes = 0;
  /// At exactly (0, 0, 0) in the sensor's frame, which drivers write for a ray that hit nothing.
  std::int64_t no_return_points = 0;
  /// Of the config's sensors, those with no scan in the frame, and those whose scan was left out
  /// for its stamp.
  std::int64_t missing_scans = 0;
  std::int64_t late_scans = 0;
};

struct DropCause {
  /// As the member is spelled.
  std::string_view name;
  std::int64_t DropCounts::*count;
};

/// Every member of DropCounts, in the order in which a frame meets them.
inline constexpr std::array<DropCause, 15> kDropCauses{{
    {"missing_scans", &DropCounts::missing_scans},
    {"late_scans", &DropCounts::late_scans},
    {"non_finite_points", &DropCounts::non_finite_points},
    {"no_return_points", &DropCounts::no_return_points},
    {"ego_points", &DropCounts::ego_points},
    {"out_of_range_points", &DropCounts::out_of_range_points},
    {"beyond_max_voxels", &DropCounts::beyond_max_voxels},
    {"beyond_max_points", &DropCounts::beyond_max_points},
    {"invalid_boxes", &DropCounts::invalid_boxes},
    {"low_score_boxes", &DropCounts::low_score_boxes},
    {"out_of_range_boxes", &DropCounts::out_of_range_boxes},
    {"weak_yaw_boxes", &DropCounts::weak_yaw_boxes},
    {"beyond_top_k", &DropCounts::beyond_top_k},
    {"beyond_max_keep", &DropCounts::beyond_max_keep},
    {"suppressed", &DropCounts::suppressed},
}};
static_assert(sizeof(DropCounts) == kDropCauses.size() * sizeof(std::int64_t));

struct StageTime {
  /// Such as "bev", "head" or "nms". The text lives as long as the program.
  std::string_view name;
  double seconds = 0;
};

/// What happened to a frame on its way to the detections.
struct FrameReport {
  /// How many boxes were considered, every anchor or peak included: the kept and the dropped.
  std::int64_t candidate_count = 0;
  DropCounts dropped = {};
  /// In the order in which the stages ran.
  std::vector<StageTime> stage_times = {};

  /// These two are empty unless the head labels points, as the obstacle head does. They have a
  /// value for each point that the caller passed, in that order; several scans follow each other in
  /// the order of the config's sensors. This one is 1 for a point of the ground, else 0.
  std::vector<std::uint8_t> point_ground = {};
  /// The candidate index of the box that a point belongs to, or -1.
  std::vector<std::int32_t> point_clusters = {};
};

/// The table of the boxes that a frame keeps, best score first, with labels and candidate indices.
/// The caller owns it. Reuse one from frame to frame: it keeps its memory.
struct Detections : Candidates, FrameReport {
  /// Makes room for `count` boxes; throws std::bad_alloc if it cannot.
  SIGHTLINE_API void reserve(std::int64_t count);
  /// No boxes, counts, times or points. Extras keep their names.
  SIGHTLINE_API void clear();
  /// The row of the box of one of `point_clusters`. It is -1 for -1, and if a step removed the box.
  SIGHTLINE_API std::int64_t row_of_cluster(std::int32_t cluster) const;
};

}  // namespace sightline
