#include "voxel/point_screener.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "backends/context_access.hpp"
#include "core/point_access.hpp"
#include "kernels/cpu/point_kernels.hpp"
#include "voxel/staging.hpp"

namespace sightline {
namespace {

/// Retroreflectors may exceed a range, but a cloud has few of them.
constexpr std::int64_t kPointsPerFarOff = 10;
/// Fewer points may all be dark by chance.
constexpr std::int64_t kLeastFaintPoints = 1000;
/// Bright is above this share of the range: for 0 to 255, a little above 1.
constexpr float kBrightShare = 1.0F / 200;

constexpr std::int64_t kScreenBlock = 256;
/// Enough points to be worth a thread's while.
constexpr std::int64_t kScreenPart = 16384;

/// Copies the points into dense rows, with NaN for the x of those that are dropped. Returns how
/// many of those had no return.
template <class Real>
std::int32_t write_rows(const PointScreen& screen, const PointsView& points, void* memory) {
  const int fields = points.field_count;
  auto* const rows = static_cast<Real*>(memory);
  bool is_dense = points.step == fields * std::int64_t{sizeof(Real)};
  for (int field = 0; field < fields; ++field) {
    is_dense = is_dense && points.fields[field].type == data_type_of<Real>() &&
               points.fields[field].offset == field * std::int64_t{sizeof(Real)};
  }
  std::int32_t no_returns = 0;
  for (std::int64_t first = 0; first < points.count; first += kScreenBlock) {
    const std::int64_t end = std::min(first + kScreenBlock, points.count);
    if (is_dense) {
      std::memcpy(rows + first * fields,
                  static_cast<const char*>(points.data) + first * points.step,
                  (end - first) * points.step);
    }
    for (int field = 0; field < fields && !is_dense; ++field) {
      const char* const source =
          static_cast<const char*>(points.data) + points.fields[field].offset;
      visit_type(points.fields[field].type, [&, step = points.step](auto element) {
        for (std::int64_t i = first; i < end; ++i) {
          rows[i * fields + field] = load_point_value<decltype(element), Real>(source + i * step);
        }
      });
    }
    for (std::int64_t i = first; i < end; ++i) no_returns += screen_row(screen, rows + i * fields);
  }
  return no_returns;
}

}  // namespace

PointsView screened_fields(PointsView points) {
  points.field_count = std::clamp(points.field_count, 0, kScreenedFields);
  return points;
}

DataType screened_type(const PointsView& points) {
  const auto fits_float32 = [](const PointField& field) {
    return field.type == DataType::kFloat32 || size_of(field.type) < sizeof(float);
  };
  const bool is_narrow = points.count == 0 || std::all_of(points.fields.begin(),
                                                          points.fields.begin() + 3, fits_float32);
  return is_narrow ? DataType::kFloat32 : DataType::kFloat64;
}

PointsView dense_rows(const void* rows, DataType type, const PointsView& like) {
  const auto bytes = static_cast<std::int64_t>(size_of(type));
  PointsView view{rows, like.count, like.field_count * bytes, {}, like.field_count, {}};
  for (int field = 0; field < like.field_count; ++field) view.fields[field] = {field * bytes, type};
  return view;
}

PointScreener::PointScreener(const PreprocessOptions& options, bool reads_intensity,
                             bool reads_time_lag, Context context)
    : screen_{reads_intensity, reads_time_lag},
      intensity_scale_(options.intensity_scale),
      stated_scale_(options.intensity_scale),
      intensity_range_(options.intensity_range),
      context_(std::move(context)) {
  if (!intensity_range_) return;
  const auto [least, greatest] = *intensity_range_;
  const float span = greatest - least;
  screen_.far_below = (least - span) / intensity_scale_;
  screen_.far_above = (greatest + span) / intensity_scale_;
  screen_.bright_above = (least + span * kBrightShare) / intensity_scale_;
}

PointScreener PointScreener::of_sensor(const SensorConfig& sensor) const {
  PreprocessOptions options;
  options.intensity_scale = intensity_scale_ * sensor.intensity_scale;
  options.intensity_range = intensity_range_;
  PointScreener screener(options, screen_.reads_intensity, screen_.reads_time_lag, context_);
  if (sensor.name.empty()) return screener;
  screener.stated_scale_ = sensor.intensity_scale;
  screener.scale_key_ = fmt::format("sensors.{}.intensity_scale", sensor.name);
  return screener;
}

void PointScreener::reserve_rows(std::int64_t points, DataType type) {
  grow(rows_, (points * kScreenedFields * static_cast<std::int64_t>(size_of(type)) + 7) / 8);
}

PointScreen PointScreener::screen_for(const PointsView& points) const {
  PointScreen screen = screen_;
  screen.reads_intensity = screen.reads_intensity && points.field_count > kIntensityField;
  screen.reads_time_lag = screen.reads_time_lag && points.field_count > kTimeLagField;
  return screen;
}

void PointScreener::run(PointsView& points) {
  tally_ = {};
  if (points.count == 0) return;
  const PointsView read = screened_fields(points);
  const PointScreen screen = screen_for(read);
  const DataType type = screened_type(read);
  // Also for a clean cloud, so that a later one of its size allocates nothing.
  reserve_rows(points.count, type);
  if (!inspect(screen, read)) return;
  const auto write = type == DataType::kFloat64 ? write_rows<double> : write_rows<float>;
  tally_.no_returns = write(screen, read, rows_.data());
  points = dense_rows(rows_.data(), type, read);
}

/// Says whether any point is dropped.
bool PointScreener::inspect(const PointScreen& screen, const PointsView& points) {
  std::mutex sums;
  bool drops = false;
  const auto parts = static_cast<int>((points.count + kScreenPart - 1) / kScreenPart);
  threads_of(context_).run(parts, [&](int part) {
    const cpu::ScreenFindings found = cpu::inspect_points(
        screen, points, part * kScreenPart, std::min((part + 1) * kScreenPart, points.count));
    const std::lock_guard lock(sums);
    tally_.far_off += found.tally.far_off;
    tally_.bright += found.tally.bright;
    tally_.faint += found.tally.faint;
    drops = drops || found.drops;
  });
  return drops;
}

Status PointScreener::check_not_far_off(std::int64_t returns) const {
  const std::int64_t far_off = tally_.far_off;
  if (!intensity_range_ || returns <= 0 || far_off * kPointsPerFarOff <= returns) return {};
  const auto [least, greatest] = *intensity_range_;
  const double full_scale = greatest >= 255 || intensity_scale_ * 255 <= 2 * greatest ? 65535 : 255;
  return bad_setting(scale_key_, stated_scale_,
                     "one that brings the cloud's intensities into preprocess.intensity_range, {} "
                     "to {}: {} of {} points are far outside it. For 0 to {} it is {:.7g}",
                     least, greatest, far_off, returns, full_scale,
                     greatest / full_scale * (stated_scale_ / intensity_scale_));
}

Status PointScreener::check_not_faint(std::int64_t returns) const {
  if (!intensity_range_ || screen_.bright_above < 1 || tally_.bright != 0 ||
      tally_.faint < std::max(kLeastFaintPoints, returns / 2)) {
    return {};
  }
  const auto [least, greatest] = *intensity_range_;
  return bad_setting(scale_key_, stated_scale_,
                     "one that spreads the cloud's intensities over preprocess.intensity_range, {} "
                     "to {}. They span 0 to 1, for which it is {}",
                     least, greatest, greatest * (stated_scale_ / intensity_scale_));
}

}  // namespace sightline
