// Inputs that hold a whole sequence: KITTI's tracking format, or a table with a column "frame".
#pragma once

#include <cstdint>
#include <optional>

#include "batch/plan.hpp"

namespace sightline::io::batch {

/// Sets their Job::listed_frames, with the frames between that have no boxes.
Status find_sequence_files(Plan& plan, Reporter& reporter);
/// Once the poses are there. A frame without boxes needs no row, and is then passed over.
Status keep_frames_with_rows(const Plan& plan, Job& job);

/// Those that have boxes, if there are several.
std::vector<ListedFrame> several_frames_of(const Candidates& table);

bool holds_kitti_tracks(const Job& job);
/// A job's table or its sources' joined, in the model's frame. With a tracker it may be in KITTI's
/// tracking format.
Result<BoxTable> read_job_table(const Plan& plan, const Job& job, Reporter& reporter);
/// Of one frame's boxes. Its row of --poses comes before what the table says.
Result<FrameContext> context_of_table(const Job& job, const Candidates& boxes,
                                      const std::optional<FramePose>& row);

}  // namespace sightline::io::batch
