// The inputs and expected results of the manual's C++ and YAML examples that are newer than the
// last release. block_test.hpp says how they are used.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sightline/ros_clouds.hpp"
#include "test/docs/example_inputs.hpp"
#include "test/support/cloud_messages.hpp"

namespace manual {

/// NMS keeps the first and the last.
struct WithThreeCars : Example {
  sightline::Candidates candidates = ranked({{3, 4}, {4, 4}, {12, 5}});
  sightline::PipelineConfig config = value_of(sightline::parse_config(
      "version: 1\nhead: {type: boxes}\nnms: [{metric: iou_bev, threshold: 0.1}]"));
  sightline::Detections detections;
};

struct KeepOwnColumns : WithThreeCars {
  std::int64_t stamp_ns = 1'532'402'927'647'951'001;
  sightline::Pipeline pipeline = value_of(sightline::Pipeline::create(config));

  void check() const {
    const sightline::Extra* ids = detections.find_extra("track_id");
    ASSERT_NE(ids, nullptr);
    EXPECT_THAT(ids->integers, testing::ElementsAre(17, 19));
    EXPECT_EQ(detections.frame.stamp_ns, stamp_ns);
  }
};

struct ViewMessage : WithScan {
  sightline::test::Ros2Cloud message = sightline::test::ros2_cloud_of(scan.points);
  sightline::Pipeline pipeline = shipped_pipeline("geometric");

  void check() const { EXPECT_EQ(detections.size(), 24); }
};

struct IndexOfBoxes : Example {
  sightline::Boxes boxes = ranked({{0, 0}, {2, 0}}).boxes;
  std::vector<float> xyz{1, 0, 0, 3, 0, 0, 9, 0, 0};
  sightline::PointsView points = sightline::PointsView::from_floats(xyz.data(), 3, 3);

  static void check(const std::vector<std::int32_t>& first) {
    EXPECT_THAT(first, testing::ElementsAre(0, 1, -1));
  }
};

/// Each frame has one box more than the one before.
struct OverlapFrames : Example {
  static constexpr std::size_t kCells = std::size_t{248} * 216;

  sightline::HeadTensors infer(int frame) {
    std::vector<float>& scores = logits[frame % 2];
    scores.assign(kCells * 18, -9);
    for (int box = 0; box <= frame; ++box) scores[std::size_t{18} * 50 * box] = 3;
    return {{"cls_preds", {scores.data(), {248, 216, 18}}},
            {"box_preds", {zeros.data(), {248, 216, 42}}},
            {"dir_cls_preds", {zeros.data(), {248, 216, 12}}}};
  }
  void publish(const sightline::Detections& found) { sizes.push_back(found.size()); }
  void check() const { EXPECT_THAT(sizes, testing::ElementsAre(1, 2, 3)); }

  int frames = 3;
  std::vector<float> logits[2];
  std::vector<float> zeros = std::vector<float>(kCells * 42);
  sightline::Pipeline pipelines[2] = {shipped_pipeline("pointpillars_kitti"),
                                      shipped_pipeline("pointpillars_kitti")};
  sightline::Detections detections;
  std::vector<std::int64_t> sizes;
};

struct TwoLidars {
  static void check(const sightline::PipelineConfig& config) {
    ASSERT_EQ(config.sensors.size(), 2U);
    EXPECT_EQ(config.sensors[0].name, "top");
    EXPECT_TRUE(config.sensors[1].ego_box);
  }
};

struct RunCloudsInCpp : Example {
  struct Record {
    float x, y, z, intensity;
    std::uint32_t t;
  };
  Record records[2] = {{10, 0, 0, 1, 0}, {10, 0, 0, 1, 50'000'000}};
  sightline::PointsView top =
      sightline::PointsView::from_records(records, 2, sizeof(Record), {{0}, {4}, {8}, {12}});
  sightline::PointsView rear = top;
  std::int64_t stamp_ns = 1'700'000'000'000'000'000;
  sightline::Pipeline pipeline = value_of(sightline::Pipeline::create(
      value_of(sightline::load_config("configs/geometric.yaml", {"sensors={top: {}, rear: {}}"}))));
  sightline::Detections detections;

  void check() const {
    const sightline::PointsView& merged = pipeline.prepared().points;
    ASSERT_EQ(merged.count, 4);
    EXPECT_NEAR(static_cast<const float*>(merged.data)[5], 10.997, 1e-3);
    EXPECT_EQ(detections.frame.stamp_ns, stamp_ns);
  }
};

struct FuseTwoPasses {
  static void check(const sightline::PipelineConfig& config) {
    const sightline::FusionOptions fusion = config.fusion.value_or(sightline::FusionOptions());
    ASSERT_EQ(fusion.sources.size(), 2U);
    EXPECT_EQ(fusion.sources[0].weight, 2);
    EXPECT_TRUE(fusion.sources[1].flip_y);
  }
};

struct FuseInCpp : Example {
  sightline::Candidates plain{{{12, 5, -1, 4, 2, 1.5F, 0.25F}}, {0.6F}, {0}};
  sightline::Candidates flipped{{{12.4F, -5, -1, 4, 2, 1.5F, -0.25F}}, {0.2F}, {0}};

  static void check(const sightline::Detections& fused) {
    EXPECT_EQ(summary(fused), "1 from 12.10 5.00 -1.00 4.00 2.00 1.50 0.25, score 0.40, label 0");
  }
};

struct TrackerConfig {
  static void check(const sightline::PipelineConfig& config) {
    EXPECT_TRUE(config.tracker && !config.tracker->frame_period);
  }
};

struct OneOnnxFile {
  static void check(const sightline::PipelineConfig& config) {
    EXPECT_EQ(config.network.value_or(sightline::NetworkConfig()).model, "end2end.onnx");
  }
};

struct NamedInputs {
  static void check(const sightline::PipelineConfig& config) {
    const sightline::NetworkConfig network = config.network.value_or(sightline::NetworkConfig());
    EXPECT_EQ(network.inputs.voxels, "feats");
    EXPECT_EQ(network.inputs.coords_xyz, "indices");
  }
};

struct Providers {
  static void check(const sightline::PipelineConfig& config) {
    const sightline::NetworkConfig network = config.network.value_or(sightline::NetworkConfig());
    ASSERT_EQ(network.providers.size(), 2U);
    EXPECT_EQ(network.providers[0].options.at("trt_fp16_enable"), "1");
    EXPECT_EQ(network.providers[1].name, "CUDA");
  }
};

struct OwnStep : WithThreeCars {
  void check(sightline::Result<sightline::Pipeline>& pipeline) {
    ASSERT_OK(pipeline);
    ASSERT_OK(pipeline->run(candidates.view(), detections));
    const sightline::Extra* distances = detections.find_extra("distance");
    ASSERT_NE(distances, nullptr);
    EXPECT_THAT(distances->values, testing::ElementsAre(5, 13));
  }
};

struct LiveChange : WithThreeCars {
  sightline::Pipeline pipeline = value_of(sightline::Pipeline::create(config));

  void check() {
    candidates.scores.back() = 0.4F;
    ASSERT_OK(pipeline.run(candidates.view(), detections));
    EXPECT_EQ(detections.candidate_indices, (Indices{0}));
  }
};

struct PoseForms {
  static void check(const sightline::PipelineConfig& config) {
    const sightline::FusionOptions fusion = config.fusion.value_or(sightline::FusionOptions());
    ASSERT_EQ(fusion.sources.size(), 4U);
    const double half = std::sqrt(0.5);
    for (const auto& source : fusion.sources) {
      EXPECT_THAT(source.pose.translation, testing::ElementsAre(1, 0, 2));
      EXPECT_THAT(source.pose.rotation_wxyz,
                  testing::Pointwise(testing::DoubleNear(1e-6), {half, 0.0, 0.0, half}));
    }
  }
};

struct SoftNms {
  static void check(const sightline::PipelineConfig& config) {
    // The second has an IoU of 1/3 with the first, and the third is a copy of it.
    const sightline::Detections found =
        detected(config, ranked({{0, 0}, {2, 0}, {0, 0}, {9, 0}}).view());
    EXPECT_EQ(found.candidate_indices, (Indices{0, 1, 3}));
    EXPECT_NEAR(found.scores.at(1), 0.8 * std::exp(-2.0 / 9), 1e-6);
  }
};

struct BoxVoting {
  static void check(const sightline::PipelineConfig& config) {
    const sightline::Detections found = detected(config, ranked({{0, 0}, {1, 0}, {-2, 0}}).view());
    ASSERT_EQ(found.candidate_indices, Indices{0});
    EXPECT_NEAR(found.boxes[0].x, 0.8 / 1.7, 1e-6);
  }
};

struct SizeFactors {
  static void check(const sightline::PipelineConfig& config) {
    // Two buses that overlap, and two pedestrians that do not.
    EXPECT_EQ(kept(config, {{0, 0, 2}, {2, 0, 2}, {0, 30, 4}, {5, 30, 4}}), (Indices{0, 1, 2}));
  }
};

struct NmsForSomeClasses {
  static void check(const sightline::PipelineConfig& config) {
    // Two cars, two pedestrians and a bicycle, all in one place.
    EXPECT_EQ(kept(config, {{0, 0}, {0, 0}, {0, 0, 4}, {0, 0, 4}, {0, 0, 3}}),
              (Indices{0, 1, 2, 4}));
  }
};

}  // namespace manual
