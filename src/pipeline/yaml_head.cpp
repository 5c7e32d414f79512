#include "pipeline/yaml_head.hpp"

#include <numeric>

#include "core/enum_names.hpp"
#include "pipeline/yaml_geometric.hpp"

namespace sightline {
namespace {

using yaml::Classes;
using yaml::Section;
using Kind = yaml::TreeNode::Kind;

constexpr std::string_view kLayouts[] = {"channels_first", "channels_last"};
constexpr std::string_view kSizeOrders[] = {"lwh", "wlh"};
constexpr std::string_view kZOrigins[] = {"center", "bottom"};
constexpr std::string_view kPlacings[] = {"range_ends", "cell_centers"};
constexpr std::string_view kYawCodings[] = {"residual", "cos_sin"};
constexpr std::string_view kYawChannels[] = {"cos_sin", "sin_cos"};

template <class Enum, const auto& Names>
Result<Enum> parse(std::string_view name) {
  return parse_enum<Enum>("value", name, Names);
}

void read_band(Section& section, const Classes& classes, DistanceBand& band) {
  section.required("up_to", band.up_to);
  section.optional("score_threshold", band.score_threshold);
  section.optional("class_thresholds", band.class_thresholds, classes);
}

void read_filter(Section& section, const Classes& classes, CandidateFilter& filter) {
  std::optional<float> threshold;
  section.optional("score_threshold", threshold);
  if (threshold) filter.score_threshold = *threshold;
  section.optional("class_thresholds", filter.class_thresholds, classes);
  section.optional("distance_bands", filter.distance_bands, with_classes(read_band, classes));
  section.optional("center_range", filter.center_range);
}

void read_quantization(Section& section, Quantization& quantization) {
  section.required("scale", quantization.scale);
  section.optional("zero_point", quantization.zero_point);
}

void read_shared(Section& section, const PipelineConfig& config, DenseHeadOptions& options) {
  if (config.voxels) {
    options.range = config.voxels->range;
    options.voxel_size = config.voxels->voxel_size;
    section.optional("range", options.range);
    section.optional("voxel_size", options.voxel_size);
  } else {
    section.required("range", options.range);
    section.required("voxel_size", options.voxel_size);
  }
  section.required("stride", options.stride);
  section.optional("layout", options.layout, parse<TensorLayout, kLayouts>);
  section.optional("quantization", options.quantization, read_quantization);
  section.optional("sigmoid", options.sigmoid);
  section.optional("strict_threshold", options.strict_threshold);
  section.optional("top_k", options.top_k);
  section.optional("size_order", options.size_order, parse<SizeOrder, kSizeOrders>);
  section.optional("z_origin", options.z_origin, parse<ZOrigin, kZOrigins>);
  section.optional("clockwise_yaw", options.clockwise_yaw);
  section.optional("yaw_offset", options.yaw_offset);
}

void read_anchor(Section& section, Anchor& anchor) {
  section.required("size", anchor.size);
  section.required("bottom", anchor.bottom);
  section.required("rotations", anchor.rotations);
}

void read_direction(Section& section, DirectionBins& direction) {
  section.optional("bins", direction.bins);
  section.optional("offset", direction.offset);
  section.optional("limit_offset", direction.limit_offset);
}

void read_anchor_names(Section& section, AnchorTensorNames& names) {
  section.optional("scores", names.scores);
  section.optional("boxes", names.boxes);
  section.optional("directions", names.directions);
}

void read_anchor_head(Section& section, const PipelineConfig& config, AnchorHeadOptions& options) {
  AnchorConvention convention{};
  section.required("convention", convention, parse_anchor_convention);
  options = anchor_head_options(convention);
  options.class_count = static_cast<int>(config.classes.size());
  read_shared(section, config, options);
  section.optional("class_count", options.class_count);
  section.required("anchors", options.anchors, read_anchor);
  section.optional("placing", options.placing, parse<AnchorPlacing, kPlacings>);
  section.optional("anchor_range", options.anchor_range);
  section.optional("yaw_coding", options.yaw_coding, parse<AnchorYaw, kYawCodings>);
  section.optional("direction", options.direction, read_direction);
  section.optional("extras", options.extras);
  section.optional("multi_label", options.multi_label);
  section.optional("tensors", options.tensors, read_anchor_names);
}

void read_name_or_none(yaml::Value& value, std::string& name) {
  name.clear();
  if (value.kind() != Kind::kNull) value.read(name);
}

void read_center_names(Section& section, CenterTensorNames& names) {
  section.optional("heatmap", names.heatmap);
  section.optional("offset", names.offset, read_name_or_none);
  section.optional("z", names.z);
  section.optional("size", names.size);
  section.optional("yaw", names.yaw);
  section.optional("velocity", names.velocity);
  section.optional("iou", names.iou);
}

void read_center_head(Section& section, const PipelineConfig& config, CenterHeadOptions& options) {
  CenterConvention convention{};
  section.required("convention", convention, parse_center_convention);
  options = center_head_options(convention);
  read_shared(section, config, options);
  std::vector<std::int32_t>& all = options.tasks.emplace_back(config.classes.size());
  std::iota(all.begin(), all.end(), 0);
  section.optional("tasks", options.tasks, config.classes);
  section.optional("top_k_per_task", options.top_k_per_task);
  section.optional("best_class_only", options.best_class_only);
  section.optional("log_sizes", options.log_sizes);
  section.optional("yaw_channels", options.yaw_channels, parse<YawChannels, kYawChannels>);
  section.optional("velocity", options.velocity);
  section.optional("variances", options.variances);
  section.optional("iou_rescoring", options.iou_rescoring, config.classes);
  section.optional("min_yaw_norm", options.min_yaw_norm, config.classes);
  section.optional("tensors", options.tensors, read_center_names);
}

}  // namespace

void read_head(Section& section, PipelineConfig& config) {
  HeadConfig& head = config.head;
  section.required("type", head.type, parse_head_type);
  read_filter(section, config.classes, head);
  if (head.type == HeadType::kGeometric)
    read_geometric_head(section, config.classes, head.geometric);
  if (head.type == HeadType::kAnchor) read_anchor_head(section, config, head.anchor);
  if (head.type == HeadType::kCenter) read_center_head(section, config, head.center);
}

}  // namespace sightline
