// A whole detector in one object:
//
//     points -> preprocessing -> BEV stage -> head -> candidates -> score threshold -> NMS steps
//                             -> voxels -> pillar features -> the caller's network -> candidates
//
// A frame may enter as points or as candidates. Units and axes are those of boxes.hpp. Boxes found
// in a cloud are in the model's frame: the sensor's, moved by `preprocess.model_from_sensor`.
#pragma once

#include <memory>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/config.hpp"
#include "sightline/context.hpp"
#include "sightline/detections.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// A frame as a detector reads it. The views belong to the Pipeline, and are valid until it next
/// takes a cloud, reserves or is destroyed. Those of stages that the config lacks are not set.
struct PreparedFrame {
  /// As in PreprocessedCloud: with nothing to preprocess, this is the caller's own view.
  PointsView points;
  int past_sweeps = 0;

  /// As Voxels::values(), of x, y, z and any intensity. The fifth value is there only with past
  /// sweeps, a time-lag feature, or a `preprocess.time_lag` other than TimeLag::kAuto.
  ConstTensorView voxels;
  /// As in VoxelAssignment.
  ConstTensorView coords;
  ConstTensorView counts;
  ConstTensorView point_voxels;
  /// float32 [pillars, max_points, features].
  ConstTensorView pillar_features;

  /// Of these stages alone.
  DropCounts dropped;
  std::vector<StageTime> stage_times;
};

/// Holds a checked config and working memory. One thread at a time may use an object; separate
/// objects run on separate threads freely. A frame's result depends on earlier frames only through
/// `preprocess.past_sweeps`, by the rules in preprocess.hpp.
class Pipeline {
 public:
  /// Runs where `config.runtime` says, and reserves `config.capacity`.
  static Result<Pipeline> create(const PipelineConfig& config);
  /// Runs on `context` instead, which brings the back end, stream, threads and logger.
  static Result<Pipeline> create(const PipelineConfig& config, const Context& context);
  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;
  ~Pipeline();

  /// After this, a frame within `capacity` allocates nothing, given a Detections with room for
  /// its result. A larger frame makes the object grow, or fails if the capacity is fixed.
  Status reserve(const CapacityConfig& capacity);

  /// An empty Detections with room for the result of any frame within the present capacity.
  Result<Detections> make_detections() const;

  /// Detects boxes in a cloud in host memory, and returns once `detections` is complete. A failure
  /// leaves `detections` empty, the sweeps as they were and the object usable. It is an error if
  /// the head takes no cloud.
  Status run(const Frame& frame, Detections& detections);

  /// The same for ready-made boxes in host memory. They skip the head, whatever its type, and go
  /// through its score threshold and the NMS steps.
  ///
  /// Boxes without labels all have label 0. If the config has classes, a label that is not an
  /// index into them fails the frame.
  Status run(const CandidatesView& candidates, Detections& detections);

  /// Takes a cloud in host memory as far as the input of the caller's own network, which prepared()
  /// then holds. The network's boxes go to run(). A failure leaves the sweeps as they were.
  Status prepare(const Frame& frame);

  /// The last cloud that prepare() or run() took. Empty if a stage failed on it.
  const PreparedFrame& prepared() const;

  /// Forgets all past sweeps, for a new sequence.
  void reset();

  /// The candidates of the last run, as float32 with labels: what Detections::candidate_indices
  /// points into. Empty after a failure. For the caller's boxes and the geometric head these are
  /// all of them, before the score threshold. Other heads may leave out any that are not kept.
  const Candidates& candidates() const;

  /// The config that the object was made from.
  const PipelineConfig& config() const;
  const Context& context() const;

 private:
  class Impl;
  explicit Pipeline(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace sightline
