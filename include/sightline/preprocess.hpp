// A scan as a model saw it in training: in the model's frame, without the vehicle's own points,
// and merged with past sweeps. Lengths are metres. docs/voxels.md has examples.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>

#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/frame_memory.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {

inline constexpr int kMaxPastSweeps = 64;

enum class CoordinateFrame {
  kSensor,  ///< That of the scan as it is given.
  kModel,   ///< That of the scan after PreprocessOptions::model_from_sensor.
};

/// Where the sensor sees its own vehicle. Each scan is cut where the vehicle was at its time.
struct EgoBox {
  /// Least x, y and z, then greatest x, y and z, which may be infinite. Points strictly inside
  /// are removed.
  std::array<float, 6> range{};
  CoordinateFrame frame = CoordinateFrame::kSensor;
  /// Leaves a scan whole until it becomes a past sweep, as nuScenes models expect.
  bool past_sweeps_only = false;
};

/// What the fifth value of a point holds.
enum class TimeLag {
  kAuto,    ///< As kStamps, unless there is nothing else to do: then the scan passes through.
  kStamps,  ///< The sweep's age. The scan's own fifth value, such as a ring number, is discarded.
  kInput,   ///< The scan's own, for a cloud that is merged already. Not with past sweeps.
};

/// What takes the place of sweeps that a sequence does not have yet. A scan that stands in for a
/// sweep has a time lag of 0, and loses the ego box as a sweep does.
enum class SweepFill {
  kNone,
  kRepeatOldest,  ///< The oldest sweep, or with none the scan itself, as OpenPCDet trains.
  kRepeatScan,    ///< The scan itself, but only if there is no sweep, as mmdetection3d trains.
};

struct PreprocessOptions {
  /// Takes points into the frame that the model was trained in. If it moves them by kilometres, as
  /// from map coordinates, float64 points keep their precision.
  Pose model_from_sensor;
  /// Multiplies each intensity: finite, and above 0.
  float intensity_scale = 1;
  std::optional<EgoBox> ego_box;
  /// How many earlier scans join the current one: 0 to kMaxPastSweeps.
  int past_sweeps = 0;
  /// Sweeps older than this many seconds are left out; an equal age stays. Above 0.
  double max_sweep_age = std::numeric_limits<double>::infinity();
  TimeLag time_lag = TimeLag::kAuto;
  SweepFill fill_sweeps = SweepFill::kNone;
  /// The least and greatest intensity that the model was trained on, after `intensity_scale`. A
  /// Pipeline fails a cloud that plainly has another scale: see docs/voxels.md.
  std::optional<std::array<float, 2>> intensity_range;
  /// The z of the ground in the clouds that the model was trained on. A Pipeline fails a cloud
  /// whose ground is plainly elsewhere.
  std::optional<float> ground_z;
};

/// Names the first option that breaks a rule. Here and in a Frame, a pose is finite and its
/// quaternion has a length within 0.01 of 1; it is normalised before use.
SIGHTLINE_API Status validate(const PreprocessOptions& options);

struct PreprocessedCloud {
  /// Dense float32 x, y, z, intensity (0 if the scan has none) and time lag in seconds, where
  /// the scan lies. The current scan comes first, with a lag of 0, then the sweeps from newest to
  /// oldest, each in its own order. It is valid until the stage next runs, reserves or is
  /// destroyed.
  ///
  /// If the stage passes scans through, this is the caller's view with all its fields.
  PointsView points;
  /// How many earlier scans it holds, without the repeats of `fill_sweeps`.
  int past_sweeps = 0;
  /// Points of the current scan dropped for a NaN or infinite coordinate.
  std::int64_t non_finite_points = 0;
  /// Points of the current scan dropped for lying in the ego box.
  std::int64_t ego_points = 0;
};

/// One thread at a time may use an object; separate objects are independent.
///
/// With past sweeps, an object follows one sensor through one sequence, and a result depends on
/// the frames before it. Poses compose and apply in float64, so map coordinates in the millions
/// lose nothing. Without past sweeps, stamps and poses are not read.
///
/// - A frame with no stamp or no pose goes on alone, and leaves the history as it is.
/// - A stamp equal to the last one replaces that scan: a repeated frame repeats its result.
/// - A stamp before the last one starts a new sequence, as when a recording loops.
/// - A frame that fails leaves the history as it is.
///
/// The first and the third each warn once in an object's life, through the context's logger.
class Preprocessor {
 public:
  SIGHTLINE_API static Result<Preprocessor> create(const PreprocessOptions& options,
                                                   const Context& context = {});

  SIGHTLINE_API Preprocessor(Preprocessor&& other) noexcept;
  SIGHTLINE_API Preprocessor& operator=(Preprocessor&& other) noexcept;
  SIGHTLINE_API ~Preprocessor();

  /// After this, scans of up to `points` points each allocate nothing. The history is kept.
  SIGHTLINE_API Status reserve(std::int64_t points, Growth growth = Growth::kGrow);

  /// The frame's points lie on the host or a CUDA context's device, and are not this object's own
  /// output. A failure leaves `cloud` empty. With `memory`, the new points lie there.
  ///
  /// A CUDA context does the work and keeps the sweeps on its device, and does not use `memory`. It
  /// waits once, and once more to bring a host scan's result back.
  SIGHTLINE_API Status run(const Frame& frame, PreprocessedCloud& cloud,
                           FrameMemory* memory = nullptr);

  /// Puts the history back to what it was before the last run, as when a later stage has failed.
  SIGHTLINE_API void undo_last_run();

  /// Forgets all sweeps, for a new sequence.
  SIGHTLINE_API void reset();

  /// Whether the options leave nothing to do. Then no scan is copied, and no capacity applies.
  SIGHTLINE_API bool passes_through() const;

  SIGHTLINE_API const PreprocessOptions& options() const;

 private:
  class Impl;
  explicit Preprocessor(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace sightline
