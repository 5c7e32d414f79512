#include "test/soak/workloads.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <memory>
#include <random>
#include <thread>

#include "backends/context_access.hpp"
#include "core/errors.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "test/support/head_frames.hpp"
#include "test/support/scenes.hpp"

namespace sightline::soak {
namespace {

using Random = std::mt19937_64;
using RunFrame = decltype(Sample::run);

constexpr int kPoints = 20'000;
constexpr int kPeaks = 1000;
constexpr int kBoxes = 2500;
constexpr int kSourceBoxes = 600;
constexpr int kTrackedBoxes = 100;
constexpr int kRigPoints = 6000;

constexpr std::string_view kPillarsYaml = R"(
version: 1
classes: [car, pedestrian]
preprocess:
  intensity_scale: 0.5
  ego_box: {range: [-4, -2, -3, 4, 2, 1]}
voxels: {range: [-32, -32, -3, 32, 32, 1], voxel_size: [0.8, 0.8, 4], max_points: 6, max_voxels: 1500}
pillar_features: openpcdet
head:
  type: anchor
  convention: openpcdet
  stride: 1
  layout: channels_first
  anchors: [{size: [3.9, 1.6, 1.56], bottom: -1.78, rotations: [0, 1.57]}]
  score_threshold: 0.65
  top_k: 1000
nms: [{metric: iou_bev, threshold: 0.1, max_keep: 300}]
)";

constexpr std::string_view kBoxesYaml = R"(
version: 1
classes: [car, pedestrian, cyclist, truck]
head: {type: boxes, score_threshold: 0.06, class_thresholds: {truck: 0.2}}
nms:
  - {metric: iou_3d, threshold: 0.4, per_class: true, max_keep_per_group: 200}
  - {metric: iou_bev, soft: {decay: gaussian, min_score: 0.05}, size_factors: {pedestrian: 2}}
  - {metric: circle, threshold: 0.4}
  - {metric: on_sight, threshold: 0.3}
relabel: [{from: car, to: truck, min_area: 9}]
)";

constexpr std::string_view kFusionYaml = R"(
version: 1
classes: [car, pedestrian, cyclist, truck]
head: {type: boxes, score_threshold: 0.06}
nms: [{metric: iou_bev, threshold: 0.7}]
fusion:
  threshold: 0.3
  sources: [{weight: 2}, {time_offset: 0.1, pose: {translation: [0.1, 0, 0]}}, {flip_y: true}]
)";

constexpr std::string_view kTrackerYaml = R"(
version: 1
head: {type: boxes}
tracker: {max_tracks: 120, predict: {}}
)";

constexpr std::string_view kSensorsYaml = R"(sensors={
  top: {},
  front: {model_from_sensor: {translation: [0.2, 0, 0]}, intensity_scale: 0.5},
  rear: {ego_box: {range: [-4, -2, -3, 4, 2, 1]}, point_times: {origin: first_point}}})";

int between(Random& random, int least, int most) {
  return std::uniform_int_distribution<int>(least, most)(random);
}

int size_for(Flavour flavour, int capacity, Random& random) {
  if (flavour == Flavour::kEmpty) return 0;
  if (flavour == Flavour::kOversized) return between(random, capacity + 1, 2 * capacity);
  // Often exactly full, or tiny.
  const int size = between(random, -capacity / 10, capacity + capacity / 10);
  return size > 0 ? std::min(size, capacity) : between(random, 1, 20);
}

/// Spoils from one value in a hundred to all of them.
void spoil(float* values, std::int64_t count, Random& random) {
  constexpr float kSpoilt[] = {NAN, NAN, INFINITY, -INFINITY, 3e38F};
  const int odds = std::max(between(random, -10, 100), 1);
  for (std::int64_t index = 0; index < count; ++index) {
    if (random() % odds == 0) values[index] = kSpoilt[random() % std::size(kSpoilt)];
  }
}

std::vector<float> thinned(const std::vector<float>& scan, int capacity, Flavour flavour,
                           Random& random) {
  const std::size_t count = size_for(flavour, capacity, random);
  const std::size_t total = scan.size() / 4;
  const std::size_t start = random() % total;
  std::vector<float> values(4 * count);
  for (std::size_t point = 0; point < count; ++point) {
    std::copy_n(&scan[(start + point * total / count) % total * 4], 4, &values[4 * point]);
  }
  if (flavour == Flavour::kNanRidden) spoil(values.data(), std::int64_t{4} * count, random);
  return values;
}

RunFrame cloud_frame(const std::vector<float>& scan, Flavour flavour, Random& random) {
  std::vector<float> values = thinned(scan, kPoints, flavour, random);
  const int fields = flavour == Flavour::kMalformed ? 2 : 4;
  return [values = std::move(values), fields](Pipeline& pipeline, Detections& detections) {
    const auto points = static_cast<std::int64_t>(values.size() / 4);
    return pipeline.run(Frame(PointsView::from_floats(values.data(), points, fields)), detections);
  };
}

/// Two frames of a drive, with points that have times. One sensor may be missing or late, or bring
/// its own mount. It gives the second frame's result, which has the first as a sweep.
RunFrame rig_frames(const std::vector<float>& scan, Flavour flavour, Random& random) {
  struct Drive {
    std::vector<float> values;
    std::vector<std::uint32_t> times;
    std::array<RigFrame, 2> frames;
  };
  const auto drive = std::make_shared<Drive>();
  drive->values = thinned(scan, kRigPoints, flavour, random);
  const auto count = static_cast<std::int64_t>(drive->values.size() / 4);
  for (std::int64_t point = 0; point < count; ++point) {
    drive->times.push_back(static_cast<std::uint32_t>(point * 100'000'000 / count));
  }
  constexpr std::string_view kNames[] = {"rear", "top", "front"};
  std::int64_t stamp_ns = 1'700'000'000'000'000'000;
  for (RigFrame& frame : drive->frames) {
    const bool is_first = &frame == drive->frames.data();
    frame.stamp_ns = stamp_ns += 100'000'000;
    frame.world_from_sensor = is_first ? Pose() : Pose{{0.3, 0, 0}, {1, 0, 0, 0.002}};
    for (int part = 0; part < 3; ++part) {
      const std::int64_t first = count * part / 3;
      frame.scans.push_back(
          {kNames[part],
           PointsView::from_floats(drive->values.data() + 4 * first, count * (part + 1) / 3 - first,
                                   4),
           {drive->times.data() + first, sizeof(std::uint32_t), DataType::kUint32},
           stamp_ns - std::int64_t{10'000'000} * part});
    }
    const int mishap = is_first ? 0 : between(random, 0, 4);
    if (mishap == 1) frame.scans.pop_back();
    if (mishap == 2) frame.scans.back().stamp_ns = 0;
    if (mishap == 3) frame.scans.back().rig_from_sensor = Pose{{0, 0.1, 0}};
  }
  if (flavour == Flavour::kMalformed) drive->frames.back().scans[0].sensor = "roof";
  return [drive](Pipeline& pipeline, Detections& detections) {
    pipeline.reset();
    SIGHTLINE_TRY(pipeline.run_clouds(drive->frames[0], detections));
    return pipeline.run_clouds(drive->frames[1], detections);
  };
}

RunFrame center_frame(const CenterHeadOptions& options, Flavour flavour, Random& random) {
  auto frame = std::make_shared<test::HeadFrame>(options);
  const int tenths =
      flavour == Flavour::kOversized ? between(random, -5, 10) : between(random, -50, -20);
  if (flavour != Flavour::kEmpty) {
    frame->randomize(static_cast<unsigned>(random()), static_cast<float>(tenths) / 10);
  }
  constexpr DataType kTypes[] = {DataType::kFloat32, DataType::kFloat16, DataType::kInt8};
  if (flavour == Flavour::kNanRidden) {
    for (const char* name : {"heatmap0", "size1", "yaw0", "velocity1"}) {
      std::vector<float>& values = frame->values(name);
      spoil(values.data(), static_cast<std::int64_t>(values.size()) / 2, random);
    }
  }
  HeadTensors tensors =
      frame->tensors(kTypes[between(random, 0, flavour == Flavour::kNanRidden ? 1 : 2)]);
  if (flavour == Flavour::kMalformed) --tensors[random() % tensors.size()].tensor.shape[2];
  return [frame, tensors = std::move(tensors)](Pipeline& pipeline, Detections& detections) {
    return pipeline.run(tensors, detections);
  };
}

void add_source_columns(Candidates& scene) {
  scene.extras = {{"source"}, {"vx", scene.scores}, {"vy", scene.scores}};
  for (int row = 0; row < scene.size(); ++row)
    scene.extras[0].values.push_back(static_cast<float>(row % 3));
}

RunFrame boxes_frame(Flavour flavour, Random& random, bool has_sources = false) {
  const int count = size_for(flavour, has_sources ? kSourceBoxes : kBoxes, random);
  Candidates scene = test::detector_scene(count, between(random, 1, 200), 50, random());
  if (flavour == Flavour::kNanRidden) {
    spoil(scene.scores.data(), count, random);
    spoil(scene.boxes.field(static_cast<BoxField>(random() % kBoxFields)), count, random);
  }
  if (flavour == Flavour::kMalformed) scene.labels[random() % count] = 4;
  if (has_sources) add_source_columns(scene);
  return [scene = std::move(scene)](Pipeline& pipeline, Detections& detections) {
    return pipeline.run(scene.view(), detections);
  };
}

/// A short sequence, whose stamps may repeat, go back or jump. It gives its last frame's result.
RunFrame tracked_frames(Flavour flavour, Random& random) {
  const int count = size_for(flavour, kTrackedBoxes, random);
  const int objects = between(random, 1, kTrackedBoxes);
  std::vector<Candidates> frames(4, test::detector_scene(count, objects, 50, random()));
  for (Candidates& frame : frames) {
    frame.frame.stamp_ns =
        std::int64_t{100'000'000} * between(random, 0, 9) * between(random, 1, 3);
    frame.frame.world_from_sensor = Pose{{between(random, 0, 9) / 10.0, 0, 0}};
    for (std::int32_t& label : frame.labels) label += between(random, 0, 4) / 4;
    if (flavour != Flavour::kNanRidden) continue;
    spoil(frame.boxes.field(static_cast<BoxField>(random() % kBoxFields)), count, random);
  }
  if (flavour == Flavour::kMalformed) frames.back().scores[random() % count] = 7;
  return [frames = std::move(frames)](Pipeline& pipeline, Detections& detections) {
    pipeline.reset();
    for (const Candidates& frame : frames) SIGHTLINE_TRY(pipeline.run(frame.view(), detections));
    return Status();
  };
}

PipelineConfig center_config() {
  PipelineConfig config;
  config.classes = {"car", "pedestrian", "cyclist"};
  config.head.type = HeadType::kCenter;
  config.head.score_threshold = 0.35F;
  config.head.center = test::center_options(CenterConvention::kMmdet3d, 32, 32, {{0}, {1, 2}});
  config.head.center.velocity = true;
  NmsStep& step = config.nms.emplace_back();
  step.threshold = 0.2;
  step.per_task = true;
  step.top_k_per_group.each = 500;
  NmsStep& vote = config.nms.emplace_back();
  vote.threshold = 0.05;
  vote.vote_above = 0.1;
  return config;
}

Outcome run_alone(PipelineConfig config, Growth growth, const RunFrame& run) {
  config.capacity.growth = growth;
  Pipeline pipeline = required(make_pipeline(config, {}));
  Outcome outcome;
  outcome.status = run(pipeline, outcome.detections);
  return outcome;
}

StatusCode code_for(Flavour flavour, Growth growth) {
  if (flavour == Flavour::kMalformed) return StatusCode::kInvalidArgument;
  const bool too_large = flavour == Flavour::kOversized && growth == Growth::kFixed;
  return too_large ? StatusCode::kCapacityExceeded : StatusCode::kOk;
}

Workload deal(std::string name, PipelineConfig config, CapacityConfig capacity, int deck_size,
              const std::function<RunFrame(Flavour)>& make_frame) {
  constexpr Flavour kHand[kLeastDeck] = {Flavour::kPlain, Flavour::kOversized, Flavour::kNanRidden,
                                         Flavour::kEmpty, Flavour::kMalformed, Flavour::kNanRidden};
  config.capacity = capacity;
  Workload workload{std::move(name), config, {}};
  std::int64_t detections = 0;
  for (int index = 0; index < deck_size; ++index) {
    const Flavour flavour = kHand[index % kLeastDeck];
    RunFrame run = make_frame(flavour);
    const Sample& sample =
        workload.deck.emplace_back(Sample{flavour, run, run_alone(config, Growth::kGrow, run),
                                          run_alone(config, Growth::kFixed, run)});
    detections += sample.if_fixed.detections.size();
    for (const Growth growth : {Growth::kGrow, Growth::kFixed}) {
      const Status& status = sample.alone(growth).status;
      if (status.code() == code_for(flavour, growth)) continue;
      throw std::runtime_error(fmt::format("{}: frame {} gives '{}', expected {}", workload.name,
                                           index, status.message(),
                                           to_string(code_for(flavour, growth))));
    }
  }
  if (detections == 0) throw std::runtime_error(workload.name + ": no frame gives a detection");
  config.head.score_threshold = 0.7F;
  if (!config.nms.empty()) config.nms.front().threshold /= 2;
  workload.changed = static_cast<const LiveSettings&>(config);
  workload.first_if_changed = run_alone(config, Growth::kFixed, workload.deck.front().run);
  return workload;
}

template <class T>
bool same_bits(const T* a, const T* b, std::size_t count) {
  return count == 0 || std::memcmp(a, b, count * sizeof(T)) == 0;
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && same_bits(a.data(), b.data(), a.size());
}

}  // namespace

std::vector<Workload> make_workloads(int deck_size, std::uint64_t seed) {
  Random random(seed);
  const std::vector<float> scan = io::simulate_street_scan(seed).points;
  const auto cloud = [&](Flavour flavour) { return cloud_frame(scan, flavour, random); };
  const PipelineConfig geometric =
      required(load_config(SIGHTLINE_SOURCE_DIR "/configs/geometric.yaml",
                           {"bev.range=[-25.6, -25.6, -5, 25.6, 25.6, 5]"}));
  const PipelineConfig center = center_config();
  std::vector<Workload> all;
  all.push_back(deal("geometric", geometric, {kPoints, 0}, deck_size, cloud));
  all.push_back(
      deal("pillars", required(parse_config(kPillarsYaml)), {kPoints, 0}, deck_size, cloud));
  all.push_back(deal("center", center, {0, kPeaks}, deck_size, [&](Flavour flavour) {
    return center_frame(center.head.center, flavour, random);
  }));
  all.push_back(deal("boxes", required(parse_config(kBoxesYaml)), {0, kBoxes}, deck_size,
                     [&](Flavour flavour) { return boxes_frame(flavour, random); }));
  all.push_back(deal("fusion", required(parse_config(kFusionYaml)), {0, kSourceBoxes}, deck_size,
                     [&](Flavour flavour) { return boxes_frame(flavour, random, true); }));
  all.push_back(deal("tracker", required(parse_config(kTrackerYaml)), {0, kTrackedBoxes}, deck_size,
                     [&](Flavour flavour) { return tracked_frames(flavour, random); }));
  const PipelineConfig rig =
      required(parse_config(kPillarsYaml, {std::string(kSensorsYaml), "preprocess.past_sweeps=1"}));
  all.push_back(deal("sensors", rig, {kRigPoints, 0}, deck_size,
                     [&](Flavour flavour) { return rig_frames(scan, flavour, random); }));
  return all;
}

Detections warm_detections(Pipeline& pipeline) {
  Detections detections = required(pipeline.make_detections());
  if (!pipeline.config().fusion) return detections;
  Candidates no_boxes;
  add_source_columns(no_boxes);
  const Status status = pipeline.run(no_boxes.view(), detections);
  if (!status.ok()) throw std::runtime_error(status.message());
  return detections;
}

Result<Pipeline> make_pipeline(const PipelineConfig& config, const Context& context, Fault fault) {
  return catch_out_of_memory([&]() -> Result<Pipeline> {
    Result<Pipeline> pipeline = Pipeline::create(config, context);
    if (!pipeline.ok() || !config.pillar_features) return pipeline;
    Result<std::shared_ptr<Network>> network = make_stand_in_network(config, context, fault);
    SIGHTLINE_TRY(network.status());
    pipeline->set_network(*std::move(network));
    return pipeline;
  });
}

bool matches(const Status& status, const Detections& detections, const Outcome& expected) {
  const Detections& a = detections;
  const Detections& b = expected.detections;
  if (status.code() != expected.status.code() || status.message() != expected.status.message() ||
      a.size() != b.size() || a.candidate_count != b.candidate_count ||
      !same_bits(&a.dropped, &b.dropped, 1) || !same_bits(a.scores, b.scores) ||
      !same_bits(a.labels, b.labels) || !same_bits(a.candidate_indices, b.candidate_indices)) {
    return false;
  }
  for (int row = 0; row < kBoxFields; ++row) {
    const auto field = static_cast<BoxField>(row);
    if (!same_bits(a.boxes.field(field), b.boxes.field(field), a.size())) return false;
  }
  // A failure leaves the extras empty, with whatever names they had.
  if (!status.ok()) {
    return std::all_of(a.extras.begin(), a.extras.end(),
                       [](const Extra& extra) { return extra.size() == 0; });
  }
  return std::equal(a.extras.begin(), a.extras.end(), b.extras.begin(), b.extras.end(),
                    [](const Extra& one, const Extra& other) {
                      return one.name == other.name && same_bits(one.values, other.values) &&
                             same_bits(one.integers, other.integers);
                    });
}

Context context_with(int threads) {
  ContextOptions options;
  options.threads = threads;
  Context context = required(Context::create(options));
  std::atomic<int> started{0};
  threads_of(context).run(threads, [&](int /*index*/) {
    for (++started; started < threads;) std::this_thread::yield();
  });
  return context;
}

}  // namespace sightline::soak
