#include "batch/plan.hpp"

#include <algorithm>

#include "batch/earlier_frame.hpp"
#include "batch/job_list.hpp"
#include "batch/lines.hpp"
#include "batch/motion.hpp"
#include "batch/sequence_files.hpp"
#include "batch/sequences.hpp"
#include "batch/sources.hpp"
#include "batch/sweeps.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "sightline/io/nuscenes.hpp"

namespace sightline::io::batch {
namespace {

namespace fs = std::filesystem;

Status add_config(Plan& plan, Reporter& reporter) {
  const BatchOptions& options = plan.options;
  Result<PipelineConfig> config = parse_config(plan.config_text, {}, options.config.native());
  SIGHTLINE_TRY(config.status());
  plan.config = *std::move(config);
  RuntimeConfig& runtime = plan.config.runtime;
  runtime.backend = options.backend.value_or(runtime.backend);
  runtime.strategy = options.strategy.value_or(runtime.strategy);
  runtime.threads = options.threads.value_or(runtime.threads);
  if (options.threads) SIGHTLINE_TRY(validate(plan.config));
  if (plan.config.network) {
    plan.config.network->model_dir =
        options.model_dir.empty() ? options.config.parent_path() : options.model_dir;
  } else if (!options.model_dir.empty()) {
    reporter.note(
        fmt::format("{} has no network, so --model-dir is unused", options.config.native()));
  }
  const Result<HeadSpec> head = head_spec(plan.config);
  SIGHTLINE_TRY(head.status());
  plan.head = *head;
  const Result<Pose> sensor_from_model = inverse(plan.config.preprocess.model_from_sensor);
  if (sensor_from_model.ok()) plan.sensor_from_model = *sensor_from_model;
  return sensor_from_model.status();
}

Status check_simulation(const Plan& plan) {
  const bool takes_boxes = plan.head.input == HeadInput::kBoxes;
  if (!takes_boxes && (plan.head.input == HeadInput::kCloud || plan.config.network)) return {};
  const std::string start =
      fmt::format("INPUT is missing: {} {}, so give ", plan.options.config.native(),
                  takes_boxes ? "takes ready-made boxes" : "has no network");
  return {
      StatusCode::kInvalidArgument,
      start + (takes_boxes ? "a .csv or .npy table" : "head tensors in an .npz file"),
      {0, static_cast<std::uint32_t>(start.find(' ')), static_cast<std::uint32_t>(start.size())}};
}

Status add_input_jobs(Plan& plan, const BatchHooks& hooks, Reporter& reporter) {
  if (plan.options.inputs.empty()) SIGHTLINE_TRY(check_simulation(plan));
  SIGHTLINE_TRY(add_jobs(plan, hooks, reporter));
  return keep_earlier_frame(plan, reporter);
}

Status check_sensors(const Plan& plan) {
  const std::vector<SensorConfig>& sensors = plan.config.sensors;
  const double within = plan.options.bags.match_within;
  if (!(within >= 0 && within <= 1)) {
    return invalid_argument("--match-within is {}, expected at most 1 second", within);
  }
  for (const Job& job : plan.jobs) {
    if (!job.holds(FileKind::kCloud) || sensors.empty()) continue;
    if (!job.is_bag() && sensors.size() > 1) {
      return invalid_argument(
          "{} is one cloud, but there are {} sensors, expected a bag with a topic for each",
          job.name(), sensors.size());
    }
    if (plan.crops_to_camera()) {
      return invalid_argument(
          "the clouds of `sensors` cannot be cropped to the camera of --calib; set "
          "input.crop_to_camera=false");
    }
  }
  return {};
}

Status add_bags(Plan& plan, const BatchHooks& hooks, Reporter& reporter) {
  const auto bag = std::find_if(plan.jobs.begin(), plan.jobs.end(), std::mem_fn(&Job::is_bag));
  if (!plan.options.bags.written_storage.empty() &&
      !std::all_of(plan.jobs.begin(), plan.jobs.end(), std::mem_fn(&Job::is_bag))) {
    reporter.note("--write-bag applies to bags only");
  }
  if (bag == plan.jobs.end()) return {};
  if (plan.head.input == HeadInput::kBoxes) {
    return invalid_argument("{} holds clouds, but the head of {} takes ready-made boxes",
                            bag->input.native(), plan.options.config.native());
  }
  if (plan.options.format == ResultFormat::kNuScenes) {
    return invalid_argument("{}: a bag has no sample tokens, which --format nuscenes needs",
                            bag->input.native());
  }
  const Result<SourceOpener> opener = load_bag_reader(hooks);
  if (opener.ok()) plan.open_bag = *opener;
  return prefixed(bag->input.native(), opener.status());
}

Status add_calibration(Plan& plan) {
  const fs::path& calibration = plan.options.calibration;
  if (calibration.empty()) return invalid_argument("--format kitti needs --calib");
  const bool writes_labels = plan.options.format == ResultFormat::kKitti;
  // KITTI's own poses are the camera's.
  const bool reads_labels =
      plan.tracks() && std::any_of(plan.jobs.begin(), plan.jobs.end(), holds_kitti_tracks);
  if (!writes_labels && !reads_labels && !plan.crops_to_camera() && plan.options.poses.empty()) {
    const std::string start = "--calib: ";
    return {
        StatusCode::kInvalidArgument,
        start +
            "only --format kitti uses this, KITTI's --poses, or a config with input.crop_to_camera",
        {0, static_cast<std::uint32_t>(start.find(':')), static_cast<std::uint32_t>(start.size())}};
  }
  plan.reads.insert(facts_of(calibration).id);
  if (!is_folder(calibration)) return load_kitti_camera(calibration, {}).status();
  for (const Job& job : plan.jobs) {
    if (!job.kind.ok() || (job.holds(FileKind::kTensors) && !job.has_sequence_calibration))
      continue;
    if (!writes_labels && !job.holds(FileKind::kCloud) &&
        !(reads_labels && holds_kitti_tracks(job)))
      continue;
    const Result<fs::path> file =
        find_kitti_calibration(calibration, job.camera_source().filename().native());
    SIGHTLINE_TRY(file.status());
    plan.reads.insert(facts_of(*file).id);
  }
  return {};
}

Status add_poses(Plan& plan, Reporter& reporter) {
  const fs::path& file = plan.options.poses;
  if (file.empty()) return invalid_argument("--format nuscenes needs --poses");
  std::vector<fs::path> inputs;
  int sequence_files = 0;
  for (const Job& job : plan.jobs) {
    if (job.listed_frames) {
      ++sequence_files;
      for (const ListedFrame& frame : *job.listed_frames) inputs.push_back(job.source(frame));
    } else if (!job.is_bag()) {
      inputs.push_back(job.source());
    }
  }
  const bool needs_only_stamps = plan.tracks() && plan.config.preprocess.past_sweeps == 0 &&
                                 plan.options.format != ResultFormat::kNuScenes;
  Result<PoseTable> poses =
      read_poses(file, plan.options.calibration,
                 needs_only_stamps ? PoseColumns::kOptional : PoseColumns::kRequired);
  if (poses.ok() && sequence_files > 1 && poses->rows().front().sequence.empty()) {
    return invalid_argument(
        "{}: {} inputs each hold a sequence, expected their names in a column sequence",
        file.native(), sequence_files);
  }
  SIGHTLINE_TRY(poses.status());
  const PoseTable all_rows = *poses;
  poses = all_rows.for_inputs(inputs);
  SIGHTLINE_TRY(poses.status());
  const auto is_sample = [](const FramePose& row) { return !row.sample_token.empty(); };
  if (plan.options.format == ResultFormat::kNuScenes &&
      std::none_of(poses->rows().begin(), poses->rows().end(), is_sample)) {
    return invalid_argument("{}: no row has a sample_token, which --format nuscenes needs",
                            file.native());
  }
  plan.reads.insert(facts_of(file).id);
  plan.poses = *std::move(poses);
  for (Job& job : plan.jobs) {
    SIGHTLINE_TRY(keep_frames_with_rows(plan, job));
    if (!job.kind.ok() || job.holds(FileKind::kTensors) || job.is_bag() || job.listed_frames)
      continue;
    const Result<std::optional<FramePose>> pose = plan.pose_of(job.source());
    // A table that cannot be read may hold a sequence, which needs no row of its own name.
    if (!pose.ok() && plan.tracks() && job.holds(FileKind::kBoxTable)) {
      SIGHTLINE_TRY(read_job_table(plan, job, reporter).status());
    }
    SIGHTLINE_TRY(pose.status());
    job.pose = *pose;
  }
  add_motions(all_rows, plan.jobs);
  if (plan.config.preprocess.past_sweeps > 0 && !plan.tracks())
    arrange_series(plan.jobs, file, reporter);
  return {};
}

Status add_origins(Plan& plan) {
  const fs::path folder = resolved(plan.options.out);
  for (std::size_t place = 0; place < plan.jobs.size(); ++place) {
    Job& job = plan.jobs[place];
    SIGHTLINE_TRY(plan.check_stem(job.key, job));
    plan.places[job.key] = place;
    std::vector<FileFacts> files{facts_of(job.input)};
    plan.reads.insert(files.front().id);
    if (job.is_bag() && !files.front().is_file) {
      files.clear();
      for (const fs::path& file : bag_files(job.input)) files.push_back(facts_of(file));
    }
    Origin& origin = job.origin;
    for (const FileFacts& file : files) {
      plan.reads.insert(file.id);
      origin.bytes += file.bytes;
    }
    const fs::path path = job.input.empty() ? job.key : resolved(job.input).native();
    origin.path = path;
    origin.path_from_folder = path.lexically_relative(folder);
    origin.stamp = stamp_of(files);
    if (job.is_bag()) {
      origin.reading = reading_of(plan.options.bags);
    } else if (place > 0 && job.series && plan.jobs[place - 1].series == job.series) {
      // A frame with past sweeps or tracks also depends on those before it.
      const Job& before = plan.jobs[place - 1];
      origin.reading = digest(before.key + before.origin.stamp + before.origin.reading);
    } else if (job.holds(FileKind::kCloud)) {
      origin.reading = "cloud";
    }
    if (plan.tracks()) origin.reading += line("", origin.sequence, origin.number, job.tick);
    if (!job.sources.empty()) set_source_origin(job, plan);
  }
  return {};
}

/// Reading ahead makes the colours independent of which frames run first, or at all.
std::vector<std::string> class_names_of_tables(const Plan& plan, Reporter& reporter) {
  constexpr std::size_t kMostRemembered = 256;
  std::vector<std::string> names;
  for (const Job& job : plan.jobs) {
    if (!job.holds(FileKind::kBoxTable)) continue;
    const Result<BoxTable> table = read_job_table(plan, job, reporter);
    if (!table.ok() || names.size() + table->class_names.size() > kMostRemembered) continue;
    for (const std::string& name : table->class_names) {
      if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
    }
  }
  return names;
}

}  // namespace

const Job* Plan::first_for_network() const {
  const auto cloud = std::find_if(jobs.begin(), jobs.end(),
                                  [](const Job& job) { return job.holds(FileKind::kCloud); });
  return head.input == HeadInput::kTensors && cloud != jobs.end() ? &*cloud : nullptr;
}

Status Plan::check_stem(const std::string& stem, const Job& job) const {
  const auto other = places.find(stem);
  if (other == places.end()) return {};
  return invalid_argument(
      "{} and {} would both be written to {}; {}", jobs[other->second].input.native(),
      job.input.native(),
      (options.out / (job.is_bag() ? stem : table_of(stem, job.format))).native(),
      config.fusion ? "to fuse them, give each as a --source"
                    : "rename one, or run them into separate folders");
}

Result<std::optional<FramePose>> Plan::pose_of(const fs::path& source) const {
  if (!poses) return std::optional<FramePose>();
  const Result<FramePose> pose = poses->find(source);
  SIGHTLINE_TRY(pose.status());
  return std::optional(*pose);
}

Result<Plan> make_plan(const BatchOptions& options, const std::string& config_text,
                       const BatchHooks& hooks, Reporter& reporter) {
  Plan plan;
  plan.options = options;
  plan.config_text = config_text;
  plan.reads.insert(facts_of(options.config).id);
  SIGHTLINE_TRY(add_config(plan, reporter));
  plan.cloud_reading = cloud_options(plan.config.input);
  plan.cloud_reading.decoder = hooks.decode_cloud;
  SIGHTLINE_TRY(
      (options.sources.empty() ? add_input_jobs : add_source_jobs)(plan, hooks, reporter));
  SIGHTLINE_TRY(check_sensors(plan));
  SIGHTLINE_TRY(add_bags(plan, hooks, reporter));
  const bool is_submission = options.format == ResultFormat::kNuScenes;
  if (is_submission) {
    SIGHTLINE_TRY(prefixed(options.config.native(), check_nuscenes_classes(plan.config.classes)));
  }
  for (Job& job : plan.jobs) job.format = options.format;
  if (plan.tracks()) {
    sort_naturally(plan);
    SIGHTLINE_TRY(find_sequence_files(plan, reporter));
  }
  if (is_submission || !options.poses.empty()) SIGHTLINE_TRY(add_poses(plan, reporter));
  if (plan.tracks()) arrange_sequences(plan, reporter);
  if (options.format == ResultFormat::kKitti || !options.calibration.empty()) {
    SIGHTLINE_TRY(add_calibration(plan));
  }
  SIGHTLINE_TRY(add_origins(plan));
  plan.reads.erase(FileFacts().id);
  if (options.picture && plan.config.classes.empty()) {
    plan.palette = class_names_of_tables(plan, reporter);
  }
  return plan;
}

}  // namespace sightline::io::batch
