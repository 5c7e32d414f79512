// Fails a cloud that cannot give a right result: one in other units or another frame, or with other
// values.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/common/cloud_sample.hpp"
#include "pipeline/cloud_range.hpp"
#include "pipeline/ground_check.hpp"
#include "sightline/detections.hpp"

namespace sightline {

inline constexpr std::string_view kHowToInsist = "or insist with input.check_layout=false";

/// Judges each scan alone, by a sample that stays small unless it looks wrong. A scan that tells
/// too little passes, since a sensor may be blocked or see nothing. Only a failure allocates.
class CloudChecks {
 public:
  CloudChecks(const PipelineConfig& config, bool has_intensity_feature);

  /// `dropped` is what preprocessing and any voxels lost of the scan.
  Status run(const ScanSamples& samples, const DropCounts& dropped) const;
  /// The part of run() that one sensor of several needs for itself.
  Status check_ground(const CloudSample& scan, const SampledMount& mount) const;

 private:
  Status check_place(const CloudSample& sample) const;

  /// Both are unset if no stage has a range.
  std::optional<CloudRange> range_;
  std::optional<GroundCheck> ground_;
  SampledMount mount_;
  bool has_voxels_;
  bool has_intensity_feature_;
  bool takes_time_lag_;
};

}  // namespace sightline
