#include "cli/review_commands.hpp"

#include <cmath>
#include <memory>

#include "cli/eval_command.hpp"
#include "cli/view_command.hpp"
#include "io/file.hpp"

namespace sightline::cli {
namespace {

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

/// A repeatable option CLASS=VALUE, whose class goes into `target` in lower case.
template <class Map, class Parse>
void add_by_class(CLI::App& command, const std::string& name, const std::string& form, Map& target,
                  Parse parse, const std::string& help) {
  const auto take = [&target, parse, form](const std::string& text) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) {
      return invalid_argument("the value is {}, expected {}", io::excerpt(text), form);
    }
    const auto value = parse(text.substr(equals + 1));
    if (value.ok()) target[io::lower_case(text.substr(0, equals))] = *value;
    return value.status();
  };
  repeatable(add_checked(command, name, help, take), form);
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

void add_view(CLI::App& view, ViewArguments& arguments) {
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

void add_eval(CLI::App& eval, EvalArguments& arguments) {
  eval.footer(kEvalFooter);
  MatchingRules& rules = arguments.rules;
  add_parsed(eval, "RESULTS", arguments.results, as_text,
             "A result (.csv, .json, .npy, KITTI .txt), or a folder of them")
      ->required();
  add_parsed(eval, "LABELS", arguments.labels, as_text, "Labelled boxes or another run, likewise")
      ->required();
  add_parsed(eval, "--iou", rules.iou, as_iou, "The least IoU of a match (default 0.5)")
      ->type_name("T");
  add_by_class(eval, "--class-iou", "CLASS=T", rules.class_ious, as_iou,
               "One class's own least IoU; repeatable");
  add_parsed(eval, "--metric", rules.metric, as_iou_metric,
             "iou_bev (default), iou_3d or iou_aligned")
      ->type_name("M");
  add_by_class(eval, "--alias", "NAME=CLASS", rules.aliases, as_text,
               "Count one class as another, on both sides; repeatable");
  eval.add_flag("--any-class", rules.any_class, "Match boxes whatever their classes");
  add_parsed(eval, "--min-score", rules.min_score, as_finite, "Leave out results that score less")
      ->type_name("S");
  add_parsed(eval, "--max-distance", rules.max_distance, as_finite,
             "Leave out boxes farther than this many metres, on both sides")
      ->type_name("M");
  add_frame_options(eval, arguments.frame);
  eval.add_flag("--csv", arguments.csv, "Print CSV instead of a table");
}

template <class Arguments>
void add_command(CLI::App& command, void (*add_options)(CLI::App&, Arguments&),
                 ExitCode (*run)(const Arguments&), std::function<ExitCode()>& chosen) {
  const auto arguments = std::make_shared<Arguments>();
  add_options(command, *arguments);
  command.callback([arguments, run, &chosen] { chosen = [=] { return run(*arguments); }; });
}

}  // namespace

void add_review_commands(CLI::App& app, std::function<ExitCode()>& chosen) {
  add_command(*app.add_subcommand("view", "Draw a saved result over its cloud"), add_view,
              view_command, chosen);
  add_command(*app.add_subcommand("eval", "Score results against labels, or against another run"),
              add_eval, eval_command, chosen);
}

}  // namespace sightline::cli
