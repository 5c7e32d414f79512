// The frame in which a Pipeline's boxes come out. Any thread may call the functions here.
#pragma once

#include <string_view>

#include "sightline/boxes.hpp"
#include "sightline/export.hpp"
#include "sightline/status.hpp"

namespace sightline {

struct PipelineConfig;

enum class OutputFrame {
  kModel,   ///< That of the head and the steps.
  kSensor,  ///< That before `preprocess.model_from_sensor`, which a frame's pose is of.
  kWorld,   ///< That of the poses. A frame without one fails.
};

/// "model", "sensor" or "world".
SIGHTLINE_API std::string_view to_string(OutputFrame frame);
SIGHTLINE_API Result<OutputFrame> parse_output_frame(std::string_view name);

struct OutputOptions {
  OutputFrame frame = OutputFrame::kModel;
};

/// Takes a table from the model's frame into `config.output.frame`, as a Pipeline does with its
/// detections. Boxes and their velocities move as in apply_pose(), and the stamp and pose stay. In
/// map coordinates the table gets an origin. A failure changes nothing.
SIGHTLINE_API Status move_to_output(const PipelineConfig& config, Candidates& table);

}  // namespace sightline
