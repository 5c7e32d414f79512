// The keys and rules of a config's `network` section.
#pragma once

#include "pipeline/yaml_reader.hpp"
#include "sightline/config.hpp"

namespace sightline {

void read_network(yaml::Section& section, NetworkConfig& network);

/// For a config whose voxels and pillar features have been checked.
Status check_network(const PipelineConfig& config);

}  // namespace sightline
