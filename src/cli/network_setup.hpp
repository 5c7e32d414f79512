// The network of a run, which is loaded only if a cloud needs it.
#pragma once

#include "cli/run_plan.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::cli {

/// The first job that needs a network; null if none does.
const Job* first_for_network(const RunPlan& plan);

/// The network gets as many threads as the pipeline has.
Status set_up_network(const RunPlan& plan, Pipeline& pipeline);

}  // namespace sightline::cli
