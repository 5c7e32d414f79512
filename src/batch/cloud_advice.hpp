// Where a cloud is at odds with a config, and what reading it lost.
#pragma once

#include <vector>

#include "sightline/config.hpp"
#include "sightline/detections.hpp"
#include "sightline/io/cloud.hpp"
#include "sightline/io/messages.hpp"

namespace sightline::io::batch {

/// Judges a sample of the points on the host of which a Pipeline with this config made
/// `detections`. It gives what is worth knowing, since the Pipeline has failed what cannot be
/// right.
Result<std::vector<Note>> cloud_advice(const RigFrame& frame, const PipelineConfig& config,
                                       const Detections& detections);

/// The same for what reading a file left out. It fails if that is points.
Result<std::vector<Note>> reading_advice(const PointCloud& cloud, const InputConfig& input);

}  // namespace sightline::io::batch
