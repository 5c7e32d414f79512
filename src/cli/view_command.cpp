#include "cli/view_command.hpp"

#include "cli/console.hpp"
#include "cli/saved_boxes.hpp"
#include "core/errors.hpp"
#include "io/frame_stem.hpp"
#include "sightline/io/nuscenes.hpp"
#include "sightline/io/picture.hpp"
#include "sightline/io/poses.hpp"

namespace sightline::cli {
namespace {

Result<io::BoxTable> read_saved(const std::filesystem::path& path, const ViewArguments& arguments,
                                const PipelineConfig& config) {
  Notes notes;
  const Result<SavedBoxes> saved = SavedBoxes::open(path, arguments.frame, config, notes);
  SIGHTLINE_TRY(saved.status());
  return saved->read(io::frame_stem(arguments.cloud));
}

Result<io::BoxTable> read_results(const ViewArguments& arguments, const PipelineConfig& config) {
  if (!arguments.frame.poses) return read_saved(arguments.boxes, arguments, config);
  const Result<io::PoseTable> poses = io::read_poses(*arguments.frame.poses);
  SIGHTLINE_TRY(poses.status());
  const Result<io::FramePose> row = poses->find(arguments.cloud);
  SIGHTLINE_TRY(row.status());
  if (row->sample_token.empty()) {
    return invalid_argument("{}: the row of {} has no sample token, so no submission has its boxes",
                            arguments.frame.poses->native(), row->frame);
  }
  return in_model_frame(
      io::read_nuscenes_sample(arguments.boxes, row->sample_token, row->world_from_sensor), config);
}

/// Leaves out those under `min_score`.
Status show_results(const ViewArguments& arguments, const PipelineConfig& config,
                    io::Scene& scene) {
  Result<io::BoxTable> table = read_results(arguments, config);
  SIGHTLINE_TRY(table.status());
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < table->size(); ++row) {
    const float score = table->candidates.scores[row];
    if (!arguments.min_score || score >= static_cast<float>(*arguments.min_score))
      rows.push_back(row);
  }
  table = io::select_rows(*table, rows);
  SIGHTLINE_TRY(table.status());
  scene.boxes = table->candidates;
  scene.class_names = table->class_names;
  return {};
}

Status draw(const ViewArguments& arguments, const std::filesystem::path& out) {
  const Result<PipelineConfig> config = arguments.frame.load();
  SIGHTLINE_TRY(config.status());
  io::CloudOptions cloud_options;
  cloud_options.values_per_point = config->input.values_per_point;
  const Result<io::PointCloud> cloud = io::read_cloud(arguments.cloud, cloud_options);
  SIGHTLINE_TRY(cloud.status());

  // A run's boxes are in the model's frame.
  PreprocessOptions placing;
  placing.model_from_sensor = config->preprocess.model_from_sensor;
  Result<Preprocessor> preprocessor = Preprocessor::create(placing);
  SIGHTLINE_TRY(preprocessor.status());
  PreprocessedCloud placed;
  SIGHTLINE_TRY(prefixed(arguments.cloud.native(), preprocessor->run(cloud->view(), placed)));

  io::Scene scene;
  scene.points = placed.points;
  SIGHTLINE_TRY(show_results(arguments, *config, scene));
  scene.title = arguments.cloud.filename();
  scene.subtitle =
      fmt::format("{}  ·  {} from {}", counted(cloud->size(), "point", "points"),
                  counted(scene.boxes.size(), "box", "boxes"), arguments.boxes.native());
  if (arguments.labels) {
    const Result<io::BoxTable> labels = read_saved(*arguments.labels, arguments, *config);
    SIGHTLINE_TRY(labels.status());
    scene.labelled = labels->candidates.boxes;
    scene.subtitle += fmt::format("  ·  {} labelled", labels->size());
  }
  const Result<io::Image> image = io::draw_top_down(scene);
  SIGHTLINE_TRY(image.status());
  return io::write_png(out, *image);
}

}  // namespace

ExitCode view_command(const ViewArguments& arguments) {
  const std::filesystem::path out =
      arguments.out.value_or(io::frame_stem(arguments.cloud) + ".png");
  const Status status = catch_out_of_memory([&] { return draw(arguments, out); });
  if (!status.ok()) return fail(status);
  tell(fmt::format("Wrote {}", out.native()));
  return ExitCode::kSuccess;
}

}  // namespace sightline::cli
