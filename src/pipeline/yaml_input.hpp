// The YAML keys of the stages between a scan and a detector.
#pragma once

#include "pipeline/yaml_reader.hpp"
#include "sightline/config.hpp"

namespace sightline {

/// Reads `preprocess:`, `voxels:` and `pillar_features:` from the top level.
void read_input_stages(yaml::Section& section, PipelineConfig& config);

}  // namespace sightline
