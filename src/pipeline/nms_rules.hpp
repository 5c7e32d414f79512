// The rules of a config's NMS steps and relabelling.
#pragma once

#include "sightline/config.hpp"

namespace sightline {

Status check_nms(const PipelineConfig& config);
NmsOptions nms_options(const NmsStep& step, const RuntimeConfig& runtime);

}  // namespace sightline
