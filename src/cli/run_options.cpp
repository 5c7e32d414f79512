// The options of run and replay.
#include "cli/options.hpp"
#include "cli/run_command.hpp"

namespace sightline::cli {
namespace {

constexpr const char* kRunFooter = R"(Each NAME.ext gives DIR/NAME.csv, with the columns
x,y,z,dx,dy,dz,yaw,score,label, then any extras such as vx,vy, and the best
score first. A batch of tensors gives NAME_0.csv, NAME_1.csv and so on, and a bag
gives NAME/000000.csv and so on. A file that fails is reported, and the run goes
on. Ctrl-C stops after the frames in hand, and --resume goes on from there.

Examples:
  sightline run geometric --out demo --picture
  sightline run geometric kitti/velodyne --out results
  sightline run geometric logs/ --out results --threads 8 --resume
  sightline run geometric drive.mcap --out results --topic /front/points --topic /rear/points
  sightline run geometric kitti/velodyne --out labels --format kitti --calib kitti/calib
  sightline run geometric scan.pcd.bin --out results --set nms.0.threshold=0.2
  sightline run pointpillars_kitti head_tensors.npz --out results
  sightline run pointpillars_kitti kitti/velodyne --model-dir models --out results
  sightline run camera_on_sight camera_boxes.csv --out results
  sightline run fuse.yaml --source lidar_results --source camera_results --out fused)";

constexpr const char* kReplayFooter =
    R"(This is 'sightline run', except that a folder with bags or clouds gives no
other files, and that an .npy is a cloud unless its values are like boxes.

Examples:
  sightline replay geometric drive.mcap --out results --write-bag
  sightline replay geometric /data/logs --out /data/results --ray auto --resume)";

Result<io::ResultFormat> as_format(const std::string& name) {
  for (std::size_t index = 0; index < io::kResultFormats.size(); ++index) {
    if (name == io::kResultFormats[index]) return static_cast<io::ResultFormat>(index);
  }
  return bad_value(name, "csv, json, kitti or nuscenes");
}

Result<io::FileKind> as_npy_content(const std::string& name) {
  if (name == "cloud") return io::FileKind::kCloud;
  if (name == "boxes") return io::FileKind::kBoxTable;
  return bad_value(name, "cloud or boxes");
}

Result<std::string> as_bag_storage(const std::string& name) {
  if (name == "mcap" || name == "sqlite3") return name;
  return bad_value(name, "mcap or sqlite3");
}

Result<double> as_match_time(const std::string& text) {
  const double seconds = parse_number<double>(text).value_or(0);
  if (seconds >= 1e-9 && seconds <= 1) return seconds;
  return bad_value(text, "seconds above 0, and at most 1");
}

Result<io::KittiLabelOptions> as_image_size(const std::string& text) {
  const std::size_t cross = text.find_first_of("xX");
  const int width = parse_number<int>(text.substr(0, cross)).value_or(0);
  const int height = parse_number<int>(text.substr(cross + 1)).value_or(0);
  if (cross != std::string::npos && width > 0 && height > 0) {
    return io::KittiLabelOptions{width, height};
  }
  return bad_value(text, "pixels such as 1242x375");
}

/// The rules that join several options.
void complete_run_options(const CLI::App& run, io::BatchOptions& options) {
  if (run.count("--write-bag") != 0 && options.bags.written_storage.empty()) {
    options.bags.written_storage = "mcap";
  }
  if (options.format == io::ResultFormat::kNuScenes && options.poses.empty()) {
    throw CLI::ValidationError("--format nuscenes needs --poses FILE, with the sample tokens");
  }
  if (!options.calibration.empty()) return;
  if (options.format == io::ResultFormat::kKitti) {
    throw CLI::ValidationError("--format kitti needs --calib, a calibration file or folder");
  }
  if (run.count("--image-size") != 0) throw CLI::ValidationError("--image-size needs --calib");
}

void add_input_options(CLI::App& run, io::BatchOptions& options) {
  add_parsed(run, "CONFIG", options.config, as_text,
             "A YAML file, or a shipped config such as geometric; 'sightline info' lists them")
      ->required();
  add_checked(run, "INPUT",
              "Clouds (.bin, .pcd.bin, .pcd, .ply, .npy, .csv, .xyz, .las, .feather and others),\n"
              "head tensors (.npz), box tables (.csv, .json, .npy, .txt), bags (.bag, .mcap,\n"
              ".db3, a ROS 2 folder) or folders of them; with none, a simulated street scan",
              [&](const std::string& path) {
                options.inputs.emplace_back(path);
                return Status();
              })
      ->expected(1, -1)
      ->allow_extra_args();
  repeatable(
      add_checked(run, "--source",
                  "In place of INPUT, once for each of the config's fusion.sources: a folder of\n"
                  "box tables, which are matched by name, or one table",
                  [&](const std::string& path) {
                    options.sources.emplace_back(path);
                    return Status();
                  }),
      "DIR");
  add_parsed(run, "--model-dir", options.model_dir, as_text,
             "The folder of the network's files (default: the config's)")
      ->type_name("DIR");
  add_parsed(run, "--poses", options.poses, as_text,
             "A CSV of each frame's stamp and pose, for sweeps, tracks and nuScenes")
      ->type_name("FILE");
  add_parsed(run, "--npy", options.npy, as_npy_content,
             "What .npy inputs hold: cloud or boxes; needed for 8 or 9 columns")
      ->type_name("KIND");
  add_set_option(run, options.overrides);
}

void add_result_options(CLI::App& run, io::BatchOptions& options) {
  run.option_defaults()->group("What it writes");
  add_parsed(run, "--out", options.out, as_text, "The folder for the results; made if need be")
      ->type_name("DIR")
      ->required();
  add_parsed(run, "--format", options.format, as_format, "csv (default), json, kitti or nuscenes")
      ->type_name("F");
  add_parsed(run, "--calib", options.calibration, as_text,
             "For kitti and input.crop_to_camera: a calibration file, or a folder with\n"
             "NAME.txt for each frame or sequence")
      ->type_name("PATH");
  add_parsed(run, "--image-size", options.kitti, as_image_size,
             "With --calib: the camera's image (default 1242x375)")
      ->type_name("WxH");
  run.add_flag("--picture", options.picture, "Also draw each frame from above, as DIR/NAME.png");
  run.add_flag("--save-candidates", options.save_candidates,
               "Also write the boxes before NMS, as DIR/candidates/NAME.csv");
  run.add_flag("--resume", options.resume, "Skip what an earlier run into DIR has finished");
  run.add_flag("--overwrite", options.overwrite,
               "Also replace files that Sightline did not write from the same input");
}

void add_package_options(CLI::App& run, RunArguments& arguments) {
  run.option_defaults()->group("Bags and clusters (with the Python package)");
  io::BagOptions& bags = arguments.batch.bags;
  add_bag_options(run, bags);
  run.add_flag("--write-bag", "Also write a ROS 2 bag of clouds and boxes, as DIR/NAME/bag");
  add_parsed(run, "--bag-storage", bags.written_storage, as_bag_storage,
             "That bag's storage: mcap (default) or sqlite3; implies --write-bag")
      ->type_name("S");
  add_parsed(run, "--ray", arguments.ray, as_text,
             "Spread the inputs over a Ray cluster: its head's HOST:PORT, auto or local")
      ->type_name("ADDRESS");
}

void add_run_options(CLI::App& run, RunArguments& arguments) {
  const bool is_replay = run.get_name() == "replay";
  arguments.batch.prefer_clouds = is_replay;
  run.footer(is_replay ? kReplayFooter : kRunFooter);
  add_input_options(run, arguments.batch);
  add_result_options(run, arguments.batch);
  run.add_flag("--json", arguments.json, "Also print the summary as JSON, to standard output");
  add_package_options(run, arguments);
  add_runtime_options(run, arguments.runtime);
  run.callback([&] { complete_run_options(run, arguments.batch); });
}

}  // namespace

void add_bag_options(CLI::App& command, io::BagOptions& bags) {
  repeatable(add_checked(command, "--topic",
                         "The clouds' topic, if a bag has several. Repeat it to merge sensors,\n"
                         "and write NAME=TOPIC to name one",
                         [&](const std::string& topic) {
                           bags.topics.push_back(topic);
                           return Status();
                         }),
             "TOPIC");
  add_parsed(command, "--rig-frame", bags.rig_frame, as_text,
             "The TF frame in which sensors are merged (default base_link)")
      ->type_name("FRAME");
  add_parsed(command, "--match-within", bags.match_within, as_match_time,
             "The most by which the stamps of a frame's scans differ (default 0.1)")
      ->type_name("SECONDS");
  add_parsed(command, "--world-frame", bags.world_frame, as_text,
             "The TF frame that stands still, for motion, past sweeps and tracks")
      ->type_name("FRAME");
}

Command add_run(CLI::App& app) {
  return make_command(
      *app.add_subcommand("run", "Detect boxes in clouds, bags or head tensors, or filter tables"),
      add_run_options, run_command);
}

Command add_replay(CLI::App& app) {
  return make_command(*app.add_subcommand("replay", "The same as run, for bags and clouds"),
                      add_run_options, run_command);
}

}  // namespace sightline::cli
