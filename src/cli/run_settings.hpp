// What decides the results of a run, apart from its inputs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sightline/status.hpp"

namespace sightline::cli {

struct RunPlan;

/// Config values by their dotted path, options by their flag, and a digest for each file.
using RunSettings = std::map<std::string, std::string>;

/// Comments, layout, the spelling of numbers and the config's `runtime` leave no trace in them.
Result<RunSettings> settings_of(const RunPlan& plan);

/// Such as "nms.0.threshold was 0.1 and is 0.2".
std::vector<std::string> differences(const RunSettings& before, const RunSettings& now);

/// Tells files and runs apart; it is no defence against forgery.
std::string digest(std::string_view content);

}  // namespace sightline::cli
