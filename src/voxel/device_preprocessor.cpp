#include "voxel/device_preprocessor.hpp"

#include <utility>

#include "voxel/point_screener.hpp"

namespace sightline {

Status DevicePreprocessor::allocate(std::int64_t points) {
  if (!kernel_) {
    Result<std::unique_ptr<ScanKernel>> made = backend_of(context()).voxels()->make_scan_kernel();
    SIGHTLINE_TRY(made.status());
    kernel_ = *std::move(made);
  }
  if (!passes_through()) SIGHTLINE_TRY(kernel_->reserve(points, slots()));
  SIGHTLINE_TRY(uploader_.reserve(points));
  return rows_.reserve(points * (options().past_sweeps + 1) * kRecordFields * sizeof(float));
}

Result<DeviceCloud> DevicePreprocessor::enqueue(const Frame& frame, const PointScreen* screen,
                                                bool takes_samples) {
  SIGHTLINE_TRY(start(frame, frame.points.count));
  scan_points_ = frame.points.count;
  const PointsView read = screened_fields(frame.points);
  ScanJob job{read, screened_type(read), screen, takes_samples};
  SIGHTLINE_TRY(uploader_.enqueue(job.points));
  if (passes_through()) {
    SIGHTLINE_TRY(grow(rows_, read.count * kScreenedFields * size_of(job.type)));
    SIGHTLINE_TRY(kernel_->copy(job, rows_.data()));
    output_ = dense_rows(rows_.data(), job.type, read);
  } else {
    auto* const records = static_cast<float*>(rows_.data());
    SIGHTLINE_TRY(kernel_->merge(job, rule(), plan(), records));
    output_ = PointsView::from_floats(records, plan().most_points(read.count), kRecordFields);
  }
  output_.device = context().device();
  return DeviceCloud{output_, kernel_->point_count()};
}

Status DevicePreprocessor::collect(PreprocessedCloud& cloud) {
  SIGHTLINE_TRY(backend_of(context()).voxels()->finish());
  const ScanTally tally = kernel_->tally();
  cloud = {output_};
  cloud.points.count = tally.points;
  if (!passes_through()) {
    finish(scan_points_, {tally.finite, tally.written, tally.remembered}, cloud);
  }
  return {};
}

}  // namespace sightline
