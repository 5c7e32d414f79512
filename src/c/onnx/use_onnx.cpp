// The one C function in sightline::onnx, which keeps the core library free of that.
#include "c/boundary.hpp"
#include "c/pipeline_handle.hpp"
#include "sightline/onnx.hpp"

sightline_status sightline_pipeline_use_onnx(sightline_pipeline* pipeline, const char* model_dir,
                                             const char* onnx_runtime, sightline_error* error) {
  return sightline::c::guarded(error, [&] {
    sightline::Pipeline& own = sightline::c::required(pipeline, "pipeline")->pipeline;
    sightline::PipelineConfig config = own.config();
    if (config.network && model_dir != nullptr) config.network->model_dir = model_dir;
    const sightline::OnnxOptions options{config.runtime.threads,
                                         onnx_runtime == nullptr ? "" : onnx_runtime};
    own.set_network(sightline::c::value_of(sightline::make_onnx_network(config, options)));
  });
}
