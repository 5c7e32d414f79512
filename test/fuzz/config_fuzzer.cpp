// Configs, and the pipelines that they make. A line "#set KEY=VALUE" is an override.
#include <algorithm>
#include <cmath>
#include <limits>

#include "heads/anchor/plan.hpp"
#include "heads/center/plan.hpp"
#include "heads/query/plan.hpp"
#include "sightline/pipeline.hpp"
#include "sightline/resolved_config.hpp"
#include "test/fuzz/harness.hpp"
#include "test/support/head_frames.hpp"
#include "yaml/tree.hpp"

namespace sightline::fuzz {
namespace {

using Overrides = std::vector<std::string>;

Overrides overrides_in(std::string_view input) {
  constexpr std::string_view kMark = "#set ";
  Overrides overrides;
  for (std::size_t at = 0; (at = input.find(kMark, at)) != std::string_view::npos;) {
    at += kMark.size();
    overrides.emplace_back(input.substr(at, input.find('\n', at) - at));
  }
  return overrides;
}

bool same_tree(const yaml::TreeNode& a, const yaml::TreeNode& b) {
  return a.kind == b.kind && a.key == b.key && a.text == b.text &&
         std::equal(a.children.begin(), a.children.end(), b.children.begin(), b.children.end(),
                    same_tree);
}

void require_survives_resolving(std::string_view input, const Overrides& overrides) {
  const InputFile file(input);
  const std::string text = must(resolve_config(InputFile::as(".yaml"), overrides));
  yaml::TreeNode tree = must(yaml::parse_tree(input, "input"));
  for (const std::string& entry : overrides) FUZZ_REQUIRE(yaml::apply_override(entry, tree).ok());
  FUZZ_REQUIRE(same_tree(tree, must(yaml::parse_tree(text, "resolved"))), text);
  must(parse_config(text));
}

template <class Options>
bool has_small_maps(const Options& options) {
  std::int64_t values = 0;
  for (const ExpectedTensor& tensor : expected_tensors(options)) {
    const MapShape& shape = tensor.shape;
    const int anchors = shape.layout == TensorLayout::kAnchorsFirst ? shape.anchors : 1;
    values += std::int64_t{tensor.channels} * anchors * shape.rows * shape.columns;
  }
  return values <= 10'000;
}

/// Whether a pipeline would be quick to make and run.
bool is_small(const PipelineConfig& config) {
  if (config.runtime.backend != "cpu" || config.runtime.threads > 2) return false;
  if (config.capacity.points > 2000 || config.capacity.candidates > 2000) return false;
  if (config.tracker && config.tracker->max_tracks > TrackerOptions().max_tracks) return false;
  if (config.voxels && config.voxels->max_points > 64) return false;
  if (config.head.type == HeadType::kAnchor) return has_small_maps(config.head.anchor);
  if (config.head.type == HeadType::kCenter) return has_small_maps(config.head.center);
  if (config.head.type == HeadType::kQuery) return has_small_maps(config.head.query);
  const std::array<float, 6>& range = config.bev.range;
  const float cells =
      (range[3] - range[0]) / config.bev.cell_size * ((range[4] - range[1]) / config.bev.cell_size);
  return config.head.type == HeadType::kBoxes || cells <= 10'000;
}

/// Ground, a car's side standing on it, and points that no stage may trip over.
std::vector<float> make_cloud() {
  constexpr float kHuge = std::numeric_limits<float>::max();
  std::vector<float> values{NAN, 0, 0, 0, 0, 0, 0, 0, 0, 0, kHuge, -kHuge, 1, INFINITY, 0};
  for (int row = 0; row < 6; ++row) {
    for (int column = 0; column < 12; ++column) {
      const auto across = static_cast<float>(column);
      const auto up = static_cast<float>(row);
      values.insert(values.end(), {1 + up, across / 2 - 3, -1.7F, 0.1F, 0});
      values.insert(values.end(), {2 + across / 3, 2, up / 4 - 1.4F, 0.8F, 0});
    }
  }
  return values;
}

Candidates make_candidates(const PipelineConfig& config) {
  Candidates candidates;
  const int classes = std::max(static_cast<int>(config.classes.size()), 1);
  for (int box = 0; box < 12; ++box) {
    const auto step = static_cast<float>(box);
    candidates.push_back({-3 - step / 2, 1, 0, 4, 2, 1.5F, step / 8}, 1 - step / 13, box % classes);
  }
  candidates.push_back({NAN, 0, 0, 1, 1, 1, 0}, 1, 0);
  return candidates;
}

/// Whether the config does not suit the frame, and the message names the setting that would.
bool names_a_cure(const Status& status) {
  constexpr std::string_view kCures[] = {"input.check_layout", "preprocess.model_from_sensor",
                                         "preprocess.intensity_range", "output.frame"};
  return status.code() == StatusCode::kInvalidArgument &&
         std::any_of(std::begin(kCures), std::end(kCures), [&](std::string_view key) {
           return status.message().find(key) != std::string::npos;
         });
}

/// A frame may only fail for that, or for want of room or of what a tracker needs, such as a stamp.
/// One that succeeds gives a sound result.
template <class Input>
void check_frame(Pipeline& pipeline, const Input& input) {
  Detections result;
  const Status status = pipeline.run(input, result);
  if (status.code() == StatusCode::kCapacityExceeded || names_a_cure(status)) return;
  if (pipeline.config().tracker && status.message().rfind("tracker: ", 0) == 0) return;
  FUZZ_REQUIRE(status.ok(), status.message());
  const std::vector<std::int64_t>& indices = result.candidate_indices;
  const std::int64_t kept = result.size() - std::count(indices.begin(), indices.end(), -1);
  const DropCounts& lost = result.dropped;
  FUZZ_REQUIRE(result.candidate_count == kept + lost.invalid_boxes + lost.low_score_boxes +
                                             lost.beyond_top_k + lost.beyond_max_keep +
                                             lost.suppressed + lost.out_of_range_boxes +
                                             lost.weak_yaw_boxes);
  FUZZ_REQUIRE(std::is_sorted(result.scores.rbegin(), result.scores.rend()));
  const std::size_t classes = pipeline.config().classes.size();
  for (std::int64_t box = 0; box < result.size(); ++box) {
    FUZZ_REQUIRE(classes == 0 || static_cast<std::size_t>(result.labels.at(box)) < classes);
    FUZZ_REQUIRE(result.candidate_indices.at(box) < pipeline.candidates().size());
    FUZZ_REQUIRE(std::isfinite(result.boxes[box].x) && !std::isnan(result.scores.at(box)));
  }
}

void check_clouds(Pipeline& pipeline) {
  static const std::vector<float> cloud = make_cloud();
  const auto count = static_cast<std::int64_t>(cloud.size() / 5);
  Frame frame(PointsView::from_floats(cloud.data(), count, 5));
  frame.world_from_sensor.emplace();
  for (const std::int64_t stamp : {0, 100'000'000}) {
    frame.stamp_ns = stamp;
    if (has_bev_grid(pipeline.config().head.type)) {
      check_frame(pipeline, frame);
    } else if (const Status status = pipeline.prepare(frame); !status.ok()) {
      FUZZ_REQUIRE(status.code() == StatusCode::kCapacityExceeded || names_a_cure(status),
                   status.message());
    }
  }
}

template <class Options>
void check_head(Pipeline& pipeline, const Options& options) {
  test::HeadFrame frame(options);
  frame.randomize(1, -2);
  check_frame(pipeline, frame.tensors());
}

void check_pipeline(const PipelineConfig& config) {
  Pipeline pipeline = must(Pipeline::create(config));
  check_frame(pipeline, make_candidates(config).view());
  check_clouds(pipeline);
  if (config.head.type == HeadType::kAnchor) check_head(pipeline, config.head.anchor);
  if (config.head.type == HeadType::kCenter) check_head(pipeline, config.head.center);
  if (config.head.type == HeadType::kQuery) check_head(pipeline, config.head.query);
}

}  // namespace

void fuzz_one(std::string_view input) {
  const Overrides overrides = overrides_in(input);
  const Result<PipelineConfig> config = [&] {
    const MemoryLimit limit(64 << 20);
    return parse_config(input, overrides, "input");
  }();
  const bool blames_override = config.status().message().rfind("override '", 0) == 0;
  if (!accepted(config.status(), blames_override ? "override '" : "input:")) return;
  require_survives_resolving(input, overrides);
  if (is_small(*config)) check_pipeline(*config);
}

}  // namespace sightline::fuzz
