#include "cli/network_setup.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "pipeline/learned_head.hpp"
#include "sightline/onnx.hpp"

namespace sightline::cli {

const Job* first_for_network(const RunPlan& plan) {
  const auto cloud = std::find_if(plan.jobs.begin(), plan.jobs.end(),
                                  [](const Job& job) { return job.holds(InputKind::kCloud); });
  return is_learned(plan.config.head.type) && cloud != plan.jobs.end() ? &*cloud : nullptr;
}

Status set_up_network(const RunPlan& plan, Pipeline& pipeline) {
  const PipelineConfig& config = plan.config;
  const RunArguments& arguments = plan.arguments;
  const Job* const cloud = first_for_network(plan);
  if (cloud == nullptr) return {};
  if (!config.network) {
    return invalid_argument(
        "{} is a cloud, but {} has no network to run on it; add one (see docs/networks.md), or "
        "give the network's output as an .npz file",
        cloud->name(), arguments.config.native());
  }
  const Result<std::shared_ptr<Network>> network =
      make_onnx_network(config, {pipeline.context().threads()});
  if (network.ok()) pipeline.set_network(*network);
  if (network.status().code() != StatusCode::kIoFailure || arguments.model_dir) {
    return network.status();
  }
  return failure(StatusCode::kIoFailure, "{}; name the folder of the model files with --model-dir",
                 network.status().message());
}

}  // namespace sightline::cli
