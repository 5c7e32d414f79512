// The keys and rules that the heads which work from a cloud's shape have in common.
#pragma once

#include <cstddef>

#include "sightline/config.hpp"
#include "yaml/reader.hpp"

namespace sightline::geometric {

void read_bev(yaml::Section& section, PipelineConfig& config);
void read_shape_keys(yaml::Section& section, const yaml::Classes& classes,
                     GeometricHeadOptions& options);

Status check_classes_and_bev(const PipelineConfig& config);
/// A failure's key is one within `head`.
Status check_shape_options(const GeometricHeadOptions& options, std::size_t least_priors);
Status check_prior_labels(const GeometricHeadOptions& options, std::size_t classes);

}  // namespace sightline::geometric
