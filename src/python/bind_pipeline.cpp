#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "python/bindings.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::python {
namespace {

/// The fields of Python's Detections, as new arrays.
nb::dict to_python(const Detections& detections) {
  std::vector<Box> rows(detections.size());
  for (std::int64_t row = 0; row < detections.size(); ++row) rows[row] = detections.boxes[row];
  nb::dict extras;
  for (const Extra& extra : detections.extras)
    extras[nb::cast(extra.name)] = copy_to_numpy(extra.values);
  nb::dict times;
  for (const StageTime& stage : detections.stage_times) times[nb::cast(stage.name)] = stage.seconds;
  nb::dict dropped;
  dropped["non_finite_points"] = detections.dropped.non_finite_points;
  dropped["out_of_range_points"] = detections.dropped.out_of_range_points;
  dropped["invalid_boxes"] = detections.dropped.invalid_boxes;
  dropped["low_score_boxes"] = detections.dropped.low_score_boxes;
  dropped["beyond_top_k"] = detections.dropped.beyond_top_k;
  dropped["beyond_max_keep"] = detections.dropped.beyond_max_keep;
  dropped["suppressed"] = detections.dropped.suppressed;

  nb::dict fields;
  fields["boxes"] =
      copy_to_numpy({rows.data(), DataType::kFloat32, {detections.size(), kBoxFields}, {}});
  fields["scores"] = copy_to_numpy(detections.scores);
  fields["labels"] = copy_to_numpy(detections.labels);
  fields["candidate_indices"] = copy_to_numpy(detections.candidate_indices);
  fields["extras"] = extras;
  fields["candidate_count"] = detections.candidate_count;
  fields["dropped"] = dropped;
  fields["stage_times"] = times;
  return fields;
}

/// Calls from several Python threads take turns.
class SharedPipeline {
 public:
  SharedPipeline(const std::filesystem::path& path, const std::vector<std::string>& overrides)
      : pipeline_(value_of(Pipeline::create(value_of(load_config(path, overrides))))) {}

  const std::vector<std::string>& classes() const { return pipeline_.config().classes; }

  nb::dict run_points(const InputArray& points) { return run(Frame(points_of(points))); }

  nb::dict run_boxes(const CandidateArrays& arrays) { return run(candidates_of(arrays)); }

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
      .def("run_points", &SharedPipeline::run_points)
      .def("run_boxes", &SharedPipeline::run_boxes);
}

}  // namespace sightline::python
