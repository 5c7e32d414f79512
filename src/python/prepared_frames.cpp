#include "python/prepared_frames.hpp"

#include "python/results.hpp"
#include "python/scans.hpp"

namespace sightline::python {

nb::dict PreparedFrames::prepare(Pipeline& pipeline, const RigFrame& scans, nb::handle allocate) {
  run_without_gil([&] { return pipeline.prepare_clouds(scans, this); });
  return fields_of(pipeline.prepared(), pipeline.config(), Results(pipeline.context(), allocate));
}

nb::dict PreparedFrames::fields_of(const PreparedFrame& frame, const PipelineConfig& config,
                                   const Results& results) {
  const auto array_of = [&](const ConstTensorView& view, Part part) {
    ArrayPool& pool = pool_of(part);
    return pool.holds(view) ? pool.hand_over(view) : results.copy(view);
  };
  const PointsView& points = frame.points;
  const bool passed_through =
      frame.stage_times.empty() || frame.stage_times.front().name != "preprocess";
  nb::dict fields;
  ConstTensorView rows(static_cast<const float*>(points.data), {points.count, points.field_count});
  rows.device = points.device;
  fields["points"] = passed_through ? nb::none() : array_of(rows, Part::kPoints);
  if (config.voxels) {
    const bool is_packed = frame.kept_points.shape.rank() != 0;
    fields[is_packed ? "kept_points" : "voxels"] =
        array_of(is_packed ? frame.kept_points : frame.voxels, Part::kVoxels);
    fields["coords"] = results.copy(frame.coords);
    fields["counts"] = results.copy(frame.counts);
    fields["point_voxels"] = results.copy(frame.point_voxels);
  }
  if (config.pillar_features) {
    fields["pillar_features"] = array_of(frame.pillar_features, Part::kPillarFeatures);
  }
  fields["past_sweeps"] = frame.past_sweeps;
  if (frame.twist) fields["twist"] = arrays_of(*frame.twist);
  add_report(fields, frame.dropped, frame.stage_times);
  return fields;
}

float* PreparedFrames::provide(Part part, std::int64_t count) {
  return static_cast<float*>(pool_of(part).provide(count * sizeof(float)));
}

}  // namespace sightline::python
