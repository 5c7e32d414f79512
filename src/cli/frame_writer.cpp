#include "cli/frame_writer.hpp"

#include <functional>

#include "cli/frame_picture.hpp"
#include "io/file.hpp"
#include "pipeline/stopwatch.hpp"
#include "sightline/io/results.hpp"

namespace sightline::cli {
namespace {

Status write_kitti(const RunPlan& plan, const Job& job, const FrameResult& result, Notes& notes) {
  const Result<KittiCamera> camera = io::load_kitti_camera(plan.arguments.calibration.value_or(""),
                                                           job.source().filename().native());
  SIGHTLINE_TRY(camera.status());
  Detections detections = result.detections;
  SIGHTLINE_TRY(apply_pose(plan.sensor_from_model, detections.boxes));
  const Result<io::KittiLabelCounts> counts = io::write_kitti_labels(
      job.table, detections, result.class_names, *camera, plan.arguments.kitti);
  SIGHTLINE_TRY(counts.status());
  if (counts->behind_camera != 0) {
    notes.add(job.table, "boxes behind the camera are left out of KITTI labels");
  }
  if (counts->not_finite != 0) {
    notes.add(job.table, "boxes that are not finite are left out of KITTI labels");
  }
  return {};
}

Status write_table(const RunPlan& plan, const Job& job, const FrameResult& result, Notes& notes) {
  if (plan.arguments.format == ResultFormat::kKitti) return write_kitti(plan, job, result, notes);
  if (plan.arguments.format != ResultFormat::kJson) {
    return io::write_csv(job.table, result.detections, result.class_names);
  }
  io::FrameInfo info;
  info.name = job.table.stem();
  if (job.pose) info.stamp_ns = job.pose->stamp_ns;
  return io::write_json(job.table, result.detections, result.class_names, info);
}

Status write_candidates(const Job& job, const FrameResult& result) {
  io::BoxTable table;
  table.candidates = result.pipeline.candidates();
  table.class_names = result.class_names;
  table.extras = result.candidate_extras;
  return io::write_csv(job.candidates, table);
}

/// Writes `file`, unless it is empty, and then the rest. If that fails, the file is as it was.
Status write_before(const std::filesystem::path& file, const std::function<Status()>& write,
                    const std::function<Status()>& write_rest) {
  if (file.empty()) return write_rest();
  return io::undo_on_failure(file, [&] {
    const Status written = write();
    return written.ok() ? write_rest() : written;
  });
}

void note_earlier(const std::filesystem::path& file, const char* text, Notes& notes) {
  if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored))
    notes.add(file, text);
}

}  // namespace

Status write_frame(const RunPlan& plan, const Job& job, const FrameResult& result, Notes& notes,
                   std::vector<StageTime>& times) {
  Stopwatch stopwatch;
  const auto draw = [&] {
    Status status = write_picture(plan, job, result);
    times.push_back(stopwatch.lap("picture"));
    return status;
  };
  // The table comes last, so that its presence means that the frame is complete.
  SIGHTLINE_TRY(write_before(job.picture, draw, [&] {
    return write_before(
        job.candidates, [&] { return write_candidates(job, result); },
        [&] { return write_table(plan, job, result, notes); });
  }));
  times.push_back(stopwatch.lap("write"));

  const std::string name = job.table.stem();
  if (job.picture.empty()) {
    note_earlier(
        plan.arguments.out / (name + ".png"),
        "this picture, like any others there, is from an earlier run; --picture draws them anew",
        notes);
  }
  if (job.candidates.empty()) {
    note_earlier(plan.arguments.out / kCandidatesFolder / (name + ".csv"),
                 "these candidates, like any others there, are from an earlier run", notes);
  }
  return {};
}

}  // namespace sightline::cli
