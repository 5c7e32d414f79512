#include "sightline/bev.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "sightline/io/simulated_scan.hpp"
#include "test/support/allocations.hpp"
#include "test/support/contexts.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline {
namespace {

using test::failed;
using test::value_of;
using testing::Each;
using testing::ElementsAre;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

using Cloud = std::vector<std::array<float, 3>>;

PointsView view_of(const Cloud& cloud) {
  return PointsView::from_records(cloud.data(), static_cast<std::int64_t>(cloud.size()), 12,
                                  {{0}, {4}, {8}});
}

template <class T>
std::vector<T> values_of(const ConstTensorView& view) {
  const auto* first = static_cast<const T*>(view.data);
  return {first, first + element_count(view.shape)};
}

// A copy of BevMaps that outlives the stage.
struct Maps {
  explicit Maps(const BevMaps& maps)
      : options(maps.options),
        shape(maps.ground.shape),
        ground(values_of<float>(maps.ground)),
        height(values_of<float>(maps.height)),
        density(values_of<float>(maps.density)),
        dropped{maps.non_finite_points, maps.out_of_range_points} {
    const auto occupied = values_of<std::int32_t>(maps.occupied_cells);
    for (const int index : values_of<std::int32_t>(maps.point_cells)) {
      cells.push_back(index < 0 ? -1 : occupied.at(index));
    }
  }

  int cell_at(float x, float y) const {
    return static_cast<int>((y - options.range[1]) / options.cell_size) *
               static_cast<int>(shape[1]) +
           static_cast<int>((x - options.range[0]) / options.cell_size);
  }
  bool operator==(const Maps& other) const {
    return ground == other.ground && height == other.height && density == other.density &&
           cells == other.cells && dropped == other.dropped;
  }

  BevOptions options;
  Dims shape;
  std::vector<float> ground, height, density;
  std::array<std::int64_t, 2> dropped;
  std::vector<int> cells;
};

Maps run(BevStage& stage, const PointsView& points) {
  BevMaps maps;
  EXPECT_OK(stage.run(points, maps));
  return Maps(maps);
}

Maps run(const PointsView& points, const BevOptions& options = {}, const Context& context = {}) {
  BevStage stage = value_of(BevStage::create(options, context));
  return run(stage, points);
}

// 40 by 30 metres of ground; `z(x, y)` is NaN where none is seen.
template <class Surface>
Cloud terrain(const Surface& z) {
  Cloud cloud;
  for (int row = -60; row < 60; ++row) {
    for (int column = -80; column < 80; ++column) {
      const float x = 0.25F * static_cast<float>(column) + 0.01F;
      const float y = 0.25F * static_cast<float>(row) + 0.01F;
      if (!std::isnan(z(x, y))) cloud.push_back({x, y, z(x, y)});
    }
  }
  return cloud;
}

BevOptions grid(std::array<float, 6> range, float cell_size) {
  return {range, cell_size, 4 * cell_size};
}

TEST(Bev, MapsHeightAndDensityOfWhatStandsOnTheGround) {
  Cloud cloud = terrain([](float, float) { return -2.0F; });
  cloud.insert(cloud.end(), 7, {3.1F, 7.1F, -1.0F});  // Each cell also has one point of ground.
  cloud.push_back({-5.1F, 2.1F, -0.5F});
  cloud.insert(cloud.end(), 50, {9.1F, 9.1F, -1.9F});
  const Maps maps = run(view_of(cloud), grid({-20, -15, -3, 20.5F, 15, 3}, 0.25F));

  ASSERT_EQ(maps.shape, Dims({120, 162}));
  std::vector<float> height(maps.height.size());
  std::vector<float> density = height;
  height[maps.cell_at(3.1F, 7.1F)] = 1;
  density[maps.cell_at(3.1F, 7.1F)] = 1;
  height[maps.cell_at(-5.1F, 2.1F)] = 1.5F;
  density[maps.cell_at(-5.1F, 2.1F)] = 0.25F;
  EXPECT_THAT(maps.ground, Each(-2));
  EXPECT_EQ(maps.height, height);
  EXPECT_EQ(maps.density, density);
}

TEST(Bev, OnlyTheFloat32CellDecidesWhetherAPointIsInRange) {
  const auto columns = [](float min, float max, float size, const std::vector<float>& xs) {
    Cloud cloud;
    for (const float x : xs) cloud.push_back({x, 0, 0});
    return run(view_of(cloud), grid({min, 0, -1, max, size, 1}, size)).cells;
  };
  EXPECT_THAT(columns(0, 69.12F, 0.16F, {0, -0.05F, 0.16F, 69.12F}), ElementsAre(0, -1, 1, -1));
  EXPECT_THAT(columns(-75.2F, 75.2F, 0.1F, {75.2F}), ElementsAre(1503));
  EXPECT_THAT(columns(-76.8F, 76.8F, 0.32F, {76.799995F}), ElementsAre(-1));
}

TEST(Bev, CountsDroppedPointsByCause) {
  const Cloud cloud{{kNan, 0, 0},  {0, kInfinity, 0}, {0, 0, kNan}, {1e30F, 0, -kInfinity},
                    {1e30F, 0, 0}, {0, -60, 0},       {0, 0, 5},    {0, 0, -5}};
  const Maps maps = run(view_of(cloud));
  EXPECT_THAT(maps.dropped, ElementsAre(4, 3));
  EXPECT_THAT(maps.cells, ElementsAre(-1, -1, -1, -1, -1, -1, -1, 256 * 512 + 256));
}

TEST(Bev, NoPointsGiveZeroMaps) {
  const Maps maps = run(PointsView());
  EXPECT_EQ(maps.shape, Dims({512, 512}));
  for (const auto& map : {maps.ground, maps.height, maps.density}) EXPECT_THAT(map, Each(0));
}

TEST(BevGround, FollowsASlopeAlsoUnderACar) {
  const auto road = [](float x, float y) { return -1.7F + 0.09F * x - 0.04F * y; };
  const auto on_car = [](float x, float y) { return std::abs(x - 10) < 2.2F && std::abs(y) < 1; };
  const Cloud cloud =
      terrain([&](float x, float y) { return road(x, y) + (on_car(x, y) ? 1.5F : 0); });
  const Maps maps = run(view_of(cloud));
  for (const auto& [x, y, z] : cloud) {
    ASSERT_NEAR(maps.height[maps.cell_at(x, y)], on_car(x, y) ? 1.5 : 0, 0.25) << x << ", " << y;
  }
}

TEST(BevGround, IgnoresReflectionsBelowTheRoad) {
  Cloud cloud = terrain([](float, float) { return -1.7F; });
  for (const float x : {8.0F, 9.0F, 10.0F}) {
    for (const float y : {3.0F, 4.0F}) cloud.push_back({x, y, -0.4F * x});
  }
  const Maps maps = run(view_of(cloud));
  EXPECT_THAT(maps.ground, Each(testing::FloatNear(-1.7F, 1e-4F)));
  EXPECT_THAT(maps.height, Each(0));
}

TEST(BevGround, KeepsARoadAboveAField) {
  const Cloud cloud = terrain([](float, float y) { return y < 5.8F ? -1.7F : -3.2F; });
  const Maps maps = run(view_of(cloud));
  for (const float y : {-10.0F, 0.0F, 3.0F, 5.0F})
    EXPECT_EQ(maps.ground[maps.cell_at(0, y)], -1.7F) << y;
}

TEST(Bev, GivesOneResultOnAnyContext) {
  const io::SimulatedScan scan = io::simulate_street_scan();
  const Maps expected = run(scan.view());
  EXPECT_TRUE(run(scan.view(), {}, test::separate_memory_context()) == expected);
  EXPECT_TRUE(run(scan.view(), {}, test::cpu_context(3)) == expected);
}

TEST(Bev, AFrameDoesNotDependOnTheOnesBefore) {
  const io::SimulatedScan big = io::simulate_street_scan();
  const Cloud small{{5, 5, -1}, {5, 5, 0}, {9, 9, -1}};
  for (const Context& context : {Context(), test::separate_memory_context()}) {
    BevStage stage = value_of(BevStage::create({}, context));
    run(stage, view_of(small));
    EXPECT_TRUE(run(stage, big.view()) == run(big.view()));
    EXPECT_TRUE(run(stage, view_of(small)) == run(view_of(small)));
  }
}

TEST(Bev, AllocatesNothingWithinAFixedCapacityAndRefusesMore) {
  const Cloud cloud = terrain([](float x, float) { return x / 20; });
  PointsView points = view_of(cloud);
  BevStage stage = value_of(BevStage::create({}));
  ASSERT_OK(stage.reserve(points.count - 1, Growth::kFixed));
  BevMaps maps;
  EXPECT_TRUE(failed(stage.run(points, maps), StatusCode::kCapacityExceeded, "19200 points"));
  --points.count;
  const test::AllocationCounter allocations;
  EXPECT_OK(stage.run(points, maps));
  EXPECT_EQ(allocations.calls(), 0);
}

TEST(Bev, NamesTheOptionThatBreaksARule) {
  const auto refused = [](const BevOptions& options, const std::string& part) {
    return failed(BevStage::create(options), StatusCode::kInvalidArgument, part);
  };
  const std::array<float, 6> range = BevOptions().range;
  EXPECT_TRUE(refused(grid({-10, 0, 0, 40.05F, 16, 1}, 0.16F), "as from -10 to 40.08"));
  EXPECT_TRUE(refused(grid({0, 0, 1, 8, 8, 1}, 1), "range is 1 to 1 in z"));
  EXPECT_TRUE(refused(grid({0, kNan, 0, 8, 8, 1}, 1), "in y, expected finite"));
  EXPECT_TRUE(refused(grid(range, 0.001F), "expected at most 4096"));
  EXPECT_TRUE(refused(grid(range, 0), "cell_size is 0"));
  EXPECT_TRUE(refused({range, 0.2F, 0.5F}, "ground_cell_size is 0.5"));
  EXPECT_TRUE(refused({range, 0.2F, 1, 0}, "max_ground_slope is 0"));
  EXPECT_TRUE(refused({range, 0.2F, 1, 0.1F, -1}, "ground_clearance is -1"));
}

TEST(BevStage, MapsTheGreatestIntensityOfStandingCellsOnRequest) {
  std::vector<std::array<float, 4>> cloud;
  for (int i = 0; i < 1600; ++i) {
    const int row = i / 40;
    cloud.push_back({static_cast<float>(i % 40) / 10, static_cast<float>(row) / 10, 0, 9});
  }
  for (const float intensity : {40.0F, kNan, 128.0F, kInfinity, 7.0F}) {
    cloud.push_back({2.5F, 1.5F, 1, intensity});
  }
  cloud.push_back({2.5F, 1.5F, 99, 255});
  PointsView points = PointsView::from_floats(cloud[0].data(), 1606, 4);
  BevOptions options{{0, 0, -2, 4, 4, 2}, 1};
  BevMaps maps;
  BevStage stage = value_of(BevStage::create(options));
  ASSERT_OK(stage.run(points, maps));
  EXPECT_EQ(maps.intensity.data, nullptr);

  options.with_intensity = true;
  stage = value_of(BevStage::create(options));
  std::vector<float> expected(16);
  for (const auto& [count, greatest] : {std::pair(1606, 128.0F), {1601, 40.0F}, {0, 0.0F}}) {
    points.count = count;
    ASSERT_OK(stage.run(points, maps));
    expected[6] = greatest;
    EXPECT_EQ(values_of<float>(maps.intensity), expected);
  }
  points.count = 1606;
  points.field_count = 3;
  ASSERT_OK(stage.run(points, maps));
  EXPECT_THAT(values_of<float>(maps.intensity), Each(0));
}

}  // namespace
}  // namespace sightline
