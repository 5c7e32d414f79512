// What every device must do beyond the NMS, mask and operator tests, which all run on it too.
#include "backends/transfers.hpp"
#include "sightline/io/cloud.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "sightline/pipeline.hpp"
#include "test/support/contexts.hpp"
#include "test/support/nms_checks.hpp"
#include "test/support/scenes.hpp"
#include "test/support/status_matchers.hpp"
#include "test/support/test_data.hpp"

namespace sightline::test {
namespace {

std::vector<float> detect(const PointsView& points, const Context& context) {
  const PipelineConfig config = value_of(load_config(source_folder() / "configs/geometric.yaml"));
  Detections found;
  EXPECT_OK(value_of(Pipeline::create(config, context)).run(points, found));
  std::vector<float> values = found.scores;
  values.insert(values.end(), found.labels.begin(), found.labels.end());
  for (int field = 0; field < kBoxFields; ++field) {
    const float* row = found.boxes.field(BoxField(field));
    values.insert(values.end(), row, row + found.size());
  }
  return values;
}

void expect_the_cpus_detections(const PointsView& points) {
  const std::vector<float> expected = detect(points, {});
  ASSERT_FALSE(expected.empty());
  for (const Context& device : device_contexts()) EXPECT_EQ(detect(points, device), expected);
}

TEST(Backends, DetectTheSameInASimulatedScan) {
  expect_the_cpus_detections(io::simulate_street_scan().view());
}

TEST(Backends, DetectTheSameInAKittiScan) {
  SKIP_WITHOUT_TEST_DATA();
  expect_the_cpus_detections(
      value_of(io::read_cloud(test_data_folder() / "data/kitti/velodyne/000008.bin")).view());
}

TEST(Backends, NmsTakesCandidatesOnTheDevice) {
  const Candidates scene = detector_scene(500, 20, 30, 1);
  const CandidatesView host = scene.view();
  const ConstTensorView fields(scene.boxes.field(BoxField::kX), {kBoxFields, scene.size()},
                               {scene.boxes.capacity(), 1});
  for (const Context& device : device_contexts()) {
    const DeviceCopy boxes = value_of(DeviceCopy::of(fields, device));
    const DeviceCopy scores = value_of(DeviceCopy::of(host.scores, device));
    const DeviceCopy labels = value_of(DeviceCopy::of(host.labels, device));
    const CandidatesView there(value_of(BoxesView::from_tensor(boxes.view)), scores.view,
                               labels.view);
    EXPECT_EQ(value_of(nms(there, {}, device)).kept, value_of(nms(host, {})).kept);
  }
}

}  // namespace
}  // namespace sightline::test
