#include "sightline/conversions.hpp"

#include <cmath>
#include <fstream>
#include <sstream>

#include "sightline/eigen.hpp"
#include "sightline/io/box_table.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"
#include "test/support/test_data.hpp"

namespace sightline::test {
namespace {

using testing::DoubleNear;
using testing::FloatNear;
using testing::Pointwise;

constexpr float kQuarterTurn = static_cast<float>(kPi / 2);
constexpr Box kCar{10, 2, -1, 4, 2, 1.5, 0};

auto near(const std::vector<double>& values, double tolerance = 1e-6) {
  return Pointwise(DoubleNear(tolerance), values);
}

std::vector<double> fields(const Box& box) {
  return {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw};
}

std::vector<double> fields(const ImageBox& box) {
  return {box.left, box.top, box.right, box.bottom};
}

Box car_heading(float yaw) {
  Box box = kCar;
  box.yaw = yaw;
  return box;
}

Pose yawed(double angle, const std::array<double, 3>& translation = {}) {
  return {translation, {std::cos(angle / 2), 0, 0, std::sin(angle / 2)}};
}

/// The axes are merely relabelled, and the focal length is 100 pixels.
KittiCalibration relabelled_axes() {
  return {{100, 0, 600, 0, 0, 100, 200, 0, 0, 0, 1, 0},
          {1, 0, 0, 0, 1, 0, 0, 0, 1},
          {0, -1, 0, 0, 0, 0, -1, 0, 1, 0, 0, 0}};
}

KittiCamera plain_camera() { return value_of(KittiCamera::create(relabelled_axes())); }

TEST(Conversions, BottomZLiesHalfTheHeightBelowTheCentre) {
  const Box on_ground{1, 2, -1.78F, 3.9F, 1.6F, 1.56F, 0.3F};
  EXPECT_THAT(fields(from_bottom_z(on_ground)), near({1, 2, -1, 3.9, 1.6, 1.56, 0.3}));
  EXPECT_THAT(fields(to_bottom_z(kCar)), near({10, 2, -1.75, 4, 2, 1.5, 0}));
  const Boxes lowered = to_bottom_z(Boxes{on_ground, kCar});
  EXPECT_EQ(lowered[1].z, -1.75F);
  EXPECT_THAT(fields(from_bottom_z(lowered)[0]), near(fields(on_ground)));
}

TEST(Conversions, EachFormatHasItsSizeOrder) {
  EXPECT_THAT(value_of(to_nuscenes({kCar})).size, near({2, 4, 1.5}));
  const KittiObject object = plain_camera().to_kitti(kCar);
  EXPECT_THAT((std::array{object.height, object.width, object.length}), near({1.5, 2, 4}));
}

TEST(Conversions, KittiHeadingTurnsTheOtherWayFromAnotherAxis) {
  const KittiCamera camera = plain_camera();
  EXPECT_NEAR(camera.to_kitti(kCar).rotation_y, -kPi / 2, 1e-6);
  EXPECT_NEAR(camera.to_kitti(car_heading(kQuarterTurn)).rotation_y, -kPi, 1e-6);
  EXPECT_NEAR(camera.to_kitti(kCar).alpha, -kPi / 2 + std::atan(0.2), 1e-6);
  for (const float yaw : {0.0F, 0.4F, -3.0F, 7.0F}) {
    const Box box = car_heading(yaw);
    EXPECT_THAT(fields(camera.from_kitti(camera.to_kitti(box))), near(fields(box)));
  }
}

TEST(Conversions, KittiLocationIsTheBottomCentreThroughBothMatrices) {
  EXPECT_THAT(plain_camera().to_kitti(kCar).location, near({-2, 1.75, 10}));
  KittiCalibration calibration = relabelled_axes();
  calibration.tr_velo_to_cam[3] = 1;
  calibration.r0_rect = {0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1};
  const KittiCamera camera = value_of(KittiCamera::create(calibration));
  EXPECT_THAT(camera.to_kitti(kCar).location, near({-1.85, 0.8, 10}));
  EXPECT_THAT(fields(camera.from_kitti(camera.to_kitti(kCar))), near(fields(kCar)));
}

TEST(Conversions, ImageBoxIsClippedAtTheNearPlaneAndTheImage) {
  const KittiCamera camera = plain_camera();
  const auto picture = [&](const Box& box) {
    return camera.image_box(camera.to_kitti(box), 1242, 375);
  };
  EXPECT_THAT(fields(picture(kCar).value()),
              near({562.5, 200 + 25.0 / 12, 600 - 100.0 / 12, 221.875}));
  // From a depth of -1 to 3, and right of the axis. Its corners behind would land on the left.
  EXPECT_THAT(fields(picture({1, -0.45F, 0, 4, 0.3F, 0.2F, 0}).value()),
              near({610, 100, 1200, 300}, 1e-3));
  EXPECT_THAT(fields(picture({1, 0, 0, 4, 2, 2, 0}).value()), near({0, 0, 1241, 374}));
  EXPECT_THAT(fields(picture({10, 200, 0, 4, 2, 2, 0}).value()), near({0, 187.5, 0, 212.5}));
  EXPECT_FALSE(picture({-1.95F, 0, 0, 4, 2, 2, 0}));
  EXPECT_FALSE(picture(car_heading(NAN)));
  EXPECT_FALSE(camera.image_box(camera.to_kitti(kCar), 0, 375));
}

TEST(Conversions, ACalibrationThatIsNoCameraIsRefused) {
  EXPECT_TRUE(failed(KittiCamera::create({}), kInvalid, "P2 is [0, 0,"));
  KittiCalibration calibration = relabelled_axes();
  calibration.r0_rect[0] = -1;
  EXPECT_TRUE(failed(KittiCamera::create(calibration), kInvalid, "R0_rect is [-1,"));
  calibration = relabelled_axes();
  calibration.tr_velo_to_cam[11] = NAN;
  EXPECT_TRUE(failed(KittiCamera::create(calibration), kInvalid, "Tr_velo_to_cam is"));
}

KittiCamera read_camera(const std::filesystem::path& path) {
  KittiCalibration calibration;
  std::ifstream file(path);
  const auto read = [&](auto& values) {
    for (double& value : values) file >> value;
  };
  for (std::string word; file >> word;) {
    if (word == "P2:") read(calibration.p2);
    if (word == "R0_rect:") read(calibration.r0_rect);
    if (word == "Tr_velo_to_cam:") read(calibration.tr_velo_to_cam);
  }
  return value_of(KittiCamera::create(calibration));
}

TEST(Conversions, RecordedKittiLabelsMatchTheirLidarBoxesBothWays) {
  SKIP_WITHOUT_TEST_DATA();
  const std::filesystem::path kitti = test_data_folder() / "data/kitti";
  int pictures = 0;
  for (const auto& entry : std::filesystem::directory_iterator(kitti / "boxes_lidar")) {
    const std::string name = entry.path().stem().string() + ".txt";
    SCOPED_TRACE(name);
    const KittiCamera camera = read_camera(kitti / "calib" / name);
    const Boxes boxes = value_of(io::read_box_table(entry.path(), {false})).candidates.boxes;
    std::ifstream labels(kitti / "label_2" / name);
    std::int64_t row = 0;
    std::string type;
    double truncation = 0;
    int occlusion = 0;
    KittiObject label;
    ImageBox drawn;
    auto& [x, y, z] = label.location;
    while (labels >> type >> truncation >> occlusion >> label.alpha >> drawn.left >> drawn.top >>
           drawn.right >> drawn.bottom >> label.height >> label.width >> label.length >> x >> y >>
           z >> label.rotation_y) {
      if (type == "DontCare") continue;
      ASSERT_LT(row, boxes.size());
      const Box box = boxes[row++];
      EXPECT_THAT(fields(camera.from_kitti(label)), near(fields(box), 1e-4));
      const KittiObject object = camera.to_kitti(box);
      EXPECT_THAT(object.location, near({x, y, z}, 1e-4));
      EXPECT_THAT((std::array{object.height, object.width, object.length, object.rotation_y}),
                  near({label.height, label.width, label.length, label.rotation_y}, 1e-4));
      // The labels have two decimals.
      EXPECT_NEAR(std::remainder(object.alpha - label.alpha, 2 * kPi), 0, 0.015);
      if (type != "Car" || truncation > 0) continue;
      EXPECT_THAT(fields(camera.image_box(object, 1242, 375).value()), near(fields(drawn), 4));
      ++pictures;
    }
    EXPECT_EQ(row, boxes.size());
  }
  EXPECT_GT(pictures, 30);
}

TEST(Conversions, NuScenesResultsAreGlobal) {
  const double half_root = std::sqrt(0.5);
  EXPECT_THAT(value_of(to_nuscenes({car_heading(kQuarterTurn)})).rotation_wxyz,
              near({half_root, 0, 0, half_root}));

  const Pose global_from_ego = yawed(kPi / 2, {4'000'000.125, 600'000.001, 0});
  const Pose global_from_lidar = value_of(compose(global_from_ego, yawed(0, {1, 0, 2})));
  const NuScenesBox global = value_of(to_nuscenes({kCar, 1, 0}, global_from_lidar));
  EXPECT_THAT(global.translation, near({3'999'998.125, 600'011.001, 1}));
  EXPECT_THAT(global.rotation_wxyz, near({half_root, 0, 0, half_root}));
  EXPECT_THAT(global.velocity, near({0, 1}));

  const MovingBox back = value_of(from_nuscenes(global, global_from_lidar));
  EXPECT_THAT(fields(back.box), near(fields(kCar)));
  EXPECT_THAT((std::array<double, 2>{back.vx, back.vy}), near({1, 0}));
}

TEST(Conversions, NuScenesKeepsTheTiltOfAPose) {
  const Pose tilted = to_pose(Eigen::Translation3d(400, 1100, 2) *
                              Eigen::AngleAxisd(2, Eigen::Vector3d(0.1, 0.2, 1).normalized()));
  NuScenesBox global = value_of(to_nuscenes({car_heading(4)}, tilted));
  EXPECT_GT(std::hypot(global.rotation_wxyz[1], global.rotation_wxyz[2]), 0.1);
  global.velocity = {NAN, NAN};  // As annotations without a neighbour in time have it.
  EXPECT_THAT(fields(value_of(from_nuscenes(global, tilted)).box),
              near({10, 2, -1, 4, 2, 1.5, 4 - 2 * kPi}));
  global.rotation_wxyz = {};
  EXPECT_TRUE(failed(from_nuscenes(global), kInvalid, "box.rotation_wxyz is [0, 0, 0, 0]"));
}

TEST(Conversions, OnlyARigidMatrixIsAPose) {
  const Pose pose =
      value_of(pose_from_matrix({0.866, -0.5, 0, 7, 0.5, 0.866, 0, 8, 0, 0, 1, 9, 0, 0, 0, 1}));
  EXPECT_THAT(pose.translation, near({7, 8, 9}));
  EXPECT_THAT(pose.rotation_wxyz, near({std::cos(kPi / 12), 0, 0, std::sin(kPi / 12)}, 1e-4));
  EXPECT_THAT(value_of(matrix_from_pose(pose)),
              near({0.866, -0.5, 0, 7, 0.5, 0.866, 0, 8, 0, 0, 1, 9, 0, 0, 0, 1}, 1e-4));
  EXPECT_TRUE(failed(pose_from_matrix({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 7, 8, 9, 1}), kInvalid,
                     "last row"));
  EXPECT_TRUE(failed(pose_from_matrix({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1}), kInvalid,
                     "mirroring"));
}

TEST(Conversions, APoseMovesCentreHeadingAndVelocity) {
  const Pose pose = yawed(kPi / 2, {100, 200, 3});
  MovingBox moving{car_heading(3), 1, 0};
  ASSERT_OK(apply_pose(pose, moving));
  EXPECT_THAT(fields(moving.box), near({98, 210, 2, 4, 2, 1.5, 3 + kPi / 2}));
  EXPECT_THAT((std::array<double, 2>{moving.vx, moving.vy}), near({0, 1}));
  ASSERT_OK(apply_pose(value_of(inverse(pose)), moving.box));
  EXPECT_THAT(fields(moving.box), near(fields(car_heading(3))));

  Box unmoved = car_heading(7);
  ASSERT_OK(apply_pose(Pose{}, unmoved));
  EXPECT_EQ(fields(unmoved), fields(car_heading(7)));
}

TEST(Conversions, ABoxStaysUprightUnderRoll) {
  const auto rolled = [](double angle) {
    Box box = car_heading(kQuarterTurn / 2);
    EXPECT_OK(
        apply_pose(Eigen::Isometry3d(Eigen::AngleAxisd(angle, Eigen::Vector3d::UnitX())), box));
    return fields(box);
  };
  EXPECT_THAT(rolled(std::acos(0.8)), near({10, 2.2, 0.4, 4, 2, 1.5, std::atan(0.8)}));
  EXPECT_THAT(rolled(kPi), near({10, -2, 1, 4, 2, 1.5, -kPi / 4}));
}

TEST(Conversions, APoseTurnsVelocitiesAndVariancesAndNoOtherExtra) {
  Detections detections;
  detections.boxes = {car_heading(NAN), kCar};
  detections.extras = {{"vy", {0, 0}},     {"vx", {0, 5}},     {"var_x", {0, 1}},
                       {"var_y", {0, 2}},  {"var_z", {0, 3}},  {"var_dx", {0, 4}},
                       {"var_vx", {0, 1}}, {"var_vy", {0, 0}}, {"age", {0, 9}}};
  const AllocationCounter allocations;
  const Status status = apply_pose(yawed(std::acos(0.8)), detections);
  EXPECT_EQ(allocations.calls(), 0);
  ASSERT_OK(status);
  EXPECT_THAT(fields(detections.boxes[1]), near({6.8, 7.6, -1, 4, 2, 1.5, std::acos(0.8)}));
  std::vector<float> values;
  for (const Extra& extra : detections.extras) values.push_back(extra.values[1]);
  EXPECT_THAT(values,
              Pointwise(FloatNear(1e-6F), {3.F, 4.F, 1.36F, 1.64F, 3.F, 4.F, .64F, .36F, 9.F}));
}

TEST(Conversions, AFailedPoseChangesNothing) {
  Candidates candidates;
  candidates.boxes = {kCar};
  candidates.extras = {{"vx", {1}}};
  EXPECT_TRUE(failed(apply_pose(yawed(1), candidates), kInvalid, "'vy' is missing"));
  candidates.extras.push_back({"vy", {}});
  EXPECT_TRUE(failed(apply_pose(yawed(1), candidates), kInvalid, "'vy' has 0 values, expected 1"));
  candidates.extras[1].values = {0};
  EXPECT_TRUE(
      failed(apply_pose(yawed(1, {NAN, 0, 0}), candidates), kInvalid, "translation is [nan"));
  const Pose stretched{{}, {2, 0, 0, 0}};
  EXPECT_TRUE(failed(apply_pose(stretched, candidates), kInvalid, "length is within 0.01 of 1"));
  EXPECT_EQ(fields(candidates.boxes[0]), fields(kCar));
  EXPECT_EQ(candidates.extras[0].values[0], 1);
  EXPECT_TRUE(failed(validate(stretched), kInvalid, "rotation_wxyz"));
  EXPECT_TRUE(failed(compose({}, stretched), kInvalid, "b_from_c.rotation_wxyz"));
}

}  // namespace
}  // namespace sightline::test
