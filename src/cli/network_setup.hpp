// The network of a run, which is loaded only if a cloud needs it.
#pragma once

#include <vector>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::cli {

Status set_up_network(const std::vector<Job>& jobs, const RunArguments& arguments,
                      Pipeline& pipeline);

}  // namespace sightline::cli
