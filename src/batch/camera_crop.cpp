#include "batch/camera_crop.hpp"

#include "core/errors.hpp"
#include "pipeline/cloud_range.hpp"

namespace sightline::io::batch {

Status crop_to_camera(const Plan& plan, const std::filesystem::path& source, Frame& frame,
                      std::vector<char>& storage) {
  if (!plan.crops_to_camera()) return {};
  const PointsView points = frame.points;
  const PointTimes times = frame.times;
  const Result<KittiCamera> camera =
      load_kitti_camera(plan.options.calibration, source.filename().native());
  SIGHTLINE_TRY(camera.status());
  const KittiLabelOptions& image = plan.options.kitti;
  PointsView& seen = frame.points;
  seen.count = 0;
  storage.clear();
  for (std::int64_t index = 0; index < points.count; ++index) {
    // The pipeline counts what is no return under its own cause.
    const std::optional<Position> at = return_at(points, index);
    if (at && !camera->sees((*at)[0], (*at)[1], (*at)[2], image.image_width, image.image_height)) {
      continue;
    }
    const char* const record = static_cast<const char*>(points.data) + index * points.step;
    storage.insert(storage.end(), record, record + points.step);
    if (times.data != nullptr) {
      const char* const time = static_cast<const char*>(times.data) + index * times.step;
      storage.insert(storage.end(), time, time + size_of(times.type));
    }
    ++seen.count;
  }
  seen.data = storage.data();
  frame.times = {};
  if (times.data == nullptr || seen.count == 0) return {};
  seen.step += static_cast<std::int64_t>(size_of(times.type));
  frame.times = times;
  frame.times.data = storage.data() + points.step;
  frame.times.step = seen.step;
  return {};
}

}  // namespace sightline::io::batch
