// The YAML keys of the BEV stage and the geometric head.
#pragma once

#include <string>
#include <vector>

#include "pipeline/yaml_reader.hpp"
#include "sightline/bev.hpp"
#include "sightline/geometric_head.hpp"

namespace sightline {

/// Reads the `bev:` section.
void read_bev(yaml::Section& section, BevOptions& options);

/// Reads the keys of `head:` other than `type` and `score_threshold`. `priors:` is a list, and each
/// prior names its class: `section.required("class", prior.label, classes)`.
void read_geometric_head(yaml::Section& section, const std::vector<std::string>& classes,
                         GeometricHeadOptions& options);

}  // namespace sightline
