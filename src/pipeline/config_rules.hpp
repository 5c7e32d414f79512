// What the sections of a config mean to the stages.
#pragma once

#include "sightline/config.hpp"

namespace sightline {

/// Turns a stage's "operation: name is ..." into "`lead`name is ...".
Status within(std::string_view lead, const Status& status);
Status check_range(std::string_view name, std::int64_t value, std::int64_t least,
                   std::int64_t most);
std::int64_t last_label(const PipelineConfig& config);

ContextOptions context_options(const RuntimeConfig& runtime);
Status validate(const CapacityConfig& capacity, const PreprocessOptions& preprocess);

}  // namespace sightline
