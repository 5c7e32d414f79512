// Where an inference engine plugs into a Pipeline.
//
// Points, voxels and the boxes that the outputs encode are in the model's frame, with the units and
// axes of boxes.hpp. Pipelines that share one Network may call it from several threads at once.
#pragma once

#include <optional>
#include <vector>

#include "sightline/context.hpp"
#include "sightline/detections.hpp"
#include "sightline/export.hpp"
#include "sightline/frame_memory.hpp"
#include "sightline/head_tensors.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

struct PipelineConfig;

/// A frame as a detector reads it. The views belong to the Pipeline, and are valid until it next
/// takes a cloud, reserves or is destroyed. Those of stages that the config lacks are not set.
struct PreparedFrame {
  /// As in PreprocessedCloud: with nothing to preprocess, this is the caller's own view.
  /// Otherwise it lies where the tensors do. For a head that reads points, it is on the host.
  PointsView points;
  int past_sweeps = 0;
  /// The motion that the points were corrected for, if they were.
  std::optional<Twist> twist;

  /// The tensors lie on a CUDA context's device, and otherwise on the host.
  ///
  /// As Voxels::values(), of x, y, z and any intensity. The fifth value is there only with past
  /// sweeps, a time-lag feature, or a `preprocess.time_lag` other than TimeLag::kAuto.
  ConstTensorView voxels;
  /// Set in place of `voxels` if pillar features went into a FrameMemory. float32 [sum of `counts`,
  /// values]: the points of one voxel after another, with no padding.
  ConstTensorView kept_points;
  /// As in VoxelAssignment.
  ConstTensorView coords;
  ConstTensorView counts;
  ConstTensorView point_voxels;
  /// float32 [pillars, max_points, features].
  ConstTensorView pillar_features;

  /// Of these stages alone.
  DropCounts dropped;
  std::vector<StageTime> stage_times;

  /// Set only in the input of a Network that takes_counts_on_device(). Each is int32 [1]: how many
  /// of the points, and how many rows of the voxels' tensors, are in use.
  ConstTensorView point_count;
  ConstTensorView voxel_count;
};

/// The values of each point in PreparedFrame::voxels, 4 or 5, unless a cloud has fewer.
SIGHTLINE_API int voxel_value_count(const PipelineConfig& config);

/// A detector's learned part, from voxels or pillar features to head tensors. Implement it over
/// TensorRT, ACL or any other engine. A Pipeline calls it from the thread that runs the frame.
class SIGHTLINE_API Network {
 public:
  virtual ~Network() = default;

  /// Whether run() takes its tensors and points on the host. Otherwise the tensors are on the
  /// context's device, in the order of its stream, and the points stay where PreparedFrame says.
  virtual bool takes_host_input() const { return false; }

  /// Whether run() can do without the numbers of points and voxels on the host. A CUDA context then
  /// does not wait before it. The tensors have as many rows as the Pipeline has room for, of which
  /// those beyond PreparedFrame::voxel_count hold anything, and `dropped` is still zero. A cloud
  /// that fails a check may reach run(), and its frame fails afterwards.
  virtual bool takes_counts_on_device() const { return false; }

  /// Where the large arrays of the next frame's input go. With null, they are the Pipeline's.
  virtual FrameMemory* input_memory() { return nullptr; }

  /// Sets `outputs`, which still holds what the last call left in it. Its tensors lie on the host
  /// or the context's device, and stay valid until the next call. Device work need only be
  /// enqueued on `context.stream()`. A failure fails the frame, and an exception passes through.
  virtual Status run(const PreparedFrame& input, const Context& context, HeadTensors& outputs) = 0;
};

}  // namespace sightline
