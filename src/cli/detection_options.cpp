// The options of run and nms.
#include <fmt/format.h>

#include "cli/options.hpp"

namespace sightline::cli {
namespace {

constexpr const char* kRunFooter = R"(Each NAME.ext gives DIR/NAME.csv, with the columns
x,y,z,dx,dy,dz,yaw,score,label, then any extras such as vx,vy, and the best
score first. A batch of tensors gives NAME_0.csv, NAME_1.csv and so on. A file
that fails is reported, and the run goes on. Ctrl-C stops after the frames in
hand, and --resume goes on from there.

Examples:
  sightline run geometric --out demo --picture
  sightline run geometric kitti/velodyne --out results
  sightline run geometric logs/ --out results --threads 8 --resume
  sightline run geometric kitti/velodyne --out labels --format kitti --calib kitti/calib
  sightline run geometric scan.pcd.bin --out results --set nms.0.threshold=0.2
  sightline run pointpillars_kitti head_tensors.npz --out results
  sightline run pointpillars_kitti kitti/velodyne --model-dir models --out results
  sightline run camera_on_sight camera_boxes.csv --out results)";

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
  sightline nms boxes.csv --metric on_sight --threshold 0.5 --sector-width 0 --wrap-heading)";

Result<std::string> as_backend(const std::string& name) {
  for (const char* known : {"cpu", "cuda", "ascend", "ascend-emulator"}) {
    if (name == known) return name;
  }
  return invalid_argument("the value is {}, expected cpu, cuda, ascend or ascend-emulator",
                          io::excerpt(name));
}

void add_runtime_options(CLI::App& command, RuntimeArguments& runtime) {
  command.option_defaults()->group("How it runs (the results are the same)");
  add_parsed(command, "--backend", runtime.backend, as_backend,
             "cpu (default), cuda, ascend or ascend-emulator; see 'sightline info'")
      ->type_name("B");
  add_parsed(command, "--strategy", runtime.strategy, parse_strategy,
             "How NMS works: auto (default), mask or grid")
      ->type_name("S");
  add_parsed(command, "--threads", runtime.threads, as_count(1, kMaxThreads),
             "Threads to use (default 1)")
      ->type_name("N");
  command.add_flag("-v,--verbose", runtime.verbose, "Log at debug level, which shows each tiling");
}

Result<ResultFormat> as_format(const std::string& name) {
  for (std::size_t index = 0; index < kResultFormats.size(); ++index) {
    if (name == kResultFormats[index]) return static_cast<ResultFormat>(index);
  }
  return invalid_argument("the value is {}, expected csv, json, kitti or nuscenes",
                          io::excerpt(name));
}

Result<InputKind> as_npy_content(const std::string& name) {
  if (name == "cloud") return InputKind::kCloud;
  if (name == "boxes") return InputKind::kBoxTable;
  return invalid_argument("the value is {}, expected cloud or boxes", io::excerpt(name));
}

Result<io::KittiLabelOptions> as_image_size(const std::string& text) {
  const std::size_t cross = text.find_first_of("xX");
  const int width = io::parse_number<int>(text.substr(0, cross)).value_or(0);
  const int height = io::parse_number<int>(text.substr(cross + 1)).value_or(0);
  if (cross != std::string::npos && width > 0 && height > 0) {
    return io::KittiLabelOptions{width, height};
  }
  return invalid_argument("the value is {}, expected pixels such as 1242x375", io::excerpt(text));
}

void check_format_options(const CLI::App& run, const RunArguments& arguments) {
  if (arguments.format == ResultFormat::kNuScenes && !arguments.poses) {
    throw CLI::ValidationError("--format nuscenes needs --poses FILE, with the sample tokens");
  }
  if (arguments.format == ResultFormat::kKitti) {
    if (arguments.calibration) return;
    throw CLI::ValidationError("--format kitti needs --calib, a calibration file or folder");
  }
  for (const char* option : {"--calib", "--image-size"}) {
    if (run.count(option) != 0) throw CLI::ValidationError(option, "only --format kitti uses this");
  }
}

void add_result_options(CLI::App& run, RunArguments& arguments) {
  run.option_defaults()->group("What it writes");
  add_parsed(run, "--format", arguments.format, as_format, "csv (default), json, kitti or nuscenes")
      ->type_name("F");
  add_parsed(run, "--calib", arguments.calibration, as_text,
             "For kitti: a calibration file, or a folder with NAME.txt for each frame")
      ->type_name("PATH");
  add_parsed(run, "--image-size", arguments.kitti, as_image_size,
             "For kitti: what image boxes are clamped to (default 1242x375)")
      ->type_name("WxH");
  run.add_flag("--picture", arguments.picture, "Also draw each frame from above, as DIR/NAME.png");
  run.add_flag("--save-candidates", arguments.save_candidates,
               "Also write the boxes before NMS, as DIR/candidates/NAME.csv");
  run.callback([&] { check_format_options(run, arguments); });
}

void add_run_options(CLI::App& run, RunArguments& arguments) {
  run.footer(kRunFooter);
  add_parsed(run, "CONFIG", arguments.config, as_text,
             "A YAML file, or a shipped config such as geometric; 'sightline info' lists them")
      ->required();
  add_checked(run, "INPUT",
              "Clouds (.bin, .pcd.bin, .pcd, .ply, .npy), head tensors (.npz), box tables\n"
              "(.csv, .json, .npy) or folders of them; with none, a simulated street scan",
              [&](const std::string& path) {
                arguments.inputs.emplace_back(path);
                return Status();
              })
      ->expected(1, -1)
      ->allow_extra_args();
  add_parsed(run, "--out", arguments.out, as_text, "The folder for the results; made if need be")
      ->type_name("DIR")
      ->required();
  add_parsed(run, "--model-dir", arguments.model_dir, as_text,
             "The folder of the network's files (default: the config's)")
      ->type_name("DIR");
  add_parsed(run, "--poses", arguments.poses, as_text,
             "A CSV of each frame's stamp and pose, for sweeps and nuScenes")
      ->type_name("FILE");
  add_parsed(run, "--npy", arguments.npy, as_npy_content,
             "What .npy inputs hold: cloud or boxes (default: by their columns)")
      ->type_name("KIND");
  run.add_flag("--resume", arguments.resume, "Skip what an earlier run into DIR has finished");
  repeatable(
      add_checked(run, "--set", "Replace a config value, such as nms.0.threshold=0.2; repeatable",
                  [&](const std::string& text) {
                    arguments.overrides.push_back(text);
                    if (text.find('=') != std::string::npos) return Status();
                    return invalid_argument("the value is {}, expected KEY=VALUE",
                                            io::excerpt(text));
                  }),
      "KEY=VALUE");
  add_result_options(run, arguments);
  add_runtime_options(run, arguments.runtime);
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
  nms.callback([&nms] {
    if (nms["--metric"]->results().front() == to_string(Metric::kOnSight)) return;
    for (const CLI::Option* option : nms.get_options()) {
      if (option->get_group() != kOnSightGroup || option->empty()) continue;
      throw CLI::ValidationError(option->get_name(), "only --metric on_sight uses this option");
    }
  });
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
             "An IoU from 0 to 1; metres for circle and on_sight")
      ->type_name("T")
      ->required();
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
  add_on_sight_options(nms, options.on_sight);
  add_runtime_options(nms, arguments.runtime);
}

}  // namespace

Command add_run(CLI::App& app) {
  return make_command(
      *app.add_subcommand("run", "Detect boxes in clouds or head tensors, or filter tables"),
      add_run_options, run_command);
}

Command add_nms(CLI::App& app) {
  return make_command(*app.add_subcommand("nms", "Suppress overlapping boxes and print the others"),
                      add_nms_options, nms_command);
}

}  // namespace sightline::cli
