// Each framework's way of encoding boxes, as plain options.
#include "core/enum_names.hpp"
#include "sightline/boxes.hpp"
#include "sightline/head_options.hpp"

namespace sightline {
namespace {

constexpr std::string_view kAnchorNames[] = {"openpcdet", "mmdet3d"};
constexpr std::string_view kCenterNames[] = {"openpcdet", "mmdet3d", "autoware"};

}  // namespace

std::string_view to_string(AnchorConvention convention) {
  return enum_name(convention, kAnchorNames);
}

std::string_view to_string(CenterConvention convention) {
  return enum_name(convention, kCenterNames);
}

Result<AnchorConvention> parse_anchor_convention(std::string_view name) {
  return parse_enum<AnchorConvention>("convention", name, kAnchorNames);
}

Result<CenterConvention> parse_center_convention(std::string_view name) {
  return parse_enum<CenterConvention>("convention", name, kCenterNames);
}

AnchorHeadOptions anchor_head_options(AnchorConvention convention) {
  AnchorHeadOptions options;
  if (convention == AnchorConvention::kOpenPcdet) {
    options.layout = TensorLayout::kChannelsLast;
    options.placing = AnchorPlacing::kRangeEnds;
    return options;
  }
  // It decodes bottoms by way of centres, so its z residual moves the centre too.
  options.strict_threshold = true;
  options.multi_label = true;
  options.direction.offset = -kPi / 2;
  options.tensors = {"cls_score", "bbox_pred", "dir_cls_pred"};
  return options;
}

CenterHeadOptions center_head_options(CenterConvention convention) {
  CenterHeadOptions options;
  options.strict_threshold = true;
  if (convention == CenterConvention::kOpenPcdet) {
    options.tensors = {"hm_{task}",  "center_{task}", "center_z_{task}", "dim_{task}",
                       "rot_{task}", "vel_{task}",    "iou_{task}"};
    return options;
  }
  options.yaw_channels = YawChannels::kSinCos;
  if (convention == CenterConvention::kMmdet3d) {
    options.tensors = {"heatmap_{task}", "reg_{task}", "height_{task}", "dim_{task}",
                       "rot_{task}",     "vel_{task}", "iou_{task}"};
    return options;
  }
  options.tensors = {"heatmap", "reg", "height", "dim", "rot", "vel", "iou"};
  options.best_class_only = true;
  options.size_order = SizeOrder::kWidthLengthHeight;
  options.clockwise_yaw = true;
  options.yaw_offset = -kPi / 2;
  return options;
}

}  // namespace sightline
