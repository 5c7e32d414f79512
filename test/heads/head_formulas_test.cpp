// Boxes worked out by hand from each framework's formulas.
#include <cmath>
#include <random>

#include "core/elementary.hpp"
#include "test/heads/decoding.hpp"

namespace sightline::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

constexpr auto kHalfPi = static_cast<float>(kPi / 2);

auto near(const std::vector<float>& values) { return Pointwise(FloatNear(2e-5F), values); }

TEST(Elementary, AgreesWithTheCLibrary) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-100, 100);
  for (int draw = 0; draw < 100'000; ++draw) {
    const double a = uniform(random);
    const double b = uniform(random) * (draw % 2 == 0 ? 1 : 1e-3);
    ASSERT_NEAR(elementary::exp(a) / std::exp(a), 1, 3e-14) << a;
    ASSERT_NEAR(elementary::log(std::exp(a)), a, 1e-13) << a;
    ASSERT_NEAR(elementary::atan2(a, b), std::atan2(a, b), 1e-14) << a << ' ' << b;
    ASSERT_NEAR(elementary::atan2(b, a), std::atan2(b, a), 1e-14) << a << ' ' << b;
  }
  for (const double y : {0.0, -0.0, 1.0, -1.0}) {
    for (const double x : {0.0, -0.0, 1.0, -1.0}) {
      EXPECT_NEAR(elementary::atan2(y, x), std::atan2(y, x), 1e-15) << y << ' ' << x;
    }
  }
}

TEST(Elementary, TheSigmoidNeverFalls) {
  EXPECT_EQ(elementary::sigmoid(-INFINITY), 0);
  EXPECT_EQ(elementary::sigmoid(0), 0.5F);
  EXPECT_EQ(elementary::sigmoid(1e30F), 1);
  // Around every seam of exp's range reduction.
  for (int seam = -160; seam < 30; ++seam) {
    float logit = static_cast<float>((seam + 0.5) * elementary::kLn2) - 1e-4F;
    for (int step = 0; step < 8000; ++step) {
      const float next = std::nextafter(logit, INFINITY);
      ASSERT_LE(elementary::sigmoid(logit), elementary::sigmoid(next)) << logit;
      logit = next;
    }
  }
}

TEST(AnchorHead, DecodesResidualsAgainstItsAnchor) {
  AnchorHeadOptions options = anchor_options(AnchorConvention::kOpenPcdet, 11, 6);
  options.extras = {"vx", "vy"};
  HeadFrame frame(options);
  // The pedestrian's second anchor, scored as a cyclist. Its diagonal is 1.
  frame.set("scores", 3 * 3, 2, 5, {-1, -3, 0});
  frame.set("boxes", 3 * 9, 2, 5, {0.5F, -0.25F, 1, std::log(2.F), 0, std::log(0.5F), 0.2F, 7, -8});
  const Decoded decoded = decode(options, frame.tensors());
  ASSERT_EQ(decoded.size(), 1);
  EXPECT_THAT(decoded.row(0), near({5 * 0.352F + 0.5F, -1.6F + 2 * 0.384F - 0.25F, 0.265F + 1.73F,
                                    1.6F, 0.6F, 0.865F, 1.77F, 0.5F, 2, 7, -8}));
  EXPECT_EQ(decoded.extras[1].name, "vy");
  EXPECT_THAT(decoded.counts(), ElementsAre(0, 11 * 6 * 6 - 1, 0, 0, 0));
}

TEST(AnchorHead, DirectionBinsFoldTheYawBeforeTheyTurnIt) {
  AnchorHeadOptions options = anchor_options(AnchorConvention::kOpenPcdet, 2, 2);
  const auto yaw_with = [&](const std::vector<float>& logits) {
    HeadFrame frame(options);
    frame.at("scores", 0, 0, 0) = 2;
    frame.at("boxes", 6, 0, 0) = 0.1F;
    frame.set("directions", 0, 0, 0, logits);
    return decode(options, frame.tensors()).boxes[0].yaw;
  };
  EXPECT_NEAR(yaw_with({1, 0}), 3.2416, 1e-4);
  EXPECT_NEAR(yaw_with({0, 1}), 6.3832, 1e-4);
  EXPECT_NEAR(yaw_with({1, 1}), 3.2416, 1e-4) << "equal logits pick the lower bin";
  options.direction = anchor_head_options(AnchorConvention::kMmdet3d).direction;
  EXPECT_NEAR(yaw_with({1, 0}), 0.1, 1e-6);
  EXPECT_NEAR(yaw_with({0, 1}), 0.1 + kPi, 1e-6);
  options.direction = {4, 1, 0.5};
  EXPECT_NEAR(yaw_with({0, 0, 0, 1}), 0.1 + kPi / 2 + 3 * kPi / 2, 1e-6);
  options.direction.bins = 0;
  EXPECT_EQ(yaw_with({}), 0.1F);
}

TEST(AnchorHead, EachFrameworkPlacesItsAnchors) {
  const auto first_two = [](const AnchorHeadOptions& options) {
    HeadFrame frame(options);
    frame.at("scores", 0, 0, 0) = frame.at("scores", 0, 0, 1) = 2;
    const Decoded decoded = decode(options, frame.tensors());
    return std::vector{decoded.boxes[0].x, decoded.boxes[1].x};
  };
  EXPECT_THAT(first_two(anchor_options(AnchorConvention::kOpenPcdet, 216, 1)), near({0, 0.32149F}));
  AnchorHeadOptions options = anchor_options(AnchorConvention::kMmdet3d, 216, 1);
  EXPECT_THAT(first_two(options), near({0.16F, 0.48F}));
  options.anchor_range = {{-108, 0, 108, 1}};
  EXPECT_THAT(first_two(options), near({-107.5F, -106.5F}));
}

TEST(AnchorHead, ABottomBecomesACentreExactlyOnce) {
  for (const auto convention : {AnchorConvention::kOpenPcdet, AnchorConvention::kMmdet3d}) {
    AnchorHeadOptions options = anchor_options(convention, 2, 2);
    HeadFrame frame(options);
    frame.at("scores", 0, 0, 0) = 2;
    EXPECT_NEAR(decode(options, frame.tensors()).boxes[0].z, -1, 1e-6);
    frame.at("boxes", 5, 0, 0) = std::log(2.F);
    EXPECT_NEAR(decode(options, frame.tensors()).boxes[0].z, -1, 1e-6);
    options.z_origin = ZOrigin::kBottom;
    EXPECT_NEAR(decode(options, frame.tensors()).boxes[0].z, -1.78 + 1.56, 1e-6);
  }
}

TEST(AnchorHead, AddsCosineAndSineToThoseOfTheAnchor) {
  AnchorHeadOptions options = anchor_options(AnchorConvention::kOpenPcdet, 2, 2);
  options.yaw_coding = AnchorYaw::kCosSin;
  options.direction.bins = 0;
  options.extras = {"speed"};
  HeadFrame frame(options);
  frame.at("scores", 3, 0, 0) = 2;
  frame.set("boxes", 9 + 6, 0, 0, {-2, 0.5F, 4});
  const Decoded decoded = decode(options, frame.tensors());
  EXPECT_NEAR(decoded.boxes[0].yaw, std::atan2(0.5 + std::sin(1.57), -2 + std::cos(1.57)), 1e-6);
  EXPECT_THAT(decoded.extras[0].values, ElementsAre(4));
}

TEST(AnchorHead, OnlyMmdet3dGivesAnAnchorSeveralLabels) {
  const auto labels = [](AnchorConvention convention) {
    AnchorHeadOptions options = anchor_options(convention, 2, 2);
    options.top_k = 2;
    HeadFrame frame(options);
    frame.set("scores", 0, 0, 0, {0, 3, 3});
    frame.set("scores", 0, 0, 1, {1, 1, 1});
    frame.set("scores", 0, 1, 1, {2, -5, -1});
    return decode(options, frame.tensors()).labels;
  };
  EXPECT_THAT(labels(AnchorConvention::kOpenPcdet), ElementsAre(1, 0));
  EXPECT_THAT(labels(AnchorConvention::kMmdet3d), ElementsAre(0, 1, 2, 0, 2));
}

TEST(AnchorHead, OnlyOpenPcdetKeepsAScoreEqualToTheThreshold) {
  for (const auto convention : {AnchorConvention::kOpenPcdet, AnchorConvention::kMmdet3d}) {
    const AnchorHeadOptions options = anchor_options(convention, 2, 2);
    HeadFrame frame(options);
    frame.at("scores", 0, 0, 0) = 0;
    EXPECT_EQ(decode(options, frame.tensors(), scores_from(0.5F)).size(),
              convention == AnchorConvention::kOpenPcdet ? 1 : 0);
  }
}

TEST(AnchorHead, WidensFloat16BeforeAnyArithmetic) {
  const AnchorHeadOptions options = anchor_options(AnchorConvention::kOpenPcdet, 216, 1);
  HeadFrame frame(options);
  frame.at("scores", 0, 0, 0) = 8.5F;
  frame.at("scores", 0, 0, 1) = frame.at("scores", 0, 0, 215) = 9;
  frame.at("boxes", 3, 0, 0) = 11.1F;
  frame.at("boxes", 3, 0, 1) = 100;
  const Decoded decoded = decode(options, frame.tensors(DataType::kFloat16));
  ASSERT_EQ(decoded.size(), 2);
  EXPECT_LT(decoded.scores[0], decoded.scores[1]);
  EXPECT_LT(decoded.scores[1], 1);
  EXPECT_NEAR(decoded.boxes[0].dx, 3.9 * std::exp(11.1015625), 0.05);
  EXPECT_NEAR(decoded.boxes[1].x, 69.12, 1e-5);
  EXPECT_EQ(decoded.dropped.invalid_boxes, 1) << "exp(100) is no float32";
}

TEST(CenterHead, EachFrameworkReadsTheSameChannelsItsOwnWay) {
  const auto row = [](CenterConvention convention) {
    CenterHeadOptions options = center_options(convention, 7, 5, {{1, 0}});
    options.velocity = true;
    HeadFrame frame(options);
    frame.at("heatmap0", 0, 3, 2) = 0;
    frame.set("offset0", 0, 3, 2, {0.25F, 0.75F});
    frame.at("z0", 0, 3, 2) = -1;
    frame.set("size0", 0, 3, 2, {std::log(2.F), std::log(4.F), std::log(1.5F)});
    frame.set("yaw0", 0, 3, 2, {0, 1});
    frame.set("velocity0", 0, 3, 2, {5, -6});
    return decode(options, frame.tensors()).rows().at(0);
  };
  EXPECT_THAT(row(CenterConvention::kOpenPcdet),
              near({-2.2F, -5, -1, 2, 4, 1.5F, kHalfPi, 0.5F, 1, 5, -6}));
  EXPECT_THAT(row(CenterConvention::kMmdet3d),
              near({-2.2F, -5, -1, 2, 4, 1.5F, 0, 0.5F, 1, 5, -6}));
  EXPECT_THAT(row(CenterConvention::kAutoware),
              near({-2.2F, -5, -1, 4, 2, 1.5F, -kHalfPi, 0.5F, 1, 5, -6}));
}

TEST(CenterHead, TakesPlainSizesScoresAndBottomsAndNoOffset) {
  CenterHeadOptions options = center_options(CenterConvention::kMmdet3d, 3, 3, {{0}});
  options.log_sizes = options.sigmoid = false;
  options.z_origin = ZOrigin::kBottom;
  options.tensors.offset = "";
  HeadFrame frame(options);
  frame.at("heatmap0", 0, 0, 1) = frame.at("heatmap0", 0, 2, 2) = 0.7F;
  frame.set("size0", 0, 0, 1, {4, 2, 1.5F});
  frame.set("size0", 0, 2, 2, {4, -2, 1.5F});
  const Decoded decoded = decode(options, frame.tensors());
  EXPECT_THAT(decoded.rows(), ElementsAre(near({-2.8F, -7.6F, 0.75F, 4, 2, 1.5F, 0, 0.7F, 0})));
  EXPECT_EQ(decoded.dropped.invalid_boxes, 1);
}

TEST(CenterHead, RescoresByIouAfterSelecting) {
  CenterHeadOptions options = center_options(CenterConvention::kOpenPcdet, 4, 1, {{0, 1}});
  options.iou_rescoring = {{0, 0.75F}};
  HeadFrame frame(options);
  frame.values("heatmap0") = {0, 0, 0, -3, 0, -9, -9, -9};
  frame.values("iou0") = {0.6F, 3, -2, 1};
  EXPECT_THAT(
      decode(options, frame.tensors()).scores,
      near({std::pow(0.5F, 0.25F) * std::pow(0.8F, 0.75F), std::pow(0.5F, 0.25F), 0, 0.5F}));
}

TEST(CenterHead, AutowareTakesACellsBestClassAndGatesItsYaw) {
  CenterHeadOptions options = center_options(CenterConvention::kAutoware, 4, 1, {{0, 1}});
  options.min_yaw_norm = {{0, 0.3F}};
  HeadFrame frame(options);
  frame.values("heatmap0") = {1, 2, 2, 2, /**/ 2, 2, 1, 1};
  frame.values("yaw0") = {0, 0.3F, 0.2F, 0.2F, /**/ 0, 0, 0.2F, 0.3F};
  const Decoded decoded = decode(options, frame.tensors());
  EXPECT_THAT(decoded.labels, ElementsAre(0, 0, 1));
  EXPECT_NEAR(decoded.boxes[1].x, -4 + 3 * 0.8, 1e-6);
  EXPECT_NEAR(decoded.boxes[1].yaw, -std::atan2(0.2, 0.3) - kPi / 2, 1e-6);
  EXPECT_EQ(decoded.dropped.weak_yaw_boxes, 1);
}

TEST(CenterHead, DecodesAutowaresVariances) {
  CenterHeadOptions options = center_options(CenterConvention::kAutoware, 1, 1, {{0}});
  options.velocity = options.variances = true;
  HeadFrame frame(options);
  const auto log = [](float value) { return std::log(value); };
  frame.values("heatmap0") = {0};
  frame.values("offset0") = {0, 0, log(2), log(3)};
  frame.values("z0") = {0, log(4)};
  frame.values("size0") = {0, 0, 0, log(5), log(6), log(7)};
  frame.values("yaw0") = {1, 2, log(10), log(20)};
  frame.values("velocity0") = {1, 2, log(8), log(9)};
  std::map<std::string, float> extras;
  for (const Extra& extra : decode(options, frame.tensors()).extras) {
    extras[extra.name] = std::round(extra.values.at(0) * 1000) / 1000;
  }
  const std::map<std::string, float> expected{
      {"vx", 1},     {"vy", 2},     {"var_x", 1.6F},   {"var_y", 2.4F}, {"var_z", 4}, {"var_dx", 6},
      {"var_dy", 5}, {"var_dz", 7}, {"var_yaw", 2.4F}, {"var_vx", 8},   {"var_vy", 9}};
  EXPECT_EQ(extras, expected);
}

}  // namespace
}  // namespace sightline::test
