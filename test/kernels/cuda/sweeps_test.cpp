// Preprocessing, sweeps and whole frames on the device, beside the same on the CPU.
#include <cmath>
#include <functional>
#include <vector>

#include "test/kernels/cuda/voxel_test.hpp"

namespace sightline::test {
namespace {

class CudaSweeps : public CudaVoxelTest {
 protected:
  /// Of five values, with points that screening drops.
  static Floats scan_of(int points, int seed) {
    Floats cloud = random_cloud(kSmallPillars, points, 5, seed);
    for (std::size_t point = 3; point < cloud.size() / 5; point += 41) {
      if (point % 2 == 0) {
        std::fill_n(&cloud[5 * point], 3, 0.0F);
      } else {
        cloud[5 * point + 3 + point % 4 / 2] = NAN;
      }
    }
    return cloud;
  }

  /// The scan as it lies on the host and on the device in turn.
  Frame placed(Frame frame) {
    if (++frames_ % 3 != 0) frame.points = uploaded(frame.points);
    return frame;
  }

  /// Stamps repeat, jump and go back, and scans grow beyond the room, shrink and lack a pose.
  void expect_the_cpus_sequence() {
    config.capacity.points = 0;
    Pipeline on_cpu = value_of(Pipeline::create(config));
    Pipeline pipeline = value_of(Pipeline::create(config, cuda));
    const std::pair<int, int> scans[] = {{0, 0},   {1, 300}, {2, 40}, {2, 1100}, {3, 0},
                                         {-1, 90}, {4, 256}, {9, 70}, {5, 300},  {6, 10}};
    for (const auto& [tick, points] : scans) {
      SCOPED_TRACE(tick);
      const Floats cloud = scan_of(points, tick + points);
      Frame frame = frame_at(tick, cloud_of(cloud, 5));
      if (tick < 0) frame.world_from_sensor.reset();
      ASSERT_OK(on_cpu.prepare(frame));
      ASSERT_OK(pipeline.prepare(placed(frame)));
      expect_same_frame(pipeline.prepared(), on_cpu.prepared());
    }
  }

 private:
  int frames_ = 0;
};

TEST_F(CudaSweeps, AScanAloneIsTheCpus) {
  expect_the_cpus_sequence();
  config.preprocess.time_lag = TimeLag::kInput;
  config.preprocess.intensity_scale = 0.3F;
  config.preprocess.ego_box = EgoBox{{1, -1, -2, 4, 2, 0}};
  expect_the_cpus_sequence();
  config.pillar_features.reset();
  config.voxels->form = VoxelForm::kDynamic;
  expect_the_cpus_sequence();
}

TEST_F(CudaSweeps, EachFillAndEgoBoxIsTheCpus) {
  PreprocessOptions& options = config.preprocess;
  options.past_sweeps = 3;
  options.max_sweep_age = 0.55;
  options.model_from_sensor = {{0.2, 0, -0.1}, {1, 0, 0, 0.05}};
  config.pillar_features->features = pillar_features(PillarPreset::kAutoware11);
  expect_the_cpus_sequence();
  options.fill_sweeps = SweepFill::kRepeatOldest;
  options.ego_box = EgoBox{{1, -1, -2, 4, 2, 0}, CoordinateFrame::kModel, true};
  expect_the_cpus_sequence();
  options.fill_sweeps = SweepFill::kRepeatScan;
  options.ego_box = EgoBox{{1, -1, -2, 4, 2, 0}};
  options.model_from_sensor = {};
  config.pillar_features.reset();
  config.voxels->form = VoxelForm::kMean;
  expect_the_cpus_sequence();
}

TEST_F(CudaSweeps, AMovingRigIsTheCpus) {
  config.sensors = {{"top"},
                    {"rear", Pose{{1, 0, 0}, {1, 0, 0, 0.05}}, 0.5F, EgoBox{{4, -3, -3, 9, 3, 1}}},
                    {"absent"}};
  std::vector<double> times(300);
  for (std::size_t point = 0; point < times.size(); ++point)
    times[point] = 3e-4 * static_cast<double>(point);
  for (const int past_sweeps : {0, 2}) {
    config.preprocess.past_sweeps = past_sweeps;
    if (past_sweeps > 0) {
      config.preprocess.model_from_sensor.translation = {0.2, 0, -0.1};
      config.preprocess.ego_box = EgoBox{{1, -1, -2, 4, 2, 0}, CoordinateFrame::kModel};
    }
    Pipeline on_cpu = value_of(Pipeline::create(config));
    Pipeline pipeline = value_of(Pipeline::create(config, cuda));
    for (int tick = 0; tick < 4; ++tick) {
      const Floats top = scan_of(300, tick);
      const Floats rear = scan_of(200, tick + 9);
      const PointTimes on_host{times.data(), sizeof(double), DataType::kFloat64};
      RigFrame frame{frame_at(tick, {}),
                     {{"top", cloud_of(top, 5), on_host}, {"rear", cloud_of(rear, 5), on_host}}};
      ASSERT_OK(on_cpu.prepare_clouds(frame));
      Scan& moved = frame.scans[tick % 2];
      moved.points = uploaded(moved.points);
      moved.times.data = on_device({times.data(), {300}}).data;
      moved.times.device = cuda.device();
      ASSERT_OK(pipeline.prepare_clouds(frame));
      expect_same_frame(pipeline.prepared(), on_cpu.prepared());
      EXPECT_EQ(pipeline.prepared().twist.has_value(), tick > 0);
      EXPECT_EQ(pipeline.prepared().dropped.missing_scans, 1);
      EXPECT_GT(pipeline.prepared().dropped.ego_points, 5);
    }
  }
}

TEST_F(CudaSweeps, MapCoordinatesKeepTheirPrecision) {
  config.preprocess.model_from_sensor.translation = {-5e5, -4e6, 0};
  config.preprocess.ego_box = EgoBox{{5e5, 4e6, -9, 5e5 + 2, 4e6 + 2, 9}};
  const Floats near = scan_of(400, 1);
  std::vector<double> far(near.begin(), near.end());
  for (std::size_t first = 0; first < far.size(); first += 5) {
    far[first] += 5e5;
    far[first + 1] += 4e6;
  }
  constexpr DataType kWide = DataType::kFloat64;
  const PointsView points = PointsView::from_records(
      far.data(), 400, 40, {{0, kWide}, {8, kWide}, {16, kWide}, {24, kWide}});
  Pipeline on_cpu = value_of(Pipeline::create(config));
  Pipeline pipeline = value_of(Pipeline::create(config, cuda));
  ASSERT_OK(on_cpu.prepare(points));
  ASSERT_OK(pipeline.prepare(uploaded(points)));
  expect_same_frame(pipeline.prepared(), on_cpu.prepared());
  EXPECT_GT(on_cpu.prepared().dropped.ego_points, 5);
  EXPECT_GT(on_cpu.prepared().coords.shape[0], 50);
}

TEST_F(CudaSweeps, APreprocessorAloneGivesItsResultWhereTheScanLies) {
  PreprocessOptions options;
  options.past_sweeps = 40;
  options.fill_sweeps = SweepFill::kRepeatOldest;
  Preprocessor on_cpu = value_of(Preprocessor::create(options));
  Preprocessor preprocessor = value_of(Preprocessor::create(options, cuda));
  for (int tick = 0; tick < 20; ++tick) {
    const Floats cloud = random_cloud(kSmallPillars, 20 + tick, 3, tick);
    const Frame frame = placed(frame_at(tick, cloud_of(cloud)));
    PreprocessedCloud expected;
    PreprocessedCloud found;
    ASSERT_OK(on_cpu.run(frame_at(tick, cloud_of(cloud)), expected));
    ASSERT_OK(preprocessor.run(frame, found));
    EXPECT_EQ(found.points.device, frame.points.device);
    EXPECT_TRUE(point_bits(found.points) == point_bits(expected.points)) << tick;
    EXPECT_EQ(found.past_sweeps, expected.past_sweeps);
    EXPECT_EQ(found.non_finite_points, expected.non_finite_points);
    if (tick != 5) continue;
    on_cpu.undo_last_run();
    preprocessor.undo_last_run();
  }
}

TEST_F(CudaSweeps, AFrameFailsAndIsUndoneAsOnTheCpuWhereverTheCountsAre) {
  const std::pair<const char*, std::function<void(float*)>> spoils[] = {
      {"", [](float* /*point*/) {}},
      {"far outside", [](float* point) { point[3] = 900; }},
      {"span 0 to 1", [](float* point) { point[3] = 0.5F; }},
      {"", [](float* point) { point[0] = -point[0]; }},
      {"300 m away", [](float* point) { point[0] *= 1000; }},
      {"NaN or infinite intensity", [](float* point) { point[3] = NAN; }},
      {"above or below", [](float* point) { point[2] += 50; }},
      {"tilted by 45 degrees",
       [](float* point) {
         for (const int axis : {0, 1}) point[axis] = std::remainder(point[axis] * 997, 40.0F);
         point[2] = point[0] - 2;
       }},
      {"", [](float* /*point*/) {}}};
  config.preprocess.intensity_range = {0, 255};
  for (const int variant : {0, 1, 2}) {
    config.preprocess.past_sweeps = variant == 0 ? 0 : 2;
    Pipeline on_cpu = value_of(Pipeline::create(config));
    Pipeline pipeline = value_of(Pipeline::create(config, cuda));
    const auto connect = [&](Pipeline& to, bool on_host) {
      std::shared_ptr<FixedNetwork> network = make_network(on_host);
      network->takes_counts = variant != 1;
      network->scatter = value_of(PillarScatter::create(kSmallPillars, 30, to.context()));
      to.set_network(network);
      return network;
    };
    const auto network = connect(pipeline, false);
    const auto cpu_network = connect(on_cpu, true);
    int tick = 0;
    for (const auto& [fault, spoil] : spoils) {
      SCOPED_TRACE(testing::Message() << variant << ", " << ++tick);
      Floats cloud = scan_of(1200, tick);
      for (std::size_t first = 0; first < cloud.size(); first += 5) {
        cloud[first + 3] *= 200;
        spoil(&cloud[first]);
      }
      const Frame frame = frame_at(tick, cloud_of(cloud, 5));
      Detections expected;
      Detections found;
      const Status status = on_cpu.run(frame, expected);
      ASSERT_EQ(pipeline.run(placed(frame), found).message(), status.message());
      EXPECT_EQ(found.scores, expected.scores);
      if (*fault != '\0') {
        EXPECT_TRUE(failed(status, kInvalid, fault));
        EXPECT_EQ(pipeline.prepared().points.count, 0);
        continue;
      }
      ASSERT_OK(status);
      expect_same_frame(pipeline.prepared(), on_cpu.prepared());
      expect_same_drops(found.dropped, expected.dropped);
      EXPECT_TRUE(bits(network->canvas) == bits(cpu_network->canvas));
      if (!network->takes_counts) continue;
      EXPECT_EQ(network->coords.shape[0], kSmallPillars.max_voxels);
      EXPECT_EQ(bits(network->voxel_count), bits(cpu_network->voxel_count));
      EXPECT_THAT(bits(network->point_count), testing::ElementsAre(on_cpu.prepared().points.count));
    }
  }
}

TEST_F(CudaSweeps, ANetworksPillarOffTheGridFailsItsFrameAndNoOther) {
  config.preprocess.past_sweeps = 1;
  VoxelOptions narrow = kSmallPillars;
  narrow.range[3] = 9;
  const Floats inside{1, 1, 0, 1};
  const Floats outside{1, 1, 0, 1, 9.7F, 1, 0, 1};
  for (const bool takes_counts : {false, true}) {
    Pipeline pipeline = value_of(Pipeline::create(config, cuda));
    const std::shared_ptr<FixedNetwork> network = make_network(false);
    network->takes_counts = takes_counts;
    network->scatter = value_of(PillarScatter::create(narrow, 30, cuda));
    pipeline.set_network(network);
    Detections found;
    EXPECT_TRUE(failed(pipeline.run(frame_at(0, cloud_of(outside, 4)), found), kInvalid,
                       "pillar 1 is at (z, y, x) = (0, 8, 19)"));
    EXPECT_EQ(found.size(), 0);
    ASSERT_OK(pipeline.run(frame_at(1, cloud_of(inside, 4)), found));
    EXPECT_EQ(pipeline.prepared().past_sweeps, 0);
  }
}

}  // namespace
}  // namespace sightline::test
