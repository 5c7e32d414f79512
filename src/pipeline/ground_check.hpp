// Finds a scan whose ground is tilted or at the wrong height, and the mount that would mend it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bev/ground_plane.hpp"
#include "pipeline/cloud_range.hpp"

namespace sightline {

/// How a sampled scan gets into the model's frame.
struct SampledMount {
  /// Its name under `sensors`, or empty for the mount under `preprocess`.
  std::string_view sensor;
  Pose model_from_sensor;
  /// Whether the sample lies in the model's frame already.
  bool is_applied = true;
  bool judges_height = true;
};

class GroundCheck {
 public:
  GroundCheck(const PipelineConfig& config, const CloudRange& range);

  /// What is wrong and what to set, or nothing if the ground is right or cannot be told. Only a
  /// fault allocates.
  std::optional<std::string> find_fault(const CloudSample& scan, const SampledMount& mount) const;

 private:
  bool is_tilted(const GroundPlane& ground) const;
  bool admits(double z) const { return z >= lowest_ && z <= highest_; }
  std::string expected_height() const;

  enum class Source { kStated, kAnchors, kRange };

  CloudRange range_;
  /// The steepest ground that the config itself allows for, as rise over run.
  double own_slope_;
  /// The z that the ground should have, the bounds beyond which it is wrong, and what says so.
  double usual_ = 0;
  double lowest_ = 0;
  double highest_ = 0;
  Source source_ = Source::kRange;
};

}  // namespace sightline
