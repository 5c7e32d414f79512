// What a Pipeline does, as a struct or as YAML. docs/configuration.md describes each key.
//
// Each section's own header has its units and ranges. A config is a plain value, which threads may
// share while none changes it, and any thread may call the functions here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sightline/bev.hpp"
#include "sightline/candidate_filter.hpp"
#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/fusion_options.hpp"
#include "sightline/geometric_head.hpp"
#include "sightline/head.hpp"
#include "sightline/head_options.hpp"
#include "sightline/network_config.hpp"
#include "sightline/nms.hpp"
#include "sightline/nms_steps.hpp"
#include "sightline/obstacle_head.hpp"
#include "sightline/output.hpp"
#include "sightline/pillars.hpp"
#include "sightline/preprocess.hpp"
#include "sightline/sensors.hpp"
#include "sightline/status.hpp"
#include "sightline/step.hpp"
#include "sightline/suppression.hpp"
#include "sightline/tracker_options.hpp"
#include "sightline/voxels.hpp"

namespace sightline {

/// About the files and sensors that frames come from.
struct InputConfig {
  /// The values of each point in a file that does not state them, such as a .bin: 3 to
  /// kMaxPointFields.
  int values_per_point = 4;
  /// Whether that was given, rather than left at its default. It is no YAML key.
  bool states_values_per_point = false;
  /// Their type: float16, float32 or float64.
  DataType value_type = DataType::kFloat32;
  /// If false, such a file is read as stated even when another reading clearly fits it better.
  bool check_layout = true;
  /// The model was trained on what a camera sees, so a run with a calibration crops clouds to that.
  bool crop_to_camera = false;
  /// What the detector uses, for a nuScenes submission: "lidar", "camera", "radar", "map" and
  /// "external".
  std::vector<std::string> modalities{"lidar"};
  /// For every sensor that has none of its own.
  PointTimeOptions point_times;
};

/// Where the candidates come from.
enum class HeadType {
  kBoxes,      ///< The caller brings them ready-made.
  kGeometric,  ///< They are fitted to a cloud, without weights.
  kAnchor,     ///< They are decoded from a network's anchor head, as of PointPillars or SECOND.
  kCenter,     ///< They are decoded from a network's centre head, as of CenterPoint.
  kQuery,      ///< They are decoded from a network's queries, as of TransFusion or BEVFormer.
  kObstacles,  ///< They bound whatever stands on the ground in a cloud.
};

/// "boxes", "geometric", "anchor", "center", "query" or "obstacles".
SIGHTLINE_API std::string_view to_string(HeadType type);
SIGHTLINE_API Result<HeadType> parse_head_type(std::string_view name);

/// Whether a head of this type reads points on the grid of PipelineConfig::bev.
constexpr bool has_bev_grid(HeadType type) {
  return type == HeadType::kGeometric || type == HeadType::kObstacles;
}

/// The filter applies to every type. Of the options, only those of the type are used. Their labels
/// are indices into the classes.
struct HeadConfig : CandidateFilter {
  HeadType type = HeadType::kBoxes;
  GeometricHeadOptions geometric;
  AnchorHeadOptions anchor;
  CenterHeadOptions center;
  QueryHeadOptions query;
  /// If set, it makes the head, whatever `type` says.
  HeadMaker make;
  ObstacleHeadOptions obstacles;
};

/// How the work is done. None of it changes a result.
struct RuntimeConfig {
  /// As in ContextOptions. A Pipeline that is given a Context uses that instead of these two.
  std::string backend = "cpu";
  int threads = 1;
  /// For every NMS step.
  Strategy strategy = Strategy::kAuto;
};

/// The largest frame that a Pipeline makes room for.
struct CapacityConfig {
  /// Of one frame's scans together. Room for its past sweeps is added.
  std::int64_t points = 0;
  /// Boxes before the score threshold and NMS, from the caller or from the head. With any head
  /// but HeadType::kBoxes, 0 stands for the most that it can propose.
  std::int64_t candidates = 0;
  Growth growth = Growth::kGrow;
};

/// The sections that Pipeline::set can change between frames.
struct LiveSettings {
  HeadConfig head;
  /// Up to kMaxNmsSteps steps, run in order. With none, the valid boxes are only put in order.
  std::vector<NmsStep> nms;
  /// With this, the filter and NMS take each source alone, and what they leave is fused.
  std::optional<FusionOptions> fusion;
  /// Applied after the last step. A detection follows the first rule that fits it, and no other.
  std::vector<RelabelRule> relabel;
  /// Gives the boxes ids, velocities and track scores, from frame to frame.
  std::optional<TrackerOptions> tracker;
  OutputOptions output;
};

struct PipelineConfig : LiveSettings {
  /// Label i is named classes[i]. Names are not empty, and differ in more than letter case and
  /// outer spaces. A head that makes its own labels needs them; with HeadType::kBoxes and no
  /// classes, any labels are accepted.
  std::vector<std::string> classes;
  InputConfig input;
  /// Up to kMaxSensors, whose scans are merged in this order. With none, a frame has one scan.
  std::vector<SensorConfig> sensors;
  /// Runs on every cloud. All later ranges, and the boxes, are in the model's frame.
  PreprocessOptions preprocess;
  /// A network's input, made by Pipeline::prepare. Not with a head that reads points.
  std::optional<VoxelOptions> voxels;
  /// Needs padded voxels. A time-lag feature turns TimeLag::kAuto into TimeLag::kStamps.
  std::optional<PillarOptions> pillar_features;
  /// Needs voxels and a head that reads tensors. An encoder also needs pillar features.
  std::optional<NetworkConfig> network;
  /// Used by HeadType::kGeometric and HeadType::kObstacles.
  BevOptions bev;
  /// Further steps, which run after the tracker, in order.
  std::vector<StepMaker> steps;
  RuntimeConfig runtime;
  CapacityConfig capacity;
};

/// Fails at the first setting that breaks a rule, which Status::key() names. Settings of other
/// heads are ignored.
SIGHTLINE_API Status validate(const PipelineConfig& config);

/// YAML beyond these limits is refused. An alias counts as the text and values that it stands for.
inline constexpr std::int64_t kMaxConfigBytes = std::int64_t{1} << 18;
inline constexpr int kMaxConfigDepth = 32;
inline constexpr int kMaxConfigValues = 20'000;

/// Reads and validates a YAML file in UTF-8. A failure names the file, the line and what was
/// expected.
///
/// Each override is "KEY=VALUE", such as "nms.0.threshold=0.3": a dotted path of keys and list
/// indices, and a YAML value that replaces or adds that key. Later ones win. A failure in a value
/// that an override set names the override.
SIGHTLINE_API Result<PipelineConfig> load_config(const std::filesystem::path& path,
                                                 const std::vector<std::string>& overrides = {});

/// The same for YAML text. Messages call it `source_name`.
SIGHTLINE_API Result<PipelineConfig> parse_config(std::string_view text,
                                                  const std::vector<std::string>& overrides = {},
                                                  std::string_view source_name = "config");

}  // namespace sightline
