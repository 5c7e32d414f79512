// The rules of voxelization, on inputs small enough to work out by hand.
#include <cmath>
#include <cstring>
#include <limits>

#include "test/support/instruction_sets.hpp"
#include "test/support/status_matchers.hpp"
#include "test/voxel/voxel_checks.hpp"

namespace sightline::test {
namespace {

using Dropped = std::array<std::int64_t, 4>;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

VoxelOptions along_x(float min, float max, float size) {
  return {{min, 0, 0, max, 1, 1}, {size, 1, 1}};
}

// The cell of a coordinate, or -1. It is repeated, so that vector lanes and a loop's tail see it.
int cell_at(const VoxelOptions& options, float x) {
  Floats cloud;
  for (int copy = 0; copy < 19; ++copy) cloud.insert(cloud.end(), {x, 0.5F, 0.5F});
  const PlainVoxels best = plain(voxelize(options, cloud_of(cloud)));
  for_each_instruction_set([&] { expect_same(plain(voxelize(options, cloud_of(cloud))), best); });
  EXPECT_EQ(best.point_voxels, Ints(19, best.point_voxels[0]));
  return best.coords.empty() ? -1 : best.coords[2];
}

TEST(VoxelRules, OnlyTheFloat32IndexDecidesAtTheEndsOfTheRange) {
  EXPECT_EQ(cell_at(along_x(0, 69.12F, 0.16F), 0), 0);
  EXPECT_EQ(cell_at(along_x(0, 69.12F, 0.16F), -0.0F), 0);
  EXPECT_EQ(cell_at(along_x(0, 69.12F, 0.16F), 69.12F), -1);
  EXPECT_EQ(cell_at(along_x(-75.2F, 75.2F, 0.1F), -75.2F), 0);
  EXPECT_EQ(cell_at(along_x(-75.2F, 75.2F, 0.1F), 75.2F), 1503);
}

TEST(VoxelRules, APointInRangeThatRoundsPastTheLastCellIsDropped) {
  static_assert(76.799995F < 76.8F);
  EXPECT_EQ(cell_at(along_x(-76.8F, 76.8F, 0.32F), 76.799995F), -1);
  EXPECT_EQ(cell_at(along_x(-76.8F, 76.8F, 0.32F), 76.7999F), 479);
}

TEST(VoxelRules, JustBelowTheRangeIsNotCellZero) {
  EXPECT_EQ(cell_at(along_x(0, 69.12F, 0.16F), -0.05F), -1);
  EXPECT_EQ(cell_at(along_x(0, 69.12F, 0.16F), -1e-42F), -1);
}

TEST(VoxelRules, DividesInFloat32) { EXPECT_EQ(cell_at(along_x(0, 69.12F, 0.16F), 0.16F), 1); }

TEST(VoxelRules, GridSizeIsRoundedToNearest) {
  EXPECT_EQ(value_of(grid_size(along_x(-75.2F, 75.2F, 0.1F)))[0], 1504);
  EXPECT_EQ(value_of(grid_size({})), (std::array{432, 496, 1}));
}

TEST(VoxelRules, ARaggedGridIsRefusedWithTheNearestRange) {
  EXPECT_TRUE(failed(Voxelizer::create(along_x(-10, 40, 0.16F)), kInvalid,
                     "range is -10 to 40 in x, or 312.5 cells of 0.16, expected a whole number of "
                     "cells, as from -10 to 40.08"));
}

TEST(VoxelRules, BadOptionsAreNamed) {
  VoxelOptions options = along_x(0, 1, 0);
  EXPECT_TRUE(failed(validate(options), kInvalid, "voxel_size is 0 in x"));
  EXPECT_TRUE(failed(validate(along_x(0, 1, std::nanf(""))), kInvalid, "voxel_size is nan"));
  EXPECT_TRUE(failed(validate(along_x(1, 0, 1)), kInvalid, "range is 1 to 0 in x"));
  EXPECT_TRUE(failed(validate(along_x(0, kMaxVoxelGridSide + 1, 1)), kInvalid, "at most 1048576"));
  options = {};
  options.max_voxels = 0;
  EXPECT_TRUE(failed(validate(options), kInvalid, "max_voxels is 0"));
  options.max_points = -1;
  EXPECT_TRUE(failed(validate(options), kInvalid, "max_points is -1"));
  options.form = VoxelForm::kDynamic;
  EXPECT_OK(validate(options));
}

TEST(VoxelRules, NonFiniteAndHugeCoordinatesAreDroppedByCause) {
  for (int axis = 0; axis < 3; ++axis) {
    Floats cloud;
    for (const float value : {std::nanf(""), kInfinity, -kInfinity, 1e30F, -3e38F, 0.5F}) {
      Floats point{0.5F, 0.5F, 0.5F};
      point[axis] = value;
      cloud.insert(cloud.end(), point.begin(), point.end());
    }
    const PlainVoxels got = plain(voxelize({}, cloud_of(cloud)));
    EXPECT_EQ(got.point_voxels, (Ints{-1, -1, -1, -1, -1, 0}));
    EXPECT_EQ(got.dropped, (Dropped{3, 2, 0, 0}));
  }
}

TEST(VoxelRules, AtMaxVoxelsKnownCellsGoOnFilling) {
  VoxelOptions options = along_x(0, 4, 1);
  options.max_points = 3;
  options.max_voxels = 1;
  const Floats cloud{2.25F, 0, 0, 1, 0, 0, 2.5F, 0, 0};
  expect_same(plain(voxelize(options, cloud_of(cloud))),
              {{2.25F, 0, 0, 2.5F, 0, 0, 0, 0, 0}, {0, 0, 2}, {2}, {0, -1, 0}, {0, 0, 1, 0}});
  options.form = VoxelForm::kDynamic;
  expect_same(plain(voxelize(options, cloud_of(cloud))),
              {{}, {0, 0, 2, 0, 0, 1}, {2, 1}, {0, 1, 0}, {}});
}

TEST(VoxelRules, AFullVoxelKeepsAndAveragesItsFirstPoints) {
  Floats cloud;
  for (int i = 0; i < 33; ++i) cloud.insert(cloud.end(), {1, 2, 0, static_cast<float>(i)});
  VoxelOptions options;
  const PlainVoxels padded = plain(voxelize(options, cloud_of(cloud, 4)));
  EXPECT_EQ(padded.values, Floats(cloud.begin(), cloud.end() - 4));
  EXPECT_EQ(padded.counts, Ints{32});
  EXPECT_EQ(padded.point_voxels.back(), -1);
  EXPECT_EQ(padded.dropped, (Dropped{0, 0, 0, 1}));
  options.form = VoxelForm::kMean;
  EXPECT_EQ(plain(voxelize(options, cloud_of(cloud, 4))).values, (Floats{1, 2, 0, 15.5F}));
}

TEST(VoxelRules, CoordsAreZyxAndUnusedSlotsZero) {
  const Voxels voxels =
      voxelize({{0, 0, 0, 5, 9, 1}, {1, 1, 1}, 2}, cloud_of({3.5F, 7.5F, 0.5F, 9}, 4));
  EXPECT_EQ(voxels.values().shape, (Dims{1, 2, 4}));
  expect_same(plain(voxels), {{3.5F, 7.5F, 0.5F, 9, 0, 0, 0, 0}, {0, 7, 3}, {1}, {0}, {}});
}

TEST(VoxelRules, NoPointInRangeGivesNoVoxels) {
  const Voxels outside = voxelize({}, cloud_of({-1, 0, 0}));
  EXPECT_EQ(outside.values().shape, (Dims{0, 32, 3}));
  expect_same(plain(outside), {{}, {}, {}, {-1}, {0, 1, 0, 0}});
  expect_same(plain(voxelize({}, PointsView())), {});
}

TEST(VoxelRules, TheLargestGridKeepsCellsApartThatAgreeInTheirLow32Bits) {
  constexpr float kSide = kMaxVoxelGridSide;
  constexpr int kLast = kMaxVoxelGridSide - 1;
  const Floats cloud{5, 0, 0, 5, 4096, 0, 5, 0, 1, kLast, kLast, kLast};
  EXPECT_EQ(plain(voxelize({{0, 0, 0, kSide, kSide, kSide}, {1, 1, 1}}, cloud_of(cloud))).coords,
            (Ints{0, 0, 5, 0, 4096, 5, 1, 0, 5, kLast, kLast, kLast}));
}

TEST(VoxelRules, ReadsUnalignedRecordsOfMixedTypes) {
  constexpr int kPoints = 1500;
  constexpr int kStep = 23;
  Floats cloud = random_cloud({}, kPoints, 4, 1);
  std::vector<char> records(std::size_t{kPoints} * kStep, '\x7F');
  for (std::size_t i = 0; i < kPoints; ++i) {
    const double z = cloud[4 * i + 2];
    cloud[4 * i + 3] = static_cast<float>(i % 256);
    std::memcpy(&records[i * kStep + 1], &z, 8);
    std::memcpy(&records[i * kStep + 11], &cloud[4 * i], 8);
    records[i * kStep + 22] = static_cast<char>(i % 256);
  }
  const auto view =
      PointsView::from_records(records.data(), kPoints, kStep,
                               {{11}, {15}, {1, DataType::kFloat64}, {22, DataType::kUint8}});
  for (const VoxelForm form : {VoxelForm::kPadded, VoxelForm::kMean}) {
    VoxelOptions options;
    options.form = form;
    expect_same(plain(voxelize(options, view)), reference_voxels(options, cloud, 4));
  }
}

TEST(VoxelRules, ReadsFloatsInTheMiddleOfWiderRecords) {
  const Floats records{9, 1, 2, 0, 7, 9, 9, 1, 2, 0.5F, 8, 9};
  VoxelOptions options;
  options.max_points = 2;
  const auto view = PointsView::from_records(records.data(), 2, 24, {{4}, {8}, {12}, {16}});
  EXPECT_EQ(plain(voxelize(options, view)).values, (Floats{1, 2, 0, 7, 1, 2, 0.5F, 8}));
}

}  // namespace
}  // namespace sightline::test
