// A run on the results or candidates of another, whose boxes lie in that run's model's frame.
#pragma once

#include <vector>

#include "batch/plan.hpp"

namespace sightline::io::batch {

/// For each job, the model_from_sensor of the run that wrote its table, or else the identity. It
/// fails for results that left that model's frame, unless they are in the config's.
Result<std::vector<Pose>> earlier_frames(const std::vector<Job>& jobs,
                                         const PipelineConfig& config);

/// If all inputs are such tables and the config has no preprocess.model_from_sensor, it gets
/// theirs, so that the new results know their frame too. Fails if the two frames differ otherwise.
Status keep_earlier_frame(Plan& plan, Reporter& reporter);

}  // namespace sightline::io::batch
