// The calls of a build without ONNX Runtime.
#include "sightline/onnx.hpp"

#include "core/errors.hpp"

namespace sightline {

std::string_view onnx_runtime_version() { return {}; }

Result<std::shared_ptr<Network>> make_onnx_network(const PipelineConfig& /*config*/,
                                                   const OnnxOptions& /*options*/) {
  return catch_out_of_memory([] {
    return Status(StatusCode::kUnsupported,
                  "network: running it needs ONNX Runtime, which this build lacks. In a checkout, "
                  "run 'make onnxruntime' and then 'make' (see docs/networks.md). With the Python "
                  "package, install 'sightline3d[onnx]' and use 'sightline replay'");
  });
}

}  // namespace sightline
