// Where a cloud is at odds with a config, and what reading it lost.
#pragma once

#include <string>
#include <vector>

#include "sightline/config.hpp"
#include "sightline/detections.hpp"
#include "sightline/io/cloud.hpp"

namespace sightline::cli {

/// The arguments of Notes::add.
struct Advice {
  std::string topic;
  std::string text;
};

/// Such as "t by up to 64", for each field from `first` on that float32 changed noticeably.
std::vector<std::string> rounded_fields(const io::PointCloud& cloud, std::size_t first = 0);

/// `detections` is what a Pipeline with this config made of the cloud.
std::vector<Advice> cloud_advice(const io::PointCloud& cloud, const PipelineConfig& config,
                                 const Detections& detections);

}  // namespace sightline::cli
