// What the sections of a config mean to the stages.
#pragma once

#include "sightline/config.hpp"

namespace sightline {

NmsOptions nms_options(const NmsStep& step, const RuntimeConfig& runtime);
ContextOptions context_options(const RuntimeConfig& runtime);
Status validate(const CapacityConfig& capacity, const PreprocessOptions& preprocess);

}  // namespace sightline
