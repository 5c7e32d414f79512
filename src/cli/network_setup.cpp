#include "cli/network_setup.hpp"

#include <algorithm>

#include "cli/console.hpp"
#include "core/errors.hpp"
#include "pipeline/learned_head.hpp"
#include "sightline/onnx.hpp"

namespace sightline::cli {

Status set_up_network(const std::vector<Job>& jobs, const RunArguments& arguments,
                      Pipeline& pipeline) {
  const PipelineConfig& config = pipeline.config();
  if (arguments.model_dir && !config.network) {
    tell(fmt::format("note: {} has no network, so --model-dir is unused",
                     arguments.config.native()));
  }
  const auto cloud = std::find_if(jobs.begin(), jobs.end(), [](const Job& job) {
    const Result<InputKind> kind = job.kind();
    return kind.ok() && *kind == InputKind::kCloud;
  });
  if (!is_learned(config.head.type) || cloud == jobs.end()) return {};
  if (!config.network) {
    return invalid_argument(
        "{} is a cloud, but {} has no network to run on it; add one (see docs/networks.md), or "
        "give the network's output as an .npz file",
        cloud->name(), arguments.config.native());
  }
  const Result<std::shared_ptr<Network>> network =
      make_onnx_network(config, {config.runtime.threads});
  if (network.ok()) pipeline.set_network(*network);
  if (network.status().code() != StatusCode::kIoFailure || arguments.model_dir) {
    return network.status();
  }
  return failure(StatusCode::kIoFailure, "{}; name the folder of the model files with --model-dir",
                 network.status().message());
}

}  // namespace sightline::cli
