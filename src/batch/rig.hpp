// The sensors of a run: their topics, their mounts, and their scans as one cloud.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sightline/io/frame_source.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::io::batch {

/// The sensors with the topics that the options give them. If there are none, the options may
/// make some.
Result<std::vector<SensorConfig>> sensors_with_topics(std::vector<SensorConfig> sensors,
                                                      const BagOptions& options);

/// Asks for a bag's frames as the config needs them. It writes no bag.
Result<SourceRequest> request_for(const std::filesystem::path& bag, const PipelineConfig& config,
                                  const BagOptions& options);

/// The frame's scans if it has any, or else its points as a scan of the config's only sensor.
RigFrame as_rig_frame(const Frame& frame, const std::vector<Scan>& scans,
                      const PipelineConfig& config);

/// ROS 1 allows a slash before a frame's name, which means the same frame.
std::string plain_frame_id(const SourceFrame& frame);

/// Merges and corrects scans as the config's Pipeline does, but only to show them: in the rig's
/// frame, with the ego vehicle, and without past sweeps.
class ScanPreview {
 public:
  explicit ScanPreview(const PipelineConfig& config) : config_(config) {}

  /// Valid until the next call, and while the frame's points are.
  Result<PointsView> points_of(const Frame& frame, const std::vector<Scan>& scans);

 private:
  const PipelineConfig& config_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace sightline::io::batch
