#pragma once

#include <string>
#include <utility>
#include <vector>

#include "c/results.hpp"
#include "sightline/pipeline.hpp"
#include "sightline/sensors.hpp"
#include "sightline/sightline.h"

struct sightline_pipeline {  // NOLINT(readability-identifier-naming)
  sightline_pipeline(sightline::Pipeline made, std::string config_yaml)
      : pipeline(std::move(made)),
        yaml(std::move(config_yaml)),
        results(pipeline.config().classes) {}

  sightline::Pipeline pipeline;
  /// The present config, to which changes are applied.
  std::string yaml;

  /// A frame's inputs and outputs, which keep their memory for the next.
  sightline::RigFrame rig;
  sightline::HeadTensors tensors;
  std::vector<sightline::Extra> extras;
  sightline::Detections detections;
  sightline::c::Results results;
};
