// Saved boxes, their evaluation and their pictures.
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "python/bindings.hpp"
#include "sightline/config.hpp"
#include "sightline/io/box_table.hpp"
#include "sightline/io/evaluation.hpp"
#include "sightline/io/kitti.hpp"
#include "sightline/io/messages.hpp"
#include "sightline/io/nuscenes.hpp"
#include "sightline/io/picture.hpp"
#include "sightline/io/review.hpp"
#include "sightline/io/saved_boxes.hpp"

namespace sightline::python {
namespace {

using Path = std::filesystem::path;

/// DetectorFacts' model_from_sensor, classes and output.
using DetectorParts = std::optional<std::tuple<PoseArrays, nb::object, nb::object>>;

std::optional<io::DetectorFacts> detector_of(const DetectorParts& parts) {
  if (!parts) return std::nullopt;
  return io::DetectorFacts{pose_of(std::get<0>(*parts)), texts_of(std::get<1>(*parts), "classes"),
                           value_of(parse_output_frame(text_of(std::get<2>(*parts), "frame")))};
}

DetectorParts parts_of(const std::optional<io::DetectorFacts>& detector) {
  if (!detector) return std::nullopt;
  const std::string_view frame = to_string(detector->output);
  return std::tuple<PoseArrays, nb::object, nb::object>(arrays_of(detector->model_from_sensor),
                                                        to_python(detector->classes),
                                                        nb::str(frame.data(), frame.size()));
}

io::SavedBoxOptions saved_box_options(const DetectorParts& detector,
                                      const std::optional<Path>& calibration,
                                      const std::optional<Path>& poses) {
  return {detector_of(detector), calibration, poses};
}

io::SavedBoxes saved_boxes(const io::BoxTable& table, const DetectorParts& detector) {
  return {table, detector_of(detector)};
}

using KittiNumbers = nb::ndarray<const double, nb::shape<-1, 15>, nb::c_contig, nb::device::cpu>;

/// Each row has the numbers of a result's line, in their order.
io::SavedBoxes kitti_boxes(nb::handle types, const KittiNumbers& rows) {
  const std::vector<std::string> names = texts_of(types, "name");
  if (names.size() != rows.shape(0)) throw nb::value_error("expected a name for each row");
  io::KittiFrame frame;
  const double* v = rows.data();
  for (const std::string& name : names) {
    const KittiObject object{v[7], v[8], v[9], {v[10], v[11], v[12]}, v[13], v[2]};
    frame.lines.push_back({name, v[0], v[1], {v[3], v[4], v[5], v[6]}, object, v[14]});
    v += rows.shape(1);
  }
  io::SavedBoxes boxes;
  boxes.kitti = std::move(frame);
  return boxes;
}

void bind_saved_boxes(nb::module_& module) {
  module.def("detector_facts", [](const PipelineConfig& config) {
    return parts_of(value_of(io::detector_facts(config)));
  });
  nb::class_<io::SavedBoxOptions>(module, "SavedBoxOptions")
      .def_rw("keep_kitti_lines", &io::SavedBoxOptions::keep_kitti_lines);
  define(module, "saved_box_options", &saved_box_options);
  nb::class_<io::SavedBoxes>(module, "SavedBoxes")
      .def("table", [](const io::SavedBoxes& self) { return self.table; })
      .def("detector", [](const io::SavedBoxes& self) { return parts_of(self.detector); })
      .def("move_to_model", [](io::SavedBoxes& self, const PoseArrays& model_from_sensor) {
        check(io::move_to_model(pose_of(model_from_sensor), self));
      });
  define(module, "saved_boxes", &saved_boxes);
  module.def("kitti_boxes", &kitti_boxes);
  module.def("read_saved_file", [](const Path& path, const io::SavedBoxOptions& options) {
    return value_without_gil([&] { return io::read_saved_file(path, options); });
  });
}

io::EvaluationOptions evaluation_options(nb::handle protocol, nb::handle metric, nb::handle iou,
                                         nb::handle class_ious, nb::handle aliases,
                                         nb::handle any_class, nb::handle min_score,
                                         nb::handle max_distance, nb::handle match_distance,
                                         nb::handle bands, nb::handle worst) {
  io::EvaluationOptions options;
  options.protocol = text_of(protocol, "protocol");
  if (!metric.is_none())
    options.metric = value_of(parse_metric(argument<std::string_view>(metric, "metric")));
  options.iou = optional_argument<double>(iou, "iou");
  if (!class_ious.is_none()) {
    options.class_ious = argument<std::map<std::string, double>>(
        class_ious, "class_ious", "a mapping from class names to numbers");
  }
  if (!aliases.is_none()) {
    options.aliases = argument<std::map<std::string, std::string>>(
        aliases, "aliases", "a mapping from names to class names");
  }
  options.any_class = flag_argument(any_class, "any_class");
  options.min_score = optional_argument<double>(min_score, "min_score");
  options.max_distance = optional_argument<double>(max_distance, "max_distance");
  options.match_distance = optional_argument<double>(match_distance, "match_distance");
  for (const nb::handle edge : bands) options.band_edges.push_back(argument<double>(edge, "bands"));
  options.worst_frames = argument<std::int64_t>(worst, "worst");
  return options;
}

nb::dict figures_of(const io::ClassScore& score) {
  nb::dict figures;
  figures["iou"] = score.iou;
  figures["labels"] = score.labels;
  figures["detections"] = score.detections;
  figures["matches"] = score.matches;
  figures["precision"] = score.precision;
  figures["recall"] = score.recall;
  figures["average_precision"] = score.average_precision;
  figures["best_f1"] = score.best_f1;
  figures["best_threshold"] = score.best_threshold;
  figures["heading_error"] = score.heading_error;
  figures["mota"] = score.mota;
  figures["idf1"] = score.idf1;
  figures["switches"] = score.switches;
  figures["headline"] = score.headline;
  nb::dict named;
  for (const auto& [name, value] : score.figures) named[to_python(name)] = value;
  figures["figures"] = named;
  const auto tuple_of = [](const std::vector<double>& values) {
    nb::list list;
    for (const double value : values) list.append(value);
    return nb::tuple(list);
  };
  nb::dict curves;
  for (const io::PrecisionCurve& curve : score.curves) {
    curves[to_python(curve.name)] =
        nb::make_tuple(tuple_of(curve.recall), tuple_of(curve.precision));
  }
  figures["curves"] = curves;
  return figures;
}

nb::dict figures_of(const std::vector<io::ClassScore>& scores) {
  nb::dict classes;
  for (const io::ClassScore& score : scores) classes[to_python(score.name)] = figures_of(score);
  return classes;
}

io::BoxSource source_of(nb::handle given) {
  if (nb::isinstance<io::SavedBoxes>(given)) return nb::cast<const io::SavedBoxes&>(given);
  if (!nb::isinstance<nb::dict>(given)) return nb::cast<Path>(given);
  io::NamedBoxes frames;
  for (const auto [name, boxes] : nb::borrow<nb::dict>(given)) {
    frames.emplace(text_of(name, "frame"), nb::cast<const io::SavedBoxes&>(boxes));
  }
  return frames;
}

nb::dict evaluate(nb::handle results, nb::handle labels, const io::EvaluationOptions& options,
                  const io::SavedBoxOptions& files) {
  const io::BoxSource found = source_of(results);
  const io::BoxSource truth = source_of(labels);
  const io::Scores scores =
      value_without_gil([&] { return io::evaluate(found, truth, options, files); });
  nb::list notes;
  for (const io::Note& note : scores.notes) notes.append(to_python(note.text));
  nb::list bands;
  for (const io::DistanceBand& band : scores.bands) {
    bands.append(
        nb::make_tuple(band.from, band.to, figures_of(band.classes), figures_of(band.overall)));
  }
  nb::list worst;
  for (const io::FrameMistakes& own : scores.worst_frames) {
    worst.append(nb::make_tuple(to_python(own.frame), own.misses, own.false_boxes));
  }
  nb::dict all;
  all["classes"] = figures_of(scores.classes);
  all["overall"] = figures_of(scores.overall);
  all["metric"] = to_python(to_string(scores.metric));
  all["frames"] = scores.frames;
  all["notes"] = nb::tuple(notes);
  all["_table"] = to_python(io::format_scores(scores));
  all["headline_name"] = to_python(scores.headline_name);
  all["bands"] = bands;
  all["worst_frames"] = worst;
  return all;
}

nb::object draw(const InputArray& rows, const Layout& layout, const io::SavedBoxes& boxes,
                const io::BoxTable* removed, const io::SavedBoxes* labels, nb::handle iou,
                nb::handle class_ious, const PipelineConfig* config, const nb::list& past,
                nb::handle title, nb::handle subtitle, nb::handle width, nb::handle height,
                const std::optional<Path>& path) {
  io::EvaluationOptions matching;
  matching.iou = optional_argument<double>(iou, "iou");
  matching.class_ious = argument<std::map<std::string, double>>(
      class_ious, "class_ious", "a mapping from class names to numbers");
  io::Scene scene = value_without_gil([&] {
    return labels != nullptr ? io::marked_scene(boxes, *labels, matching) : io::review_scene(boxes);
  });
  if (config != nullptr) scene.range = io::detector_range(*config);
  std::vector<Candidates> frames;
  for (const nb::handle table : past)
    frames.push_back(nb::cast<const io::BoxTable&>(table).candidates);
  if (!frames.empty()) frames.push_back(scene.boxes);
  scene.trails = value_of(io::trails_of(frames, scene.model_from_sensor));
  scene.points = points_of(rows, layout);
  if (removed != nullptr) scene.suppressed = removed->candidates;
  scene.title = text_of(title, "title");
  scene.subtitle = subtitle.is_none()
                       ? io::counted(scene.points.count, "point", "points") + "  ·  " +
                             io::counted(scene.boxes.size(), "box", "boxes")
                       : text_of(subtitle, "subtitle");
  const io::PictureOptions size{argument<int>(width, "width"), argument<int>(height, "height")};
  const io::Image image = value_without_gil([&] { return io::draw_top_down(scene, size); });
  if (path) run_without_gil([&] { return io::write_png(*path, image); });
  return copy_to_numpy(ConstTensorView(image.rgb.data(), {image.height, image.width, 3}));
}

/// Calibrations and poses start from the sensor.
io::BoxTable seen_by_sensor(nb::handle saved) {
  io::SavedBoxes boxes = nb::cast<const io::SavedBoxes&>(saved);
  check(io::move_to_model({}, boxes));
  return std::move(boxes.table);
}

/// `frames` maps numbers to SavedBoxes.
void write_kitti_tracks(const Path& path, const nb::dict& frames, const Path& calibration,
                        nb::handle width, nb::handle height) {
  io::BoxTable tracks;
  for (const auto [number, boxes] : frames) {
    check(io::append_frame(seen_by_sensor(boxes), argument<std::int64_t>(number, "frame"), tracks));
  }
  const io::KittiLabelOptions image{argument<int>(width, "image_width"),
                                    argument<int>(height, "image_height")};
  const KittiCamera camera = value_of(io::load_kitti_camera(calibration, path.filename().native()));
  value_without_gil([&] { return io::write_kitti_tracking_labels(path, tracks, camera, image); });
}

/// `samples` yields each token with its SavedBoxes, whose table has a pose.
void write_nuscenes_tracks(const Path& path, const nb::iterable& samples,
                           const std::array<bool, 5>& uses) {
  io::NuScenesWriter writer = value_of(io::NuScenesWriter::create(
      path, {uses[0], uses[1], uses[2], uses[3], uses[4], /*tracking=*/true}));
  for (const nb::handle sample : samples) {
    const io::BoxTable table = seen_by_sensor(nb::object(sample[1]));
    check(writer.add(text_of(nb::object(sample[0]), "sample token"),
                     table.candidates.frame.world_from_sensor.value_or(Pose()), table));
  }
  value_of(writer.finish());
}

}  // namespace

void bind_review(nb::module_& module) {
  bind_saved_boxes(module);
  const nb::class_<io::EvaluationOptions> opaque_options(module, "EvaluationOptions");
  define(module, "evaluation_options", &evaluation_options);
  module.def("evaluate", &evaluate);
  module.def("is_own_picture", [](const Path& path) { return io::is_own_picture(path); });
  define(module, "draw", &draw);
  define(module, "write_kitti_tracks", &write_kitti_tracks);
  module.def("write_nuscenes_tracks", &write_nuscenes_tracks);
}

}  // namespace sightline::python
