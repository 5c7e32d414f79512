#include <array>
#include <cmath>
#include <functional>

#include "sightline/io/simulated_scan.hpp"
#include "sightline/pipeline.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using Xyzi = std::array<float, 4>;
using StreetChange = std::function<Xyzi(float x, float y, float z, float intensity)>;
constexpr Xyzi kLostRay{NAN, NAN, NAN, 0};

/// Every `stride`th point of the street.
std::vector<float> changed_street(const StreetChange& change, std::size_t stride = 7) {
  static const std::vector<float> street = io::simulate_street_scan().points;
  std::vector<float> cloud;
  for (std::size_t at = 0; at < street.size(); at += 4 * stride) {
    const Xyzi point = change(street[at], street[at + 1], street[at + 2], street[at + 3]);
    cloud.insert(cloud.end(), point.begin(), point.end());
  }
  return cloud;
}

std::vector<float> moved_street(float scale, float east, float up, std::size_t stride = 7) {
  return changed_street(
      [=](float x, float y, float z, float i) {
        return Xyzi{x * scale + east, y * scale, z * scale + up, i};
      },
      stride);
}

Frame street_frame(const std::vector<float>& cloud) {
  return PointsView::from_floats(cloud.data(), static_cast<std::int64_t>(cloud.size() / 4), 4);
}

Pipeline shipped_pipeline(const std::string& name, const std::vector<std::string>& overrides = {}) {
  return value_of(Pipeline::create(
      value_of(load_config(SIGHTLINE_SOURCE_DIR "/configs/" + name + ".yaml", overrides))));
}

TEST(CloudChecks, FailOtherUnitsAndFramesUnlessTheConfigInsists) {
  const std::string far = "more than 300 m away";
  const std::string off = "lie above or below it";
  const std::vector<std::pair<std::vector<float>, std::string>> cases{
      {moved_street(1000, 0, 0), far},
      {moved_street(1000, 0, 0, 1201), far},
      {moved_street(100, 0, 0), far},
      {moved_street(1, 500'000, 0), far},
      {moved_street(1, 0, 8), off},
      {moved_street(1, 0, -12), off},
      {moved_street(1, 0, 400, 401), off},
      {changed_street([](float x, float y, float z, float i) {
         return Xyzi{-y, -z, x, i};
       }),
       off}};
  for (const char* name : {"pillars_kitti_input", "geometric"}) {
    Pipeline pipeline = shipped_pipeline(name);
    Pipeline insisting = shipped_pipeline(name, {"input.check_layout=false"});
    for (const auto& [cloud, cause] : cases) {
      SCOPED_TRACE(testing::Message() << name << ", from " << cloud[0] << ", " << cloud[2]);
      const Status status = pipeline.prepare(street_frame(cloud));
      EXPECT_TRUE(failed(status, kInvalid, cause));
      EXPECT_TRUE(failed(status, kInvalid, "or insist with input.check_layout=false"));
      EXPECT_OK(insisting.prepare(street_frame(cloud)));
    }
  }
}

TEST(CloudChecks, FailALiftedCloudOfWhichOnlyADitchIsInRange) {
  const std::vector<float> cloud = changed_street([](float x, float y, float z, float i) {
    const bool is_in_ditch = x < 0 && x > -10 && std::abs(y) < 1;
    return Xyzi{x, y, z + (is_in_ditch ? 2.0F : 3.0F), i};
  });
  EXPECT_TRUE(failed(shipped_pipeline("pillars_kitti_input").prepare(street_frame(cloud)), kInvalid,
                     "lie above or below it"));
}

TEST(CloudChecks, JudgeTheScanInTheModelsFrameAndWithoutItsSweeps) {
  Pipeline pipeline = shipped_pipeline("pillars_nuscenes_input",
                                       {"preprocess.model_from_sensor={translation: [0, 0, -8]}"});
  const auto prepare = [&](float up, std::int64_t tick) {
    const std::vector<float> cloud = moved_street(1, 0, up, 31);
    return pipeline.prepare(Frame(street_frame(cloud).points, {tick * 1'000'000, Pose()}));
  };
  for (int tick = 0; tick < 3; ++tick) ASSERT_OK(prepare(8, tick));
  EXPECT_TRUE(failed(prepare(20, 3), kInvalid, "100% of the points over the range"));
  ASSERT_OK(prepare(8, 4));
  EXPECT_EQ(pipeline.prepared().past_sweeps, 3);
}

TEST(CloudChecks, PassWhatAVehicleMaySeeWithoutAllocating) {
  const auto on_a_sphere = [](float radius, std::size_t stride) {
    return changed_street(
        [=](float x, float y, float z, float i) {
          const float scale = radius / std::hypot(x, y, z);
          return Xyzi{x * scale, y * scale, z * scale, i};
        },
        stride);
  };
  // Its beams go up by as much as 45 degrees, or only up.
  const auto tunnel = [](bool is_half_blocked) {
    return changed_street([=](float x, float y, float z, float i) {
      const float rise = is_half_blocked ? std::abs(z) * 2 : -4 * z - 0.7F * std::hypot(x, y);
      const float scale = 1 / std::max({std::abs(y) / 4, rise / 4, -rise / 1.7F, 1e-3F});
      return std::abs(x * scale) > 150 ? kLostRay : Xyzi{x * scale, y * scale, rise * scale, i};
    });
  };
  const std::vector<std::pair<const char*, std::vector<float>>> scans{
      {"street", moved_street(1, 0, 0)},
      {"empty", {}},
      {"tiny", moved_street(1000, 0, 0, 4001)},
      {"no return", moved_street(0, 0, 0)},
      {"all NaN", moved_street(NAN, 0, 0)},
      {"covered", on_a_sphere(0.2F, 7)},
      {"noise", on_a_sphere(450, 401)},
      {"radar", changed_street(
                    [](float x, float y, float, float i) {
                      return Xyzi{x * 4, y * 4, 0, i};
                    },
                    401)},
      {"radar under a bridge", moved_street(1, 0, 7, 401)},
      {"tunnel", tunnel(false)},
      {"tunnel, half blocked", tunnel(true)},
      {"a canopy over the small range", changed_street([](float x, float y, float z, float i) {
         return Xyzi{x, y, x >= 0 && x < 8 && y >= 0 && y < 8 ? 4 : z, i};
       })}};
  for (const char* setting :
       {"voxels.max_points=4", "voxels.range=[0, 0, -3, 8, 8, 1]",
        "voxels.range=[0, -8, -1, 16, 8, 3]",
        "preprocess={model_from_sensor: {translation: [0, 0, 1.3]}, ground_z: -0.43}"}) {
    Pipeline pipeline = shipped_pipeline("pillars_kitti_input", {setting, "capacity.points=20000"});
    for (const auto& [name, cloud] : scans) {
      const AllocationCounter allocations;
      const Status status = pipeline.prepare(street_frame(cloud));
      const std::int64_t calls = allocations.calls();
      EXPECT_OK(status) << setting << ", " << name;
      EXPECT_EQ(calls, 0) << setting << ", " << name;
    }
  }
}

TEST(CloudChecks, FailMissingIntensitiesOnlyIfTheModelReadsThem) {
  const std::vector<float> cloud = changed_street([](float x, float y, float z, float) {
    return Xyzi{x, y, z, NAN};
  });
  EXPECT_TRUE(failed(shipped_pipeline("pillars_kitti_input").prepare(street_frame(cloud)), kInvalid,
                     "100% of the points have a NaN or infinite intensity"));
  EXPECT_OK(shipped_pipeline("geometric").prepare(street_frame(cloud)));
}

}  // namespace
}  // namespace sightline::test
