// The options of info, view and eval, which look at what is there already.
#include <cmath>

#include "cli/eval_command.hpp"
#include "cli/options.hpp"
#include "cli/view_command.hpp"
#include "io/file.hpp"

namespace sightline::cli {
namespace {

constexpr const char* kInfoFooter = R"(Examples:
  sightline info scans/000008.bin
  sightline info head_tensors.npz
  sightline info boxes.csv
  sightline info)";

constexpr const char* kViewFooter = R"(Examples:
  sightline view scans/000008.bin results/000008.csv
  sightline view kitti/velodyne/000008.bin results --labels kitti/label_2 --out 8.png
  sightline view sweep.pcd.bin results/submission.json --poses poses.csv)";

constexpr const char* kEvalFooter =
    R"(Files of two folders are paired by name. This is no benchmark's own score: it
has no difficulty levels or ignored regions.

Examples:
  sightline eval results kitti/label_2 --class-iou car=0.7 --alias van=Car
  sightline eval new_results old_results --iou 0.99)";

Result<double> as_iou(const std::string& text) {
  const std::optional<double> value = io::parse_number<double>(text);
  if (value && *value >= 0 && *value <= 1) return *value;
  return invalid_argument("the value is {}, expected an IoU from 0 to 1", io::excerpt(text));
}

Result<double> as_finite(const std::string& text) {
  const std::optional<double> value = io::parse_number<double>(text);
  if (value && std::isfinite(*value)) return *value;
  return invalid_argument("the value is {}, expected a finite number", io::excerpt(text));
}

Result<Metric> as_iou_metric(const std::string& text) {
  if (text == "iou_bev" || text == "iou_3d" || text == "iou_aligned") return parse_metric(text);
  return invalid_argument("the value is {}, expected iou_bev, iou_3d or iou_aligned",
                          io::excerpt(text));
}

Result<std::string> as_png(const std::string& path) {
  if (io::format_suffix(path) == ".png") return path;
  return invalid_argument("the value is {}, expected a name that ends in .png", io::excerpt(path));
}

/// Stores a class's value under its name in lower case.
template <class Map>
auto in_lower_case(Map& values) {
  return [&values](const std::string& name, const auto& value) {
    values[io::lower_case(name)] = value;
  };
}

void add_info_options(CLI::App& info, InfoArguments& arguments) {
  info.footer(kInfoFooter);
  add_parsed(info, "FILE", arguments.file, as_text,
             "A cloud (.bin, .pcd.bin, .pcd, .ply, .npy), head tensors (.npz) or a table of\n"
             "boxes (.csv, .json, .npy)");
  add_parsed(info, "--values-per-point", arguments.cloud.values_per_point,
             as_count(3, kMaxPointFields), "The floats in each point of a plain .bin (default 4)")
      ->type_name("N");
}

void add_frame_options(CLI::App& command, FrameArguments& arguments) {
  add_parsed(command, "--config", arguments.config, as_text,
             "The run's config, if it moves the cloud or sets a .bin's width")
      ->type_name("FILE");
  add_parsed(command, "--calib", arguments.calibration, as_text,
             "KITTI calibration, a file or folder (default: calib beside the labels)")
      ->type_name("PATH");
  add_parsed(command, "--poses", arguments.poses, as_text,
             "Sample tokens and poses; the results are then a nuScenes submission")
      ->type_name("FILE");
}

void add_view_options(CLI::App& view, ViewArguments& arguments) {
  view.footer(kViewFooter);
  add_parsed(view, "CLOUD", arguments.cloud, as_text, "A point cloud")->required();
  add_parsed(view, "BOXES", arguments.boxes, as_text,
             "A result (.csv, .json, .npy, KITTI .txt), or a folder of them")
      ->required();
  add_parsed(view, "--labels", arguments.labels, as_text,
             "Labelled boxes, likewise, for a second layer")
      ->type_name("PATH");
  add_parsed(view, "--out", arguments.out, as_png, "The picture (default: the cloud's NAME.png)")
      ->type_name("FILE");
  add_parsed(view, "--min-score", arguments.min_score, as_finite, "Leave out boxes that score less")
      ->type_name("S");
  add_frame_options(view, arguments.frame);
}

void add_eval_options(CLI::App& eval, EvalArguments& arguments) {
  eval.footer(kEvalFooter);
  MatchingRules& rules = arguments.rules;
  add_parsed(eval, "RESULTS", arguments.results, as_text,
             "A result (.csv, .json, .npy, KITTI .txt), or a folder of them")
      ->required();
  add_parsed(eval, "LABELS", arguments.labels, as_text, "Labelled boxes or another run, likewise")
      ->required();
  add_parsed(eval, "--iou", rules.iou, as_iou, "The least IoU of a match (default 0.5)")
      ->type_name("T");
  add_by_class(eval, "--class-iou", "CLASS=T", as_iou, "One class's own least IoU; repeatable",
               in_lower_case(rules.class_ious));
  add_parsed(eval, "--metric", rules.metric, as_iou_metric,
             "iou_bev (default), iou_3d or iou_aligned")
      ->type_name("M");
  add_by_class(eval, "--alias", "NAME=CLASS", as_text,
               "Count one class as another, on both sides; repeatable",
               in_lower_case(rules.aliases));
  eval.add_flag("--any-class", rules.any_class, "Match boxes whatever their classes");
  add_parsed(eval, "--min-score", rules.min_score, as_finite, "Leave out results that score less")
      ->type_name("S");
  add_parsed(eval, "--max-distance", rules.max_distance, as_finite,
             "Leave out boxes farther than this many metres, on both sides")
      ->type_name("M");
  add_frame_options(eval, arguments.frame);
  eval.add_flag("--csv", arguments.csv, "Print CSV instead of a table");
}

}  // namespace

Command add_info(CLI::App& app) {
  return make_command(
      *app.add_subcommand("info", "Describe this build, or a file's fields, count and bounds"),
      add_info_options, info_command);
}

Command add_view(CLI::App& app) {
  return make_command(*app.add_subcommand("view", "Draw a saved result over its cloud"),
                      add_view_options, view_command);
}

Command add_eval(CLI::App& app) {
  return make_command(
      *app.add_subcommand("eval", "Score results against labels, or against another run"),
      add_eval_options, eval_command);
}

}  // namespace sightline::cli
