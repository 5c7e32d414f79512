// A Voxelizer over many frames: against the reference, its memory, and its two halves.
#include <cmath>
#include <random>

#include "sightline/io/cloud.hpp"
#include "test/support/allocations.hpp"
#include "test/support/contexts.hpp"
#include "test/support/instruction_sets.hpp"
#include "test/support/status_matchers.hpp"
#include "test/support/test_data.hpp"
#include "test/voxel/voxel_checks.hpp"

namespace sightline::test {
namespace {

const VoxelOptions kFine{{-54, -54, -5, 54, 54, 3}, {0.075F, 0.075F, 0.2F}, 10, 160000};

template <class T>
T one_of(std::mt19937_64& random, std::initializer_list<T> values) {
  return values.begin()[random() % values.size()];
}

VoxelOptions random_options(std::mt19937_64& random) {
  VoxelOptions options;
  for (int axis = 0; axis < 3; ++axis) {
    const auto cells = one_of<float>(random, {1, 1, 2, 7, 64, 65, 432, 1440, 9000});
    options.voxel_size[axis] = one_of(random, {0.05F, 0.075F, 0.16F, 1.0F, 4.0F});
    options.range[axis] = one_of(random, {0.0F, -39.68F, 3.3F});
    options.range[axis + 3] = options.range[axis] + cells * options.voxel_size[axis];
  }
  options.max_points = one_of(random, {1, 2, 5, 32});
  options.max_voxels = one_of<std::int64_t>(random, {1, 16, 300, 512, 40000, INT64_MAX});
  options.form = one_of(random, {VoxelForm::kPadded, VoxelForm::kMean, VoxelForm::kDynamic});
  return options;
}

TEST(Voxelizer, EqualsTheComposedReferenceOnEachInstructionSetWhateverRanBefore) {
  Voxels voxels;
  for (int seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const VoxelOptions options = random_options(random);
    Voxelizer voxelizer = value_of(Voxelizer::create(options));
    for (int frame = 0; frame < 3; ++frame) {
      const int width = one_of(random, {3, 4, 5, 6, kMaxPointFields});
      const int points = one_of(random, {0, 1, 9, 511, 512, 513, 1100, 6000});
      const Floats cloud = random_cloud(options, points, width, random());
      const PlainVoxels expected = reference_voxels(options, cloud, width);
      for_each_instruction_set([&] {
        ASSERT_OK(voxelizer.run(cloud_of(cloud, width), voxels));
        expect_same(plain(voxels), expected);
      });
    }
  }
}

TEST(Voxelizer, GivesTheSameBytesOnOneOrEightThreads) {
  const Floats cloud = random_cloud(kFine, 50000, 4, 2);
  const PlainVoxels expected = reference_voxels(kFine, cloud, 4);
  for (const int threads : {1, 8}) {
    expect_same(plain(voxelize(kFine, cloud_of(cloud, 4), cpu_context(threads))), expected);
  }
}

TEST(Voxelizer, AnEarlierResultOutlivesLaterFramesAndAMove) {
  const Floats big = random_cloud({}, 5000, 3, 3);
  const Floats small = random_cloud({}, 40, 3, 4);
  Voxelizer voxelizer = value_of(Voxelizer::create({}));
  Voxels first;
  Voxels second;
  ASSERT_OK(voxelizer.run(cloud_of(big), first));
  ASSERT_OK(voxelizer.run(cloud_of(small), second));
  const Voxels moved = std::move(first);
  expect_same(plain(moved), reference_voxels({}, big, 3));
  expect_same(plain(second), reference_voxels({}, small, 3));
}

TEST(Voxelizer, GatherWritesEveryElementOfTheCallersArray) {
  const Floats cloud = random_cloud(kFine, 3000, 4, 5);
  for (const VoxelForm form : {VoxelForm::kPadded, VoxelForm::kMean}) {
    VoxelOptions options = kFine;
    options.form = form;
    Voxelizer voxelizer = value_of(Voxelizer::create(options));
    VoxelAssignment assignment;
    ASSERT_OK(voxelizer.assign(cloud_of(cloud, 4), assignment));
    const std::int64_t rows = assignment.voxel_count + 7;
    const Dims shape = form == VoxelForm::kPadded ? Dims{rows, 10, 4} : Dims{rows, 4};
    Floats values(element_count(shape), std::nanf(""));
    ASSERT_OK(voxelizer.gather(cloud_of(cloud, 4), {values.data(), shape}));

    PlainVoxels expected = reference_voxels(options, cloud, 4);
    expected.values.resize(values.size());
    EXPECT_EQ(values, expected.values);
    EXPECT_EQ(elements<std::int32_t>(assignment.coords), expected.coords);
    EXPECT_EQ(elements<std::int32_t>(assignment.counts), expected.counts);
  }
}

TEST(Voxelizer, GatherRefusesWhatDoesNotMatchTheAssignment) {
  Floats cloud{1, 0, 0, 2, 0, 0};
  Floats room(400);
  const PointsView points = cloud_of(cloud);
  const TensorView values(room.data(), {2, 32, 3});
  Voxelizer voxelizer = value_of(Voxelizer::create({}));
  EXPECT_TRUE(failed(voxelizer.gather(points, values), kInvalid, "assign() before gather()"));
  VoxelAssignment assignment;
  ASSERT_OK(voxelizer.assign(points, assignment));
  EXPECT_TRUE(failed(voxelizer.gather(cloud_of({1, 0, 0}), values), kInvalid, "the 2 that were"));
  EXPECT_TRUE(failed(voxelizer.gather(points, {room.data(), {1, 32, 3}}), kInvalid,
                     "values is float32 [1, 32, 3], expected float32 [2, 32, 3]"));
  EXPECT_TRUE(failed(voxelizer.gather(points, {room.data(), {2, 32, 3}, {192, 6, 2}}), kInvalid,
                     "expected the dense [96, 3, 1]"));
  EXPECT_TRUE(failed(voxelizer.gather(points, {static_cast<float*>(nullptr), {2, 32, 3}}),
                     StatusCode::kNullPointer, "values is null"));
  EXPECT_TRUE(failed(voxelizer.gather(PointsView::from_floats(&room[190], 2, 3), values), kInvalid,
                     "overlaps"));
  EXPECT_OK(voxelizer.gather(points, values));
  Voxels voxels;
  ASSERT_OK(voxelizer.run(points, voxels));
  EXPECT_TRUE(failed(voxelizer.gather(points, values), kInvalid, "assign() before gather()"));
}

TEST(Voxelizer, AllocatesNothingWithinAFixedCapacityAndRefusesMore) {
  for (const VoxelOptions& options : {VoxelOptions(), kFine}) {
    const Floats small = random_cloud(options, 10, 4, 6);
    const Floats full = random_cloud(options, 20000, 4, 7);
    Voxelizer voxelizer = value_of(Voxelizer::create(options));
    Voxels voxels;
    VoxelAssignment assignment;
    ASSERT_OK(voxelizer.reserve(20000, Growth::kFixed));
    ASSERT_OK(voxels.reserve(options, 20000, 4));
    const AllocationCounter allocations;
    for (const Floats* cloud : {&small, &full}) {
      ASSERT_OK(voxelizer.assign(cloud_of(*cloud, 4), assignment));
      ASSERT_OK(voxelizer.run(cloud_of(*cloud, 4), voxels));
    }
    EXPECT_EQ(allocations.calls(), 0);
    EXPECT_TRUE(failed(voxelizer.run(cloud_of(random_cloud(options, 20001, 3, 8)), voxels),
                       StatusCode::kCapacityExceeded, "20001 points"));
    EXPECT_EQ(voxels.size(), 0);
  }
}

TEST(Voxelizer, MemoryFollowsTheFrameNotTheGridOrTheCap) {
  VoxelOptions options = kFine;
  options.max_voxels = INT64_MAX;
  const Floats cloud = random_cloud(options, 1000, 4, 9);
  const AllocationCounter allocations;
  EXPECT_GT(voxelize(options, cloud_of(cloud, 4)).size(), 300);
  EXPECT_LT(allocations.bytes(), 300000);
}

TEST(Voxelizer, StaysUsableAfterAnyAllocationFails) {
  for (const VoxelOptions& options : {VoxelOptions(), kFine}) {
    const Floats cloud = random_cloud(options, 2000, 3, 10);
    for (int successes = 0;; ++successes) {
      Voxelizer voxelizer = value_of(Voxelizer::create(options));
      Voxels voxels;
      ASSERT_OK(voxelizer.run(cloud_of({1, 0, 0}), voxels));
      {
        const FailingAllocation failing(successes);
        const Status status = voxelizer.run(cloud_of(cloud), voxels);
        if (!FailingAllocation::happened()) break;
        EXPECT_EQ(status.code(), StatusCode::kOutOfMemory);
      }
      EXPECT_EQ(voxels.size(), 0);
      ASSERT_OK(voxelizer.run(cloud_of(cloud), voxels));
      expect_same(plain(voxels), reference_voxels(options, cloud, 3));
    }
  }
}

TEST(Voxelizer, FindsTheRecordedNumberOfVoxels) {
  SKIP_WITHOUT_TEST_DATA();
  const std::vector<RecordedVoxels> cases = recorded_voxel_cases();
  EXPECT_GE(cases.size(), 4);
  for (const RecordedVoxels& recorded : cases) {
    const io::PointCloud cloud = value_of(io::read_cloud(recorded.cloud));
    EXPECT_EQ(voxelize(recorded.options, cloud.view()).size(), recorded.voxels) << recorded.name;
  }
}

}  // namespace
}  // namespace sightline::test
