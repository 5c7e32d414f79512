// The C functions of the Pipeline.
#include <climits>
#include <memory>
#include <utility>

#include "c/arguments.hpp"
#include "c/config_source.hpp"
#include "c/pipeline_handle.hpp"
#include "sightline/resolved_config.hpp"

namespace sightline::c {
namespace {

sightline_pipeline* make_pipeline(const sightline_pipeline_options& options) {
  LoadedConfig loaded = read_config(options);
  ContextOptions where;
  where.backend = loaded.config.runtime.backend;
  where.threads = loaded.config.runtime.threads;
  where.device_index =
      static_cast<int>(size_within(options.device_index, "options.device_index", INT_MAX));
  where.stream = options.stream;
  auto handle = std::make_unique<sightline_pipeline>(
      value_of(Pipeline::create(loaded.config, value_of(Context::create(where)))),
      std::move(loaded.yaml));
  handle->rig.scans.reserve(loaded.config.sensors.size() + 1);
  handle->detections = value_of(handle->pipeline.make_detections());
  handle->results.reserve_columns(handle->detections.extras.size());
  return handle.release();
}

const RigFrame& read_rig(sightline_pipeline& self, const sightline_cloud* clouds, std::size_t count,
                         const sightline_frame* frame) {
  read_clouds(clouds, count, frame, self.pipeline.context().device(), self.rig);
  const std::vector<SensorConfig>& sensors = self.pipeline.config().sensors;
  if (count == 1 && sensors.size() == 1 && self.rig.scans[0].sensor.empty()) {
    self.rig.scans[0].sensor = sensors[0].name;
  }
  return self.rig;
}

void change(sightline_pipeline& self, const std::vector<std::string>& overrides) {
  ChangedConfig changed = value_of(change_config(self.yaml, overrides));
  check(self.pipeline.set(changed.settings));
  self.yaml = std::move(changed.yaml);
  // New steps may add boxes and columns. The change stands without the room, which a frame can
  // make.
  Result<Detections> roomy = self.pipeline.make_detections();
  if (roomy.ok()) self.detections = *std::move(roomy);
}

}  // namespace
}  // namespace sightline::c

namespace c_api = sightline::c;

const char* sightline_version() { return sightline::version().data(); }  // It is a literal.

sightline_status sightline_pipeline_create(const sightline_pipeline_options* options,
                                           sightline_pipeline** pipeline, sightline_error* error) {
  return c_api::guarded(pipeline, "pipeline", error, [&] {
    return c_api::make_pipeline(c_api::read_struct(options, "options"));
  });
}

void sightline_pipeline_destroy(sightline_pipeline* pipeline) { delete pipeline; }

sightline_status sightline_pipeline_run_clouds(sightline_pipeline* pipeline,
                                               const sightline_cloud* clouds, size_t cloud_count,
                                               const sightline_frame* frame,
                                               const sightline_detections** detections,
                                               sightline_error* error) {
  return c_api::guarded(detections, "detections", error, [&] {
    sightline_pipeline& self = *c_api::required(pipeline, "pipeline");
    const sightline::RigFrame& rig = c_api::read_rig(self, clouds, cloud_count, frame);
    c_api::check(self.pipeline.run_clouds(rig, self.detections));
    return self.results.show(self.detections);
  });
}

sightline_status sightline_pipeline_prepare(sightline_pipeline* pipeline,
                                            const sightline_cloud* clouds, size_t cloud_count,
                                            const sightline_frame* frame,
                                            const sightline_prepared** prepared,
                                            sightline_error* error) {
  return c_api::guarded(prepared, "prepared", error, [&] {
    sightline_pipeline& self = *c_api::required(pipeline, "pipeline");
    c_api::check(self.pipeline.prepare_clouds(c_api::read_rig(self, clouds, cloud_count, frame)));
    return self.results.show(self.pipeline.prepared());
  });
}

sightline_status sightline_pipeline_run_tensors(sightline_pipeline* pipeline,
                                                const sightline_tensor* tensors,
                                                size_t tensor_count, const sightline_frame* frame,
                                                const sightline_detections** detections,
                                                sightline_error* error) {
  return c_api::guarded(detections, "detections", error, [&] {
    sightline_pipeline& self = *c_api::required(pipeline, "pipeline");
    c_api::read_tensors(tensors, tensor_count, self.pipeline.context().device(), self.tensors);
    c_api::check(self.pipeline.run(self.tensors, c_api::read_frame(frame), self.detections));
    return self.results.show(self.detections);
  });
}

sightline_status sightline_pipeline_run_boxes(sightline_pipeline* pipeline,
                                              const sightline_boxes* boxes,
                                              const sightline_frame* frame,
                                              const sightline_detections** detections,
                                              sightline_error* error) {
  return c_api::guarded(detections, "detections", error, [&] {
    sightline_pipeline& self = *c_api::required(pipeline, "pipeline");
    sightline::CandidatesView candidates = c_api::read_boxes(boxes, "boxes");
    const sightline::FrameContext context = c_api::read_frame(frame);
    candidates.frame.stamp_ns = context.stamp_ns;
    candidates.frame.world_from_sensor = context.world_from_sensor;
    c_api::read_columns(boxes, self.pipeline.config().capacity.candidates, self.extras);
    candidates.extras = &self.extras;
    self.results.reserve_columns(self.extras.size());
    c_api::check(self.pipeline.run(candidates, self.detections));
    return self.results.show(self.detections);
  });
}

sightline_status sightline_pipeline_set(sightline_pipeline* pipeline, const char* const* overrides,
                                        size_t override_count, sightline_error* error) {
  return c_api::guarded(error, [&] {
    sightline_pipeline& self = *c_api::required(pipeline, "pipeline");
    c_api::change(self, c_api::read_overrides(overrides, override_count));
  });
}

sightline_status sightline_pipeline_reset(sightline_pipeline* pipeline, sightline_error* error) {
  return c_api::guarded(error, [&] { c_api::required(pipeline, "pipeline")->pipeline.reset(); });
}
