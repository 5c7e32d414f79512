// The tensors that a head reads, and the binding of a frame's tensors to them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/head_plan.hpp"
#include "sightline/head_options.hpp"

namespace sightline {

struct ExpectedTensor {
  std::string name;
  /// Its key under `tensors` in the options, such as "heatmap".
  std::string_view key;
  int task = 0;
  HeadMapIndex map = kScoreMap;
  int channels = 0;
  /// Why so many, such as "6 anchors × 3 classes".
  std::string channel_rule;
  std::optional<Quantization> quantization;
};

/// With the task's index in the place of "{task}".
std::string name_for_task(std::string pattern, int task);

std::vector<ExpectedTensor> expected_tensors(const AnchorHeadOptions& options);
std::vector<ExpectedTensor> expected_tensors(const CenterHeadOptions& options);

Status check_quantization(const Quantization& quantization);

/// What all of a head's tensors share.
struct MapShape {
  TensorLayout layout = TensorLayout::kChannelsFirst;
  int rows = 0;
  int columns = 0;
};

/// A checked tensor as [batch, channels, rows, columns], whatever its layout.
struct BoundTensor {
  ConstTensorView view;
  Quantization quantization;
};

/// Finds the tensor by name, and checks its type and every dimension but the batch.
Status bind_tensor(const ExpectedTensor& expected, const MapShape& shape,
                   const HeadTensors& tensors, BoundTensor& bound);

}  // namespace sightline
