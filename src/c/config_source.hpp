// A config from a file, a shipped name or text.
#pragma once

#include <string>

#include "sightline/config.hpp"
#include "sightline/sightline.h"

namespace sightline::c {

struct LoadedConfig {
  PipelineConfig config;
  /// With the overrides applied.
  std::string yaml;
};

LoadedConfig read_config(const sightline_pipeline_options& options);

}  // namespace sightline::c
