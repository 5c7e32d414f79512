#include "pipeline/input_chain.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "core/install.hpp"
#include "core/point_access.hpp"
#include "core/pose_rule.hpp"
#include "core/stopwatch.hpp"
#include "pipeline/point_labels.hpp"
#include "sightline/conversions.hpp"
#include "voxel/packed_pillars.hpp"
#include "voxel/pose_transform.hpp"
#include "voxel/voxel_options.hpp"

namespace sightline {
namespace {

bool has_feature(const PipelineConfig& config, PillarQuantity quantity) {
  if (!config.pillar_features) return false;
  const std::vector<PillarFeature>& features = config.pillar_features->features;
  return std::any_of(features.begin(), features.end(),
                     [&](const PillarFeature& feature) { return feature.quantity == quantity; });
}

/// A scan must not pass through to a feature that would take its ring number for a time lag.
PreprocessOptions preprocess_options(const PipelineConfig& config) {
  PreprocessOptions options = config.preprocess;
  const bool needs_time_lag =
      options.past_sweeps > 0 || has_feature(config, PillarQuantity::kTimeLag);
  if (needs_time_lag && options.time_lag == TimeLag::kAuto) options.time_lag = TimeLag::kStamps;
  return options;
}

/// Among other sensors' points, those of one that counts in millimetres would only be out of range.
Status check_in_metres(const ScanMerger::Sensor& sensor) {
  constexpr int kTurns = 48;
  constexpr double kRemote = 1000;
  if (sensor.returns() < kTurns) return {};
  const PointsView& points = sensor.scan.points;
  const RigidTransform mount = to_transform(sensor.scan.rig_from_sensor.value_or(Pose()));
  int returns = 0;
  int remote = 0;
  for (int turn = 0; turn < kTurns; ++turn) {
    const std::optional<Position> at = return_at(points, sampled_point(turn, points.count));
    if (!at) continue;
    const auto [x, y, z] = *at;
    ++returns;
    remote += static_cast<int>(
        std::max(std::abs(mount.moved(0, x, y, z)), std::abs(mount.moved(1, x, y, z))) > kRemote);
  }
  if (returns * 8 < kTurns || remote * 2 <= returns) return {};
  return invalid_argument(
      "{}: most points are more than {} m away, expected metres around the sensor. Convert "
      "millimetres to metres, bring map coordinates to the origin with the sensor's "
      "model_from_sensor, {}",
      sensor.operation, kRemote, kHowToInsist);
}

}  // namespace

int voxel_value_count(const PipelineConfig& config) {
  const bool has_time_lag = preprocess_options(config).time_lag != TimeLag::kAuto;
  return 1 + (has_time_lag ? kTimeLagField : kIntensityField);
}

Status InputChain::configure(const PipelineConfig& config, const HeadSpec& head,
                             const Context& context) {
  context_ = context;
  prepared_.stage_times.reserve(kMostStages);
  const PreprocessOptions options = preprocess_options(config);
  voxel_values_ = voxel_value_count(config);
  SIGHTLINE_TRY(validate(options));
  const bool passes_through = ScanSequence::passes_through(options);
  // A model of raw voxels sees for itself that a cloud which passes through has no intensity.
  const bool reads_raw_voxels = config.network && !config.pillar_features;
  needs_intensity_ =
      has_feature(config, PillarQuantity::kIntensity) || (reads_raw_voxels && !passes_through);
  merged_needs_intensity_ = needs_intensity_ || reads_raw_voxels;
  model_from_rig_ = to_transform(options.model_from_sensor);
  parts_.reserve(std::max<std::size_t>(config.sensors.size(), 1));
  const bool reads_points = head.input == HeadInput::kCloud;
  if (reads_points) fetcher_.emplace();
  if (reads_points && head.labels_points) kept_.emplace();
  head_counts_points_ = reads_points && passes_through;
  // Without a list of features, the caller's network may read any value.
  const auto reads = [&](PillarQuantity quantity) {
    return config.pillar_features ? has_feature(config, quantity) : !reads_points;
  };
  PointScreener screener(options, reads(PillarQuantity::kIntensity) || options.intensity_range,
                         reads(PillarQuantity::kTimeLag) && options.time_lag == TimeLag::kInput,
                         context);
  merger_ = std::make_unique<ScanMerger>(config.sensors, config.input.point_times, options,
                                         screener, context);
  if (reads_points || config.voxels || !passes_through || !config.sensors.empty()) {
    screener_.emplace(std::move(screener));
    if (config.input.check_layout) {
      checks_.emplace(config, has_feature(config, PillarQuantity::kIntensity));
    }
  }
  if (screener_ && !reads_points && voxel_device(context) != Device{}) {
    sequence_ = &device_preprocessor_.emplace(options, context);
    if (!config.voxels) return {};
    const Result<VoxelGrid> grid = make_voxel_grid(*config.voxels);
    SIGHTLINE_TRY(grid.status());
    device_voxels_.emplace(*config.voxels, *grid, config.pillar_features, voxel_values_, context);
    return {};
  }
  sequence_ = &preprocessor_.emplace(options, context);
  if (!config.voxels) return {};
  SIGHTLINE_TRY(install(Voxelizer::create(*config.voxels, context), voxelizer_));
  if (!config.pillar_features) return {};
  return install(PillarStage::create(*config.pillar_features, context), pillars_);
}

std::int64_t InputChain::merged_points(std::int64_t points) const {
  return points * (sequence_->options().past_sweeps + 1);
}

Status InputChain::reserve(std::int64_t points, Growth growth) {
  clear_prepared();
  SIGHTLINE_TRY(sequence_->reserve(points, growth));
  SIGHTLINE_TRY(
      merger_->reserve(points, growth, device_preprocessor_ || sequence_->passes_through()));
  const std::int64_t merged = merged_points(points);
  if (device_voxels_) return device_voxels_->reserve(merged, growth);
  if (fetcher_) fetcher_->reserve(context_, points);
  if (kept_) kept_->reserve(points);
  if (screener_ && preprocessor_) screener_->reserve(points);
  if (!voxelizer_) return {};
  const VoxelOptions& grid = voxelizer_->options();
  SIGHTLINE_TRY(voxelizer_->reserve(merged, growth));
  SIGHTLINE_TRY(voxels_.reserve(grid, merged, voxel_values_, context_));
  if (!pillars_) return {};
  return pillars_->reserve(std::min(merged, grid.max_voxels), grid.max_points, growth);
}

Status InputChain::run(const Frame& frame, const std::vector<Scan>* scans, FrameMemory* memory,
                       bool leaves_counts) {
  clear_prepared();
  reached_preprocessor_ = false;
  uploaded_ = {};
  SIGHTLINE_TRY(merger_->start(frame, scans));
  prepared_.twist = merger_->twist();
  scan_ = merger_->merges() ? PointsView() : merger_->lone_points();
  SIGHTLINE_TRY(check_points("preprocess", scan_, voxel_device(context_)));
  if (device_preprocessor_) return run_on_device(frame, leaves_counts);
  return run_on_host(frame, voxel_device(context_) == Device{} ? memory : nullptr);
}

Status InputChain::preprocess_on_host(const Frame& frame, FrameMemory* memory,
                                      PreprocessedCloud& cloud) {
  if (kept_) grow(*kept_, merger_->merges() ? merger_->points() : scan_.count);
  std::uint8_t* const kept = kept_ ? kept_->data() : nullptr;
  if (merger_->merges()) {
    reached_preprocessor_ = !sequence_->passes_through();
    SIGHTLINE_TRY(reached_preprocessor_ ? preprocessor_->run(frame, *merger_, cloud, memory, kept)
                                        : merger_->write_alone(memory, cloud, kept));
    return merger_->check();
  }
  if (fetcher_) SIGHTLINE_TRY(fetcher_->fetch(context_, scan_));
  Frame screened(scan_, frame);
  if (screener_) screener_->run(screened.points);
  reached_preprocessor_ = true;
  return preprocessor_->run(screened, cloud, memory, kept);
}

Status InputChain::run_on_host(const Frame& frame, FrameMemory* memory) {
  Stopwatch stopwatch;
  PreprocessedCloud cloud;
  SIGHTLINE_TRY(preprocess_on_host(frame, memory, cloud));
  SIGHTLINE_TRY(check_has_intensity());
  take(cloud);
  if (!passed_through()) prepared_.stage_times.push_back(stopwatch.lap("preprocess"));
  if (voxelizer_) {
    SIGHTLINE_TRY(voxelize(model_points_, memory));
    prepared_.stage_times.push_back(stopwatch.lap("voxels"));
  }
  // The scan comes before its sweeps.
  const std::int64_t given = merger_->merges() ? merger_->points() : scan_.count;
  cloud.points.count = given - cloud.non_finite_points - cloud.ego_points;
  list_parts(cloud.points.count);
  if (screener_ || merger_->merges()) SIGHTLINE_TRY(judge({{scan_}, {cloud.points}}));
  if (!pillars_) return {};
  SIGHTLINE_TRY(write_features(memory));
  prepared_.stage_times.push_back(stopwatch.lap("pillar_features"));
  return {};
}

Status InputChain::run_on_device(const Frame& frame, bool leaves_counts) {
  Stopwatch stopwatch;
  std::vector<StageTime>& times = prepared_.stage_times;
  const PointScreen screen = screener_->screen_for(scan_);
  const bool merges = merger_->merges();
  if (merges) {
    SIGHTLINE_TRY(merger_->write_alone(nullptr, uploaded_));
    SIGHTLINE_TRY(merger_->check());
  }
  reached_preprocessor_ = true;
  const Result<DeviceCloud> cloud =
      device_preprocessor_->enqueue(Frame(merges ? uploaded_.points : scan_, frame),
                                    merges ? nullptr : &screen, checks_.has_value());
  SIGHTLINE_TRY(cloud.status());
  SIGHTLINE_TRY(check_has_intensity());
  take(PreprocessedCloud{cloud->points, device_preprocessor_->past_sweeps()});
  prepared_.point_count = count_tensor(cloud->count, context_.device());
  if (!passed_through()) times.push_back(stopwatch.lap("preprocess"));
  if (device_voxels_) {
    const Result<DeviceVoxelStage::Views> views = device_voxels_->enqueue(*cloud);
    SIGHTLINE_TRY(views.status());
    take(*views);
    times.push_back(stopwatch.lap("voxels"));
    if (views->features.shape.rank() != 0) times.push_back(stopwatch.lap("pillar_features"));
  }
  is_pending_ = true;
  if (leaves_counts) return {};
  SIGHTLINE_TRY(collect());
  times.back().seconds += stopwatch.lap({}).seconds;
  return {};
}

Status InputChain::collect() {
  is_pending_ = false;
  PreprocessedCloud cloud;
  SIGHTLINE_TRY(device_preprocessor_->collect(cloud));
  cloud.non_finite_points += uploaded_.non_finite_points;
  cloud.ego_points += uploaded_.ego_points;
  take(cloud);
  prepared_.point_count = {};
  if (device_voxels_) take(device_voxels_->collect(cloud.points.count));
  const ScanKernel& kernel = device_preprocessor_->kernel();
  screener_->take_tally(kernel.tally().screen);
  return judge(kernel.samples());
}

Status InputChain::settle(DropCounts& dropped) {
  if (head_counts_points_ && !merger_->merges()) {
    dropped.non_finite_points =
        std::max<std::int64_t>(dropped.non_finite_points - dropped.no_return_points, 0);
  }
  if (!is_pending_) return {};
  SIGHTLINE_TRY(collect());
  for (const DropCause& cause : kDropCauses) dropped.*cause.count += prepared_.dropped.*cause.count;
  return check_suits_network();
}

/// Once the other stages have counted what they dropped.
Status InputChain::judge(const ScanSamples& samples) {
  if (merger_->merges()) return judge_merged(samples.model);
  DropCounts& dropped = prepared_.dropped;
  dropped.no_return_points = screener_->no_returns();
  if (!head_counts_points_) dropped.non_finite_points -= dropped.no_return_points;
  returns_ = scan_.count - dropped.no_return_points - dropped.non_finite_points;
  SIGHTLINE_TRY(prefixed("pipeline", screener_->check_not_far_off(returns_)));
  return checks_ ? checks_->run(samples, dropped) : Status();
}

/// Each scan answers for the values that it was given, and the merged one for where it lies.
Status InputChain::judge_merged(const CloudSample& merged) {
  DropCounts& dropped = prepared_.dropped;
  merger_->count_drops(dropped);
  dropped.non_finite_points -= dropped.no_return_points;
  if (!checks_) return {};
  for (const ScanMerger::Sensor& sensor : merger_->sensors()) {
    if (!sensor.takes_part) continue;
    DropCounts own;
    own.no_return_points = sensor.tally.screen.no_returns;
    own.non_finite_points = sensor.scan.points.count - sensor.returns() - own.no_return_points;
    SIGHTLINE_TRY(prefixed(sensor.operation, checks_->run({{sensor.scan.points}, {}}, own)));
    if (merger_->sensors().size() > 1) SIGHTLINE_TRY(check_in_metres(sensor));
    if (!sensor.config.name.empty()) SIGHTLINE_TRY(check_ground(sensor));
  }
  DropCounts together;
  together.out_of_range_points = dropped.out_of_range_points;
  return checks_->run({merged, merged}, together);
}

/// A mount that came with the scan is the vehicle's own, so its height is the whole rig's matter.
Status InputChain::check_ground(const ScanMerger::Sensor& sensor) const {
  const std::optional<Pose>& stated = sensor.config.model_from_sensor;
  const Pose used = sensor.scan.rig_from_sensor.value_or(Pose());
  const bool is_stated = stated && is_same_pose(used, sensor.rig_from_sensor);
  const Result<Pose> mount =
      is_stated ? *stated : compose(sequence_->options().model_from_sensor, used);
  SIGHTLINE_TRY(mount.status());
  return prefixed(sensor.operation,
                  checks_->check_ground({sensor.scan.points}, {sensor.config.name, *mount,
                                                               /*is_applied=*/false, is_stated}));
}

void InputChain::list_parts(std::int64_t scan_rows) {
  parts_.clear();
  for (const ScanMerger::Sensor& sensor : merger_->sensors()) {
    if (!sensor.takes_part) continue;
    ScanPart& part = parts_.emplace_back();
    part.count = merger_->merges() ? sensor.counts.written : scan_rows;
    const auto [x, y, z] = sensor.scan.rig_from_sensor.value_or(Pose()).translation;
    for (int axis = 0; axis < 3; ++axis) part.sensor[axis] = model_from_rig_.moved(axis, x, y, z);
  }
}

Status InputChain::place_labels(FrameReport& report) const {
  if (!kept_) return {};
  const auto points = static_cast<std::size_t>(model_points_.count);
  if (report.point_ground.size() != points || report.point_clusters.size() != points) {
    return invalid_argument(
        "pipeline: the head gave {} ground flags and {} clusters, expected {} of each",
        report.point_ground.size(), report.point_clusters.size(), points);
  }
  if (!passed_through()) spread_point_labels(*merger_, kept_->data(), report);
  return {};
}

Status InputChain::check_suits_network() const {
  if (merger_->merges()) return prefixed("pipeline", merger_->check_not_faint());
  if (!screener_ || is_pending_) return {};
  return prefixed("pipeline", screener_->check_not_faint(returns_));
}

/// Preprocessing fills in a missing intensity, which a network must not take for a real one.
Status InputChain::check_has_intensity() const {
  if (!(merger_->merges() ? merged_needs_intensity_ : needs_intensity_)) return {};
  for (const ScanMerger::Sensor& sensor : merger_->sensors()) {
    const PointsView& scan = sensor.scan.points;
    if (!sensor.takes_part || scan.count == 0 || scan.field_count > kIntensityField) continue;
    return invalid_argument(
        "{}: points have {} values, expected a fourth for the intensity feature",
        sensor.config.name.empty() ? "pipeline" : sensor.operation, scan.field_count);
  }
  return {};
}

void InputChain::take(const PreprocessedCloud& cloud) {
  model_points_ = cloud.points;
  prepared_.points = passed_through() ? scan_ : cloud.points;
  prepared_.past_sweeps = cloud.past_sweeps;
  prepared_.dropped.non_finite_points = cloud.non_finite_points;
  prepared_.dropped.ego_points = cloud.ego_points;
}

void InputChain::take(const VoxelAssignment& assignment) {
  prepared_.coords = assignment.coords;
  prepared_.counts = assignment.counts;
  prepared_.point_voxels = assignment.point_voxels;
  DropCounts& dropped = prepared_.dropped;
  dropped.non_finite_points += assignment.dropped.non_finite;
  dropped.out_of_range_points = assignment.dropped.out_of_range;
  dropped.beyond_max_voxels = assignment.dropped.over_max_voxels;
  dropped.beyond_max_points = assignment.dropped.over_max_points;
}

void InputChain::take(const DeviceVoxelStage::Views& views) {
  take(views.assignment);
  prepared_.voxels = views.values;
  prepared_.pillar_features = views.features;
  prepared_.voxel_count = views.voxel_count;
}

Status InputChain::voxelize(PointsView points, FrameMemory* memory) {
  points.field_count = std::clamp(points.field_count, 0, voxel_values_);
  VoxelAssignment assignment;
  if (memory != nullptr) {
    SIGHTLINE_TRY(voxelizer_->assign(points, assignment));
    SIGHTLINE_TRY(gather(points, assignment, *memory));
  } else {
    SIGHTLINE_TRY(voxelizer_->run(points, voxels_));
    prepared_.voxels = voxels_.values();
    assignment = {voxels_.size(), voxels_.coords(), voxels_.counts(), voxels_.point_voxels(),
                  voxels_.dropped()};
  }
  take(assignment);
  return {};
}

Status InputChain::gather(const PointsView& points, const VoxelAssignment& assignment,
                          FrameMemory& memory) {
  if (!pillars_) {
    const TensorView room =
        room_in(memory, FrameMemory::Part::kVoxels,
                values_shape(voxelizer_->options(), assignment.voxel_count, points.field_count));
    prepared_.voxels = room;
    return voxelizer_->gather(points, room);
  }
  const DroppedPoints& lost = assignment.dropped;
  const std::int64_t kept = points.count - lost.non_finite - lost.out_of_range -
                            lost.over_max_voxels - lost.over_max_points;
  const TensorView room = room_in(memory, FrameMemory::Part::kVoxels, {kept, points.field_count});
  prepared_.kept_points = room;
  packed_ = PackedPillars::gather(*voxelizer_, points, static_cast<float*>(room.data));
  return {};
}

Status InputChain::write_features(FrameMemory* memory) {
  if (memory == nullptr) return pillars_->run(voxels_, prepared_.pillar_features);
  const auto width = static_cast<std::int64_t>(pillars_->options().features.size());
  const TensorView room = room_in(*memory, FrameMemory::Part::kPillarFeatures,
                                  {packed_.size, packed_.max_points, width});
  prepared_.pillar_features = room;
  return PackedPillars::write_features(*pillars_, packed_, model_points_.count,
                                       static_cast<float*>(room.data));
}

void InputChain::abandon_frame() {
  // A kernel may still be reading the caller's cloud. The frame has its failure already.
  if (voxel_device(context_) != Device{}) (void)context_.synchronize();
  if (reached_preprocessor_) sequence_->undo_last_run();
  merger_->undo_start();
  clear_prepared();
}

void InputChain::reset() {
  merger_->reset();
  sequence_->reset();
}

void InputChain::clear_prepared() {
  is_pending_ = false;
  std::vector<StageTime> times = std::move(prepared_.stage_times);
  times.clear();
  prepared_ = {};
  prepared_.stage_times = std::move(times);
}

}  // namespace sightline
