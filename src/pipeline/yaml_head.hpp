#pragma once

#include "pipeline/yaml_reader.hpp"
#include "sightline/config.hpp"

namespace sightline {

/// Reads the `head` section. The config's classes and voxels are read already.
void read_head(yaml::Section& section, PipelineConfig& config);

}  // namespace sightline
