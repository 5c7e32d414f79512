// The stages between scans and a detector: merging and preprocessing, then any voxels and features.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/common/pillar_feature.hpp"
#include "pipeline/cloud_checks.hpp"
#include "sightline/config.hpp"
#include "sightline/pipeline.hpp"
#include "sightline/scan_part.hpp"
#include "voxel/device_preprocessor.hpp"
#include "voxel/device_voxel_stage.hpp"
#include "voxel/host_preprocessor.hpp"
#include "voxel/point_screener.hpp"
#include "voxel/scan_merger.hpp"
#include "voxel/staging.hpp"

namespace sightline {

/// On a device with voxel kernels all of them run there, unless the head reads the points, which it
/// does on the host. Its functions may throw std::bad_alloc.
class InputChain {
 public:
  static constexpr std::size_t kMostStages = 3;

  Status configure(const PipelineConfig& config, const HeadSpec& head, const Context& context);

  /// For scans of up to `points` points.
  Status reserve(std::int64_t points, Growth growth);
  /// The most points that such a scan has once it is merged with its sweeps.
  std::int64_t merged_points(std::int64_t points) const;

  /// Fills prepared(). `scans` and `memory` may be null. With `leaves_counts`, a device is not
  /// waited for: prepared() is as Network::takes_counts_on_device() says, and the checks are left
  /// to settle().
  Status run(const Frame& frame, const std::vector<Scan>* scans, FrameMemory* memory,
             bool leaves_counts = false);
  /// After the head: completes a frame whose counts were left on the device, and the counts of its
  /// points in `dropped`. It waits only if the stream has work left.
  Status settle(DropCounts& dropped);
  /// Takes back the last run, whether it failed or a later stage did, and empties prepared().
  void abandon_frame();
  void reset();

  const PreparedFrame& prepared() const { return prepared_; }
  /// As prepared().points, which may be the caller's, but with every dropped point gone or NaN.
  const PointsView& model_points() const { return model_points_; }
  /// On the host, the runs of those that the frame's scans gave.
  const std::vector<ScanPart>& parts() const { return parts_; }
  /// Turns a head's labels for model_points() into labels for the points that the frame brought.
  Status place_labels(FrameReport& report) const;
  /// Fails if the last cloud's intensities are too faint for the config's range.
  Status check_suits_network() const;

 private:
  /// Whether the last frame's points are still the caller's.
  bool passed_through() const { return sequence_->passes_through() && !merger_->merges(); }
  Status check_has_intensity() const;
  Status preprocess_on_host(const Frame& frame, FrameMemory* memory, PreprocessedCloud& cloud);
  Status check_ground(const ScanMerger::Sensor& sensor) const;
  void list_parts(std::int64_t scan_rows);
  Status run_on_host(const Frame& frame, FrameMemory* memory);
  Status run_on_device(const Frame& frame, bool leaves_counts);
  Status collect();
  Status judge(const ScanSamples& samples);
  Status judge_merged(const CloudSample& merged);
  void take(const PreprocessedCloud& cloud);
  void take(const VoxelAssignment& assignment);
  void take(const DeviceVoxelStage::Views& views);
  Status voxelize(PointsView points, FrameMemory* memory);
  Status gather(const PointsView& points, const VoxelAssignment& assignment, FrameMemory& memory);
  Status write_features(FrameMemory* memory);
  void clear_prepared();

  Context context_;
  std::unique_ptr<ScanMerger> merger_;
  /// Unset if no stage reads the points.
  std::optional<PointScreener> screener_;
  /// Unset then too, and if the config insists.
  std::optional<CloudChecks> checks_;
  /// One of the two preprocessors, each of which is followed by its own stages.
  ScanSequence* sequence_ = nullptr;
  bool reached_preprocessor_ = false;
  std::optional<HostPreprocessor> preprocessor_;
  std::optional<Voxelizer> voxelizer_;
  std::optional<PillarStage> pillars_;
  std::optional<DevicePreprocessor> device_preprocessor_;
  std::optional<DeviceVoxelStage> device_voxels_;
  /// Whether the last frame's counts are still on the device.
  bool is_pending_ = false;
  /// The most values of a point that go into a voxel.
  int voxel_values_ = 0;
  /// Whether a scan must have an intensity, if it is alone and if it is merged.
  bool needs_intensity_ = false;
  bool merged_needs_intensity_ = false;
  /// For a head that reads points.
  std::optional<CloudFetcher> fetcher_;
  /// Whether such a head gets the dropped points too, and counts them as not finite.
  bool head_counts_points_ = false;
  /// For a head that labels points: which of the frame's points preprocessing has kept.
  std::optional<Scratch<std::uint8_t>> kept_;
  /// The last scan, as the caller or the fetcher holds it, unless it was merged.
  PointsView scan_;
  /// What the merger wrote for a device, which knows nothing of the points that it dropped.
  PreprocessedCloud uploaded_;
  RigidTransform model_from_rig_;
  std::vector<ScanPart> parts_;
  PointsView model_points_;
  /// The points of the last scan that are finite and hit something.
  std::int64_t returns_ = 0;
  /// A frame fills the first, or with a FrameMemory the second.
  Voxels voxels_;
  Pillars packed_;
  PreparedFrame prepared_;
};

}  // namespace sightline
