// Keeps from a model the points that would spoil its frame, and clouds of another intensity scale.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "core/scratch.hpp"
#include "kernels/common/point_screen.hpp"
#include "sightline/preprocess.hpp"
#include "sightline/sensors.hpp"

namespace sightline {

/// The fields of a checked cloud that are screened, the type that holds their values, and dense
/// rows of them on the host.
PointsView screened_fields(PointsView points);
DataType screened_type(const PointsView& points);
PointsView dense_rows(const void* rows, DataType type, const PointsView& like);

/// Dropped points keep their places and get NaN for x, so later stages count them as not finite,
/// and point indices stay those of the caller's cloud. Any call may throw std::bad_alloc.
class PointScreener {
 public:
  /// The flags say whether the model reads these values of a point.
  PointScreener(const PreprocessOptions& options, bool reads_intensity, bool reads_time_lag,
                Context context);

  /// One for the scans of this sensor, whose intensities are scaled twice.
  PointScreener of_sensor(const SensorConfig& sensor) const;

  void reserve(std::int64_t points) { reserve_rows(points, DataType::kFloat32); }

  /// May point the checked view of a host cloud at a copy, which lasts until the next call. A clean
  /// cloud is not copied.
  void run(PointsView& points);
  /// In place of run(), a device screens the cloud so, and tells what it found.
  PointScreen screen_for(const PointsView& points) const;
  void take_tally(const ScreenTally& tally) { tally_ = tally; }

  /// These are about the last cloud.
  std::int64_t no_returns() const { return tally_.no_returns; }
  /// Fails if many of the `returns` points lie far outside the model's intensity range.
  Status check_not_far_off(std::int64_t returns) const;
  /// Fails if they span 0 to 1, where the model expects a much wider range.
  Status check_not_faint(std::int64_t returns) const;

 private:
  bool inspect(const PointScreen& screen, const PointsView& points);
  void reserve_rows(std::int64_t points, DataType type);

  PointScreen screen_;
  /// Of all scales together; and the one that a failure asks to change, with its key.
  float intensity_scale_;
  float stated_scale_;
  std::string scale_key_ = "preprocess.intensity_scale";
  std::optional<std::array<float, 2>> intensity_range_;
  Context context_;
  ScreenTally tally_{};
  Scratch<double> rows_;
};

}  // namespace sightline
