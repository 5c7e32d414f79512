// The vehicle's motion during a scan. It comes from the poses around the scan and never from the
// frames that have run, so it is the same wherever a worker or a resumed run starts.
#pragma once

#include <vector>

#include "batch/job.hpp"
#include "sightline/io/cloud.hpp"

namespace sightline::io::batch {

/// Gives each cloud the motion to and from the rows next to its own, in its sequence.
void add_motions(const PoseTable& poses, std::vector<Job>& jobs);

/// Sets the frame's twist: that before its stamp if its points were taken then. Without motion it
/// takes the times away, which then have no use. `scans` is empty for a lone cloud.
void apply_motion(const Motion& motion, Frame& frame, std::vector<Scan>& scans);

}  // namespace sightline::io::batch
