#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <mutex>

#include "python/bindings.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::python {
namespace {

/// A translation, and a quaternion as w, x, y, z.
using PoseArrays = std::tuple<std::array<double, 3>, std::array<double, 4>>;

Frame frame_of(const InputArray& points, std::optional<std::int64_t> stamp_ns,
               const std::optional<PoseArrays>& pose) {
  Frame frame(points_of(points));
  frame.stamp_ns = stamp_ns;
  if (pose) frame.world_from_sensor = Pose{std::get<0>(*pose), std::get<1>(*pose)};
  return frame;
}

nb::dict to_python(const std::vector<StageTime>& stages) {
  nb::dict times;
  for (const StageTime& stage : stages) times[nb::cast(stage.name)] = stage.seconds;
  return times;
}

nb::dict to_python(const DropCounts& counts) {
  nb::dict dropped;
  dropped["non_finite_points"] = counts.non_finite_points;
  dropped["ego_points"] = counts.ego_points;
  dropped["out_of_range_points"] = counts.out_of_range_points;
  dropped["beyond_max_voxels"] = counts.beyond_max_voxels;
  dropped["beyond_max_points"] = counts.beyond_max_points;
  dropped["invalid_boxes"] = counts.invalid_boxes;
  dropped["low_score_boxes"] = counts.low_score_boxes;
  dropped["beyond_top_k"] = counts.beyond_top_k;
  dropped["beyond_max_keep"] = counts.beyond_max_keep;
  dropped["suppressed"] = counts.suppressed;
  return dropped;
}

/// The fields of Python's PreparedFrame, as new arrays. `points` is None if they passed through.
nb::dict to_python(const PreparedFrame& frame, const PipelineConfig& config) {
  const PointsView& points = frame.points;
  const bool passed_through =
      frame.stage_times.empty() || frame.stage_times.front().name != "preprocess";
  nb::dict fields;
  fields["points"] = passed_through ? nb::none()
                                    : copy_to_numpy({static_cast<const float*>(points.data),
                                                     {points.count, points.field_count}});
  if (config.voxels) {
    fields["voxels"] = copy_to_numpy(frame.voxels);
    fields["coords"] = copy_to_numpy(frame.coords);
    fields["counts"] = copy_to_numpy(frame.counts);
    fields["point_voxels"] = copy_to_numpy(frame.point_voxels);
  }
  if (config.pillar_features) fields["pillar_features"] = copy_to_numpy(frame.pillar_features);
  fields["past_sweeps"] = frame.past_sweeps;
  fields["dropped"] = to_python(frame.dropped);
  fields["stage_times"] = to_python(frame.stage_times);
  return fields;
}

/// The fields of Python's Detections, as new arrays.
nb::dict to_python(const Detections& detections) {
  std::vector<Box> rows(detections.size());
  for (std::int64_t row = 0; row < detections.size(); ++row) rows[row] = detections.boxes[row];
  nb::dict extras;
  for (const Extra& extra : detections.extras)
    extras[nb::cast(extra.name)] = copy_to_numpy(extra.values);

  nb::dict fields;
  fields["boxes"] =
      copy_to_numpy({rows.data(), DataType::kFloat32, {detections.size(), kBoxFields}, {}});
  fields["scores"] = copy_to_numpy(detections.scores);
  fields["labels"] = copy_to_numpy(detections.labels);
  fields["candidate_indices"] = copy_to_numpy(detections.candidate_indices);
  fields["extras"] = extras;
  fields["candidate_count"] = detections.candidate_count;
  fields["dropped"] = to_python(detections.dropped);
  fields["stage_times"] = to_python(detections.stage_times);
  return fields;
}

/// Calls from several Python threads take turns.
class SharedPipeline {
 public:
  SharedPipeline(const std::filesystem::path& path, const std::vector<std::string>& overrides)
      : pipeline_(value_of(Pipeline::create(value_of(load_config(path, overrides))))) {}

  const std::vector<std::string>& classes() const { return pipeline_.config().classes; }

  int past_sweeps() const { return pipeline_.config().preprocess.past_sweeps; }

  nb::dict run_points(const InputArray& points, std::optional<std::int64_t> stamp_ns,
                      const std::optional<PoseArrays>& pose) {
    return run(frame_of(points, stamp_ns, pose));
  }

  nb::dict run_boxes(const CandidateArrays& arrays) { return run(candidates_of(arrays)); }

  /// The turn lasts until the tensors are copied. No thread waits for it while it has the GIL.
  nb::dict prepare(const InputArray& points, std::optional<std::int64_t> stamp_ns,
                   const std::optional<PoseArrays>& pose) {
    const Frame frame = frame_of(points, stamp_ns, pose);
    std::unique_lock turn(mutex_, std::defer_lock);
    run_without_gil([&] {
      turn.lock();
      return pipeline_.prepare(frame);
    });
    return to_python(pipeline_.prepared(), pipeline_.config());
  }

  void reset() {
    const nb::gil_scoped_release released;
    const std::lock_guard turn(mutex_);
    pipeline_.reset();
  }

 private:
  template <class Input>
  nb::dict run(const Input& input) {
    Detections detections;
    run_without_gil([&] {
      const std::lock_guard turn(mutex_);
      return pipeline_.run(input, detections);
    });
    return to_python(detections);
  }

  std::mutex mutex_;
  Pipeline pipeline_;
};

}  // namespace

void bind_pipeline(nb::module_& module) {
  nb::class_<SharedPipeline>(module, "Pipeline")
      .def(nb::init<const std::filesystem::path&, const std::vector<std::string>&>())
      .def("classes", &SharedPipeline::classes)
      .def("past_sweeps", &SharedPipeline::past_sweeps)
      .def("reset", &SharedPipeline::reset)
      .def("prepare", &SharedPipeline::prepare, nb::arg(), nb::arg().none(), nb::arg().none())
      .def("run_points", &SharedPipeline::run_points, nb::arg(), nb::arg().none(), nb::arg().none())
      .def("run_boxes", &SharedPipeline::run_boxes);
}

}  // namespace sightline::python
