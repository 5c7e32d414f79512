// The options of nms, view and eval, which work on what is saved already.
#include <fmt/format.h>

#include <cmath>

#include "cli/options.hpp"
#include "cli/review_commands.hpp"

namespace sightline::cli {
namespace {

constexpr const char* kNmsFooter = R"(Two boxes suppress each other when, for the threshold T:
  iou_bev      the IoU of their rotated footprints exceeds T (0 to 1)
  iou_3d       the IoU of their volumes exceeds T (0 to 1)
  iou_aligned  the IoU of their footprints, with yaw ignored, exceeds T (0 to 1)
  circle       their centres are less than T metres apart (T is not squared)
  on_sight     their centres lie within T metres of one ray from the sensor

Examples:
  sightline nms boxes.csv --metric iou_bev --threshold 0.1 > kept.csv
  sightline nms boxes.npy --metric circle --threshold 2 --per-class --indices
  sightline nms boxes.csv --metric iou_3d --threshold 0.25 --class-threshold pedestrian=0.1
  sightline nms boxes.csv --metric iou_bev --soft gaussian --min-score 0.1
  sightline nms boxes.csv --metric on_sight --threshold 0.5 --sector-width 0 --wrap-heading)";

constexpr const char* kViewFooter = R"(Examples:
  sightline view scans/000008.bin results/000008.csv
  sightline view kitti/velodyne/000008.bin results --labels kitti/label_2 --out 8.png
  sightline view kitti/velodyne results --labels kitti/label_2 --class-iou car=0.7
  sightline view drive.mcap results --rerun drive.rrd
  sightline view sweep.pcd.bin results/submission.json --poses poses.csv)";

constexpr const char* kEvalFooter =
    R"(Files of two folders are paired by name, and labels are brought into the results'
frame. The plain protocol is no benchmark's own score: it has no difficulty levels
or ignored regions.

Examples:
  sightline eval results kitti/label_2 --class-iou car=0.7 --alias van=Car
  sightline eval results kitti/label_2 --protocol kitti --bands 20,40 --worst 10
  sightline eval submission.json nuscenes/v1.0-trainval --protocol nuscenes
  sightline eval tracks kitti/label_02 --protocol tracking
  sightline eval new_results old_results --iou 0.99)";

Result<double> as_iou(const std::string& text) {
  const std::optional<double> value = parse_number<double>(text);
  if (value && *value >= 0 && *value <= 1) return *value;
  return bad_value(text, "an IoU from 0 to 1");
}

Result<double> as_finite(const std::string& text) {
  const std::optional<double> value = parse_number<double>(text);
  if (value && std::isfinite(*value)) return *value;
  return bad_value(text, "a finite number");
}

Result<std::vector<double>> as_distances(const std::string& text) {
  io::EvaluationOptions options;
  for (const std::string& part : CLI::detail::split(text, ',')) {
    options.band_edges.push_back(parse_number<double>(part).value_or(0));
  }
  if (io::validate(options).ok()) return options.band_edges;
  return bad_value(text, "up to 100 rising distances above 0, such as 20,40");
}

Result<Metric> as_iou_metric(const std::string& text) {
  if (text == "iou_bev" || text == "iou_3d" || text == "iou_aligned") return parse_metric(text);
  return bad_value(text, "iou_bev, iou_3d or iou_aligned");
}

Result<std::string> as_protocol(const std::string& name) {
  io::EvaluationOptions options;
  options.protocol = name;
  const Status status = io::validate(options);
  if (status.ok()) return name;
  return bad_value(name, std::string(status.rule()));
}

auto ending_in(const std::string& suffix) {
  return [suffix](const std::string& path) -> Result<std::string> {
    if (CLI::ignore_case(std::filesystem::path(path).extension()) == suffix) return path;
    return bad_value(path, "a name that ends in " + suffix);
  };
}

/// Stores a class's value under its name in lower case, so that the last one given wins.
template <class Map>
auto in_lower_case(Map& values) {
  return [&values](const std::string& name, const auto& value) {
    values[CLI::ignore_case(name)] = value;
  };
}

constexpr const char* kOnSightGroup = "With --metric on_sight (M is metres, RAD radians)";

void add_on_sight_options(CLI::App& nms, OnSightOptions& options) {
  nms.option_defaults()->group(kOnSightGroup);
  const auto add = [&](const char* name, double& value, const char* unit, const char* help) {
    add_parsed(nms, name, value, as_number, fmt::format("{} (default {:.6g})", help, value))
        ->type_name(unit);
  };
  add("--sensor-x", options.sensor_x, "M", "The x at which the rays start");
  add("--sensor-y", options.sensor_y, "M", "The y at which the rays start");
  add("--sector-direction", options.sector_direction, "RAD",
      "Where the exempt sector points, from +x");
  add("--sector-width", options.sector_width, "RAD", "The exempt sector's full width; 0 for none");
  add("--max-distance", options.max_distance, "M", "Centres must be closer than this");
  add("--max-heading-difference", options.max_heading_difference, "RAD",
      "Headings must differ by less than this");
  nms.add_flag("--wrap-heading", options.wrap_heading, "Count 3.13 and -3.13 as close headings");
}

void add_merging_options(CLI::App& nms, NmsArguments& arguments) {
  add_parsed(nms, "--soft", arguments.decay, parse_decay,
             "Lower the scores of overlapping boxes: linear or gaussian")
      ->type_name("DECAY");
  add_parsed(nms, "--sigma", arguments.soft.sigma, as_number,
             fmt::format("Of --soft gaussian (default {})", arguments.soft.sigma))
      ->type_name("S");
  add_parsed(nms, "--min-score", arguments.soft.min_score, as_number,
             fmt::format("--soft drops boxes below this (default {})", arguments.soft.min_score))
      ->type_name("S");
  add_parsed(nms, "--vote-above", arguments.options.vote_above, as_iou,
             "Average each kept box with those it suppressed above this IoU")
      ->type_name("T");
  add_by_class(nms, "--size-factor", "CLASS=F", as_number,
               "Scale one class's sizes for the IoU; repeatable",
               [&](const std::string& name, double value) {
                 arguments.size_factors.emplace_back(name, value);
               });
}

/// Refuses an option that would have no effect, and asks for the threshold where there is one.
void check_nms_options(const CLI::App& nms, const NmsArguments& arguments) {
  const auto allow_if = [&](bool is_used, const std::string& name, const std::string& user) {
    if (is_used || nms[name]->empty()) return;
    throw CLI::ValidationError(name, "only " + user + " uses this option");
  };
  const bool is_gaussian = arguments.decay == Decay::kGaussian;
  if (!is_gaussian && nms["--threshold"]->empty()) throw CLI::RequiredError("--threshold");
  for (const char* name : {"--threshold", "--class-threshold"}) {
    allow_if(!is_gaussian, name, "greedy NMS or --soft linear");
  }
  allow_if(is_gaussian, "--sigma", "--soft gaussian");
  allow_if(arguments.decay.has_value(), "--min-score", "--soft");
  for (const CLI::Option* option : nms.get_options()) {
    if (option->get_group() != kOnSightGroup) continue;
    allow_if(arguments.options.metric == Metric::kOnSight, option->get_name(), "--metric on_sight");
  }
}

void add_nms_options(CLI::App& nms, NmsArguments& arguments) {
  nms.footer(kNmsFooter);
  NmsOptions& options = arguments.options;
  add_parsed(nms, "FILE", arguments.file, as_text,
             "A .csv with the columns x,y,z,dx,dy,dz,yaw,score and perhaps label,\n"
             "or an .npy of [N, 8] or [N, 9] rows in that order")
      ->required();
  add_parsed(nms, "--metric", options.metric, parse_metric,
             "iou_bev, iou_3d, iou_aligned, circle or on_sight")
      ->type_name("M")
      ->required();
  add_parsed(nms, "--threshold", options.threshold, as_number,
             "An IoU from 0 to 1; metres for circle and on_sight.\n"
             "Required, except with --soft gaussian")
      ->type_name("T");
  nms.add_flag("--per-class", arguments.per_class, "Only boxes of one label suppress each other");
  add_by_class(nms, "--class-threshold", "CLASS=T", as_number,
               "One class's own threshold; repeatable, and implies --per-class",
               [&](const std::string& name, double value) {
                 arguments.class_thresholds.emplace_back(name, value);
               });
  const auto as_box_count = as_count<std::int64_t>(0, kMaxBoxes);
  add_parsed(nms, "--top-k", options.top_k, as_box_count, "Only the N best valid boxes enter NMS")
      ->type_name("N");
  add_parsed(nms, "--max-keep", options.max_keep, as_box_count, "Keep at most N boxes")
      ->type_name("N");
  nms.add_flag("--indices", arguments.indices, "Print each kept row's index, from 0, not the row");
  nms.add_flag("--json", arguments.json, "Print the rows or the indices as JSON");
  add_merging_options(nms, arguments);
  add_on_sight_options(nms, options.on_sight);
  add_runtime_options(nms, arguments.runtime);
  nms.callback([&] { check_nms_options(nms, arguments); });
}

template <class Arguments>
void add_frame_options(CLI::App& command, Arguments& arguments) {
  add_parsed(command, "--config", arguments.config, as_text,
             "The run's config (default: the one stored beside the results)")
      ->type_name("FILE");
  add_parsed(command, "--calib", arguments.files.calibration, as_text,
             "KITTI calibration, a file or folder (default: calib beside the labels)")
      ->type_name("PATH");
  add_parsed(command, "--poses", arguments.files.poses, as_text,
             "Sample tokens and poses; the results are then a nuScenes submission")
      ->type_name("FILE");
}

void add_view_matching(CLI::App& view, io::EvaluationOptions& rules) {
  view.option_defaults()->group("With --labels: what counts as a match, as in eval");
  add_parsed(view, "--iou", rules.iou, as_iou, "The least IoU (default 0.5)")->type_name("T");
  add_by_class(view, "--class-iou", "CLASS=T", as_iou, "That of one class; repeatable",
               in_lower_case(rules.class_ious));
  add_parsed(view, "--metric", rules.metric, as_iou_metric,
             "iou_bev (default), iou_3d or iou_aligned")
      ->type_name("M");
  add_by_class(view, "--alias", "NAME=CLASS", as_text, "Count one class as another; repeatable",
               in_lower_case(rules.aliases));
  view.add_flag("--any-class", rules.any_class, "Match boxes whatever their classes");
  add_parsed(view, "--max-distance", rules.max_distance, as_finite, "Mark nothing beyond M metres")
      ->type_name("M");
  add_parsed(view, "--match-distance", rules.match_distance, as_finite,
             "Match centres within M metres")
      ->type_name("M");
  for (const char* name : {"--match-distance", "--iou", "--class-iou", "--metric", "--alias",
                           "--any-class", "--max-distance"}) {
    view.get_option(name)->needs("--labels");
  }
}

void add_view_options(CLI::App& view, ViewArguments& arguments) {
  view.footer(kViewFooter);
  io::ReviewOptions& review = arguments.review;
  add_parsed(view, "CLOUDS", review.clouds, as_text, "A point cloud, a bag, or a folder of either")
      ->required();
  add_parsed(view, "BOXES", review.results, as_text,
             "A result (.csv, .json, .npy, KITTI .txt), or a folder of them")
      ->required();
  add_parsed(view, "--labels", review.labels, as_text,
             "Labelled boxes, likewise; misses and false boxes are marked")
      ->type_name("PATH");
  add_parsed(view, "--out", review.out, as_text,
             "The picture (default NAME.png), or their folder (default NAME-pictures)")
      ->type_name("PATH");
  add_parsed(view, "--rerun", review.recording, ending_in(".rrd"),
             "Write a file for Rerun's 3D viewer, and pictures only with --out")
      ->type_name("FILE");
  view.add_flag("--overwrite", review.overwrite,
                "Replace a recording, or a file that is no picture of this cloud");
  view.add_flag("--fit", review.fit, "Frame the points and boxes, not the detector's range");
  add_parsed(view, "--min-score", review.matching.min_score, as_finite,
             "Leave out boxes that score less")
      ->type_name("S");
  add_frame_options(view, arguments);
  add_view_matching(view, review.matching);
  view.option_defaults()->group("Bags (by default as their run read them)");
  add_bag_options(view, review.bags);
  view.callback([&] {
    if (!review.out || io::holds_many_clouds(review.clouds)) return;
    const Status status = ending_in(".png")(*review.out).status();
    if (!status.ok()) throw CLI::ValidationError("--out", status.message());
  });
}

void add_eval_options(CLI::App& eval, EvalArguments& arguments) {
  eval.footer(kEvalFooter);
  io::EvaluationOptions& rules = arguments.options;
  add_parsed(eval, "RESULTS", arguments.results, as_text,
             "A result (.csv, .json, .npy, KITTI .txt), or a folder of them")
      ->required();
  add_parsed(eval, "LABELS", arguments.labels, as_text, "Labelled boxes or another run, likewise")
      ->required();
  add_scoring_options(eval, rules);
  add_parsed(eval, "--bands", rules.band_edges, as_distances,
             "Also score by distance, parted at these metres, as in 20,40")
      ->type_name("M,M");
  CLI::Option* worst =
      add_parsed(eval, "--worst", rules.worst_frames, as_count<std::int64_t>(0, kMaxBoxes),
                 "Name the N frames with the most misses and false boxes")
          ->type_name("N");
  add_parsed(eval, "--plot", arguments.plot, ending_in(".png"), "Draw the precision-recall curves")
      ->type_name("FILE.png");
  add_frame_options(eval, arguments);
  CLI::Option* csv =
      eval.add_flag("--csv", arguments.csv, "Print CSV instead of a table")->excludes(worst);
  eval.add_flag("--json", arguments.json, "Print JSON, with the curves")->excludes(csv);
}

}  // namespace

void add_scoring_options(CLI::App& command, io::EvaluationOptions& rules) {
  add_parsed(command, "--protocol", rules.protocol, as_protocol,
             "plain (default) for precision, recall and AP; tracking for MOTA and IDF1;\n"
             "kitti or nuscenes for that benchmark's own figures")
      ->type_name("P");
  add_parsed(command, "--iou", rules.iou, as_iou,
             "The least IoU of a match (default 0.5; 0.25 for tracking)")
      ->type_name("T");
  add_by_class(command, "--class-iou", "CLASS=T", as_iou, "One class's own least IoU; repeatable",
               in_lower_case(rules.class_ious));
  add_parsed(command, "--metric", rules.metric, as_iou_metric,
             "iou_bev (default), iou_3d (default for tracking) or iou_aligned")
      ->type_name("M");
  add_by_class(command, "--alias", "NAME=CLASS", as_text,
               "Count one class as another, on both sides; repeatable",
               in_lower_case(rules.aliases));
  command.add_flag("--any-class", rules.any_class, "Match boxes whatever their classes");
  add_parsed(command, "--min-score", rules.min_score, as_finite,
             "Leave out results that score less")
      ->type_name("S");
  add_parsed(command, "--max-distance", rules.max_distance, as_finite,
             "Leave out boxes farther than this many metres, on both sides")
      ->type_name("M");
  add_parsed(command, "--match-distance", rules.match_distance, as_finite,
             "Match centres less than this many metres apart, not by IoU")
      ->type_name("M");
}

Command add_nms(CLI::App& app) {
  return make_command(*app.add_subcommand("nms", "Suppress overlapping boxes and print the others"),
                      add_nms_options, nms_command);
}

Command add_view(CLI::App& app) {
  return make_command(
      *app.add_subcommand("view", "Draw saved results over their clouds, and mark mistakes"),
      add_view_options, view_command);
}

Command add_eval(CLI::App& app) {
  return make_command(
      *app.add_subcommand("eval", "Score results against labels, or against another run"),
      add_eval_options, eval_command);
}

}  // namespace sightline::cli
