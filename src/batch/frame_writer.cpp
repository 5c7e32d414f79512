#include "batch/frame_writer.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/errors.hpp"
#include "io/boxes/sequence_table.hpp"
#include "sightline/device_copy.hpp"
#include "sightline/io/picture.hpp"
#include "sightline/io/results.hpp"

namespace sightline::io::batch {
namespace {

namespace fs = std::filesystem;

/// Numbers the labels as the palette does, if it has all their names.
void use_palette(const std::vector<std::string>& palette, Scene& scene) {
  std::vector<std::int32_t> places;
  for (const std::string& name : scene.class_names) {
    const auto found = std::find(palette.begin(), palette.end(), name);
    if (found == palette.end()) return;
    places.push_back(static_cast<std::int32_t>(found - palette.begin()));
  }
  if (places.empty()) return;
  for (Candidates* boxes : {&scene.boxes, &scene.suppressed}) {
    for (std::int32_t& label : boxes->labels) label = places[label];
  }
  for (Trail& trail : scene.trails) trail.label = places[trail.label];
  scene.class_names = palette;
}

/// Makes the file's folder. Writing tells the cause if that fails.
fs::path output_path(const Plan& plan, const std::string& name) {
  fs::path file = plan.options.out / name;
  std::error_code ignored;
  if (name.find('/') != std::string::npos) fs::create_directories(file.parent_path(), ignored);
  return file;
}

/// The table comes last, so that its presence means that the result is complete.
Status write_tables(const Plan& plan, ResultFormat format, const FrameLabel& label,
                    const std::vector<std::string>& classes, const Candidates& boxes,
                    const Candidates& candidates, Reporter& reporter) {
  if (plan.options.save_candidates) {
    SIGHTLINE_TRY(write_csv(output_path(plan, candidates_of(label.stem)), candidates, classes));
  }
  const fs::path file = output_path(plan, table_of(label.stem, format));
  if (format == ResultFormat::kKitti)
    return write_kitti(file, plan, label.source, {boxes, classes}, reporter);
  if (format != ResultFormat::kJson) return write_csv(file, boxes, classes);
  return write_json(file, boxes, classes, {file.stem(), {}, label.frame_id});
}

}  // namespace

Status write_picture(const Plan& plan, const FrameLabel& label, const Pipeline& pipeline,
                     const Detections& detections, const SequenceState& sequence) {
  Scene scene;
  Result<std::vector<Trail>> trails = sequence.trails();
  SIGHTLINE_TRY(trails.status());
  scene.trails = *std::move(trails);
  scene.title = label.title;
  scene.subtitle = fmt::format("{} kept of {}  ·  {}", counted(detections.size(), "box", "boxes"),
                               counted(detections.candidate_count, "candidate", "candidates"),
                               plan.options.config.filename().native());
  if (label.points) {
    scene.subtitle = counted(*label.points, "point", "points") + "  ·  " + scene.subtitle;
    scene.points = pipeline.prepared().points;  // In the frame of the boxes.
  }
  std::vector<std::byte> fetched;
  if (scene.points.device != Device{}) {  // Preprocessing has left dense records there.
    fetched.resize(scene.points.count * scene.points.step);
    SIGHTLINE_TRY(
        copy_to_host(fetched.data(), scene.points.data, fetched.size(), pipeline.context()));
    scene.points.data = fetched.data();
    scene.points.device = {};
  }
  scene.boxes = static_cast<const Candidates&>(detections);
  Result<Candidates> removed = pipeline.removed_candidates(detections);
  SIGHTLINE_TRY(removed.status());
  scene.suppressed = *std::move(removed);
  scene.class_names = label.class_names;
  use_palette(plan.palette, scene);
  const fs::path file = output_path(plan, picture_of(label.stem));
  const Result<Image> image = draw_top_down(scene);
  return image.ok() ? write_png(file, *image) : prefixed(file.native(), image.status());
}

Status write_kitti(const fs::path& file, const Plan& plan, const fs::path& camera, BoxTable table,
                   Reporter& reporter) {
  const Result<KittiCamera> view =
      load_kitti_camera(plan.options.calibration, camera.filename().native());
  SIGHTLINE_TRY(view.status());
  keep_columns({kFrameColumn, kTrackColumn}, table.candidates);  // The format has no others.
  SIGHTLINE_TRY(apply_pose_with_origin(plan.sensor_from_model, table.candidates));
  const Result<KittiLabelCounts> counts =
      plan.tracks() ? write_kitti_tracking_labels(file, table, *view, plan.options.kitti)
                    : write_kitti_labels(file, table, *view, plan.options.kitti);
  SIGHTLINE_TRY(counts.status());
  if (counts->behind_camera != 0) {
    reporter.note(file, {{"", "boxes behind the camera are left out of KITTI labels"}});
  }
  if (counts->not_finite != 0) {
    reporter.note(file, {{"", "boxes that are not finite are left out of KITTI labels"}});
  }
  return {};
}

Status write_frame(const Plan& plan, const Job& job, const FrameLabel& label,
                   const Pipeline& pipeline, const Detections& detections, const Candidates& output,
                   const SequenceState& sequence, Reporter& reporter, FrameTimes& times) {
  if (plan.options.picture) {
    SIGHTLINE_TRY(write_picture(plan, label, pipeline, detections, sequence));
    times.lap("picture");
  }
  return write_tables(plan, job.format, label, label.class_names, output, pipeline.candidates(),
                      reporter);
}

Status write_sequence(const Plan& plan, const FrameLabel& label, const BoxTable& tracks,
                      const BoxTable& candidates, Reporter& reporter) {
  return write_tables(plan, plan.options.format, label, tracks.class_names, tracks.candidates,
                      candidates.candidates, reporter);
}

}  // namespace sightline::io::batch
