// A frame's files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "batch/plan.hpp"
#include "batch/sequence_state.hpp"
#include "core/stopwatch.hpp"

namespace sightline::io::batch {

/// How long each stage of a frame took.
struct FrameTimes {
  std::vector<StageTime> stages;
  Stopwatch watch;

  /// Ends the stage that began with the last call.
  void lap(std::string_view name) { stages.push_back(watch.lap(name)); }
  /// Ends stages that another has timed.
  void add(const std::vector<StageTime>& others) {
    stages.insert(stages.end(), others.begin(), others.end());
    watch = {};
  }
};

/// What a frame's files say besides its boxes.
struct FrameLabel {
  /// Job::stem and Job::camera_source.
  std::string stem;
  std::filesystem::path source;
  /// For people.
  std::string title;
  std::vector<std::string> class_names;
  std::string frame_id;
  /// Set for a cloud.
  std::optional<std::int64_t> points;
  /// How many of them were cropped to the camera's view.
  std::int64_t unseen_points = 0;
};

/// Writes the Job::outputs of the frame that `pipeline` has just run. Its table holds `output`.
Status write_frame(const Plan& plan, const Job& job, const FrameLabel& label,
                   const Pipeline& pipeline, const Detections& detections, const Candidates& output,
                   const SequenceState& sequence, Reporter& reporter, FrameTimes& times);
/// Its picture alone.
Status write_picture(const Plan& plan, const FrameLabel& label, const Pipeline& pipeline,
                     const Detections& detections, const SequenceState& sequence);
/// The tables of a whole sequence.
Status write_sequence(const Plan& plan, const FrameLabel& label, const BoxTable& tracks,
                      const BoxTable& candidates, Reporter& reporter);
/// A frame's labels, or with a tracker those of a sequence. `camera` is Job::camera_source.
Status write_kitti(const std::filesystem::path& file, const Plan& plan,
                   const std::filesystem::path& camera, BoxTable table, Reporter& reporter);

}  // namespace sightline::io::batch
