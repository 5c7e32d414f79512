#include "pipeline/yaml_network.hpp"

#include "core/errors.hpp"
#include "pipeline/learned_head.hpp"

namespace sightline {
namespace {

constexpr std::string_view kFileRule = "expected the name of a model file";

Result<std::filesystem::path> parse_file_name(std::string_view name) {
  if (name.empty()) return invalid_argument("{}", kFileRule);
  return std::filesystem::path(name);
}

}  // namespace

void read_network(yaml::Section& section, NetworkConfig& network) {
  section.required("encoder", network.encoder, parse_file_name);
  section.required("backbone", network.backbone, parse_file_name);
}

Status check_network(const PipelineConfig& config) {
  if (!config.network) return {};
  if (!is_learned(config.head.type)) {
    return invalid_argument("network is set, expected it only with an anchor or center head");
  }
  if (!config.voxels || !config.pillar_features) {
    return invalid_argument("network is set, expected it only with voxels and pillar_features");
  }
  const Result<std::array<int, 3>> cells = grid_size(*config.voxels);
  SIGHTLINE_TRY(cells.status());
  if ((*cells)[2] != 1) {
    return invalid_argument(
        "voxels.voxel_size is such that the grid is {} cells tall, expected 1: the network reads "
        "pillars",
        (*cells)[2]);
  }
  if (config.network->encoder.empty()) {
    return invalid_argument("network.encoder is empty, {}", kFileRule);
  }
  if (config.network->backbone.empty()) {
    return invalid_argument("network.backbone is empty, {}", kFileRule);
  }
  return {};
}

}  // namespace sightline
