// The picture of a frame that has just run.
#pragma once

#include "cli/frame_writer.hpp"

namespace sightline::cli {

Status write_picture(const RunPlan& plan, const Job& job, const FrameResult& result);

}  // namespace sightline::cli
