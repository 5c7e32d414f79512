#pragma once

#include "pipeline/yaml_reader.hpp"
#include "sightline/config.hpp"

namespace sightline {

/// Reads the keys that follow the head's, from the top level of a config.
void read_nms_steps(yaml::Section& section, PipelineConfig& config);

}  // namespace sightline
