#include "python/results.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <utility>

namespace sightline::python {
namespace {

constexpr std::array<std::pair<const char*, std::int64_t DropCounts::*>, 12> kCauses{{
    {"non_finite_points", &DropCounts::non_finite_points},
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
static_assert(sizeof(DropCounts) == kCauses.size() * sizeof(std::int64_t), "a cause is missing");

/// Kept for the life of the interpreter: making these strings would be a third of a small frame.
struct KeptNames {
  nb::handle boxes, scores, labels, candidate_indices, extras, candidate_count, dropped,
      stage_times;
  std::array<nb::handle, kCauses.size()> causes;
  /// Every cause, at 0.
  nb::handle nothing_dropped;
} names;

nb::dict to_python(const std::vector<StageTime>& stages) {
  nb::dict times;
  for (const StageTime& stage : stages) times[nb::cast(stage.name)] = stage.seconds;
  return times;
}

nb::object to_python(const DropCounts& counts) {
  nb::object dropped = nb::steal(PyDict_Copy(names.nothing_dropped.ptr()));
  if (!dropped.is_valid()) throw nb::python_error();
  for (std::size_t cause = 0; cause < kCauses.size(); ++cause) {
    const std::int64_t count = counts.*kCauses[cause].second;
    if (count != 0) dropped[names.causes[cause]] = count;
  }
  return dropped;
}

nb::object as_rows(const Boxes& boxes) {
  const auto [object, rows] = new_array(DataType::kFloat32, {boxes.size(), kBoxFields});
  for (int field = 0; field < kBoxFields; ++field) {
    const float* values = boxes.field(static_cast<BoxField>(field));
    for (std::int64_t box = 0; box < boxes.size(); ++box)
      static_cast<float*>(rows.data)[box * kBoxFields + field] = values[box];
  }
  return object;
}

}  // namespace

void intern_field_names() {
  const auto intern = [](const char* name) { return nb::handle(PyUnicode_InternFromString(name)); };
  names.boxes = intern("boxes");
  names.scores = intern("scores");
  names.labels = intern("labels");
  names.candidate_indices = intern("candidate_indices");
  names.extras = intern("extras");
  names.candidate_count = intern("candidate_count");
  names.dropped = intern("dropped");
  names.stage_times = intern("stage_times");
  names.nothing_dropped = nb::dict().release();
  for (std::size_t cause = 0; cause < kCauses.size(); ++cause) {
    names.causes[cause] = intern(kCauses[cause].first);
    names.nothing_dropped[names.causes[cause]] = 0;
  }
}

nb::dict to_python(const Detections& detections) {
  nb::dict extras;
  for (const Extra& extra : detections.extras)
    extras[nb::cast(extra.name)] = copy_to_numpy(extra.values);

  nb::dict fields;
  fields[names.boxes] = as_rows(detections.boxes);
  fields[names.scores] = copy_to_numpy(detections.scores);
  fields[names.labels] = copy_to_numpy(detections.labels);
  fields[names.candidate_indices] = copy_to_numpy(detections.candidate_indices);
  fields[names.extras] = extras;
  fields[names.candidate_count] = detections.candidate_count;
  fields[names.dropped] = to_python(detections.dropped);
  fields[names.stage_times] = to_python(detections.stage_times);
  return fields;
}

nb::dict to_python(const PreparedFrame& frame, const PipelineConfig& config,
                   const Results& results) {
  const PointsView& points = frame.points;
  const bool passed_through =
      frame.stage_times.empty() || frame.stage_times.front().name != "preprocess";
  nb::dict fields;
  ConstTensorView rows(static_cast<const float*>(points.data), {points.count, points.field_count});
  rows.device = points.device;
  fields["points"] = passed_through ? nb::none() : results.copy(rows);
  if (config.voxels) {
    fields["voxels"] = results.copy(frame.voxels);
    fields["coords"] = results.copy(frame.coords);
    fields["counts"] = results.copy(frame.counts);
    fields["point_voxels"] = results.copy(frame.point_voxels);
  }
  if (config.pillar_features) fields["pillar_features"] = results.copy(frame.pillar_features);
  fields["past_sweeps"] = frame.past_sweeps;
  fields[names.dropped] = to_python(frame.dropped);
  fields[names.stage_times] = to_python(frame.stage_times);
  return fields;
}

}  // namespace sightline::python
