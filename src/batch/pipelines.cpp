// The Pipelines of a run, and their networks, which are loaded only if a cloud needs one.
#include <algorithm>

#include "batch/plan.hpp"
#include "core/errors.hpp"

namespace sightline::io::batch {
namespace {

Result<Context> context_for(const RuntimeConfig& runtime, int pipeline, const BatchHooks& hooks) {
  if (hooks.make_context) return hooks.make_context(runtime, pipeline);
  ContextOptions options;
  options.backend = runtime.backend;
  options.threads = runtime.threads;
  return Context::create(options);
}

Status add_network(const Plan& plan, const BatchHooks& hooks, Pipeline& pipeline) {
  const Job* const cloud = plan.first_for_network();
  if (cloud == nullptr) return {};
  if (!plan.config.network) {
    return invalid_argument(
        "{} is a cloud, but {} has no network to run on it; add one (see docs/networks.md), or "
        "give the network's output as an .npz file",
        cloud->name(), plan.options.config.native());
  }
  if (!hooks.make_network) {
    return failure(StatusCode::kUnsupported, "{} needs a network, and make_network is not set",
                   cloud->name());
  }
  const Result<std::shared_ptr<Network>> network =
      hooks.make_network(plan.config, pipeline.context().threads());
  if (network.ok()) pipeline.set_network(*network);
  if (network.status().code() != StatusCode::kIoFailure || !plan.options.model_dir.empty()) {
    return network.status();
  }
  return failure(StatusCode::kIoFailure, "{}; name the folder of the model files with --model-dir",
                 network.status().message());
}

}  // namespace

Result<std::vector<Pipeline>> make_pipelines(const Plan& plan, std::size_t jobs,
                                             const BatchHooks& hooks) {
  const int threads = plan.config.runtime.threads;
  const int count = static_cast<int>(std::clamp<std::size_t>(jobs, 1, threads));
  // Pictures, trails and written bags take the boxes before they leave the model's frame.
  PipelineConfig config = plan.config;
  config.output.frame = OutputFrame::kModel;
  std::vector<Pipeline> pipelines;
  for (int index = 0; index < count; ++index) {
    RuntimeConfig runtime = plan.config.runtime;
    runtime.threads = (threads + index) / count;
    const Result<Context> context = context_for(runtime, index, hooks);
    SIGHTLINE_TRY(context.status());
    Result<Pipeline> pipeline = Pipeline::create(config, *context);
    SIGHTLINE_TRY(pipeline.status());
    SIGHTLINE_TRY(add_network(plan, hooks, *pipeline));
    pipelines.push_back(*std::move(pipeline));
  }
  return pipelines;
}

}  // namespace sightline::io::batch
