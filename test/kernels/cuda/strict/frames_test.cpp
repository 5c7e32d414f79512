// What a frame of tensors costs, and a frame that is enqueued or captured.
#include <filesystem>

#include "backends/context_access.hpp"
#include "config/rules.hpp"
#include "pipeline/device_steps.hpp"
#include "test/kernels/cuda/frame_test.hpp"
#include "test/kernels/cuda/strict/checks.hpp"

namespace sightline::test {
namespace {

class StrictFrames : public CudaFrameTest {
 protected:
  void SetUp() override {
    CudaFrameTest::SetUp();
    config.nms = {nms_step(Metric::kIouBev, 0.1)};
    frame.randomize(1, -3);
    tensors = uploaded(frame.tensors());
  }

  /// As a network would, into the same memory.
  void refill(unsigned seed, float mean_score) {
    frame.randomize(seed, mean_score);
    const HeadTensors& fresh = frame.tensors();
    for (std::size_t index = 0; index < fresh.size(); ++index) {
      const ConstTensorView& view = fresh[index].tensor;
      ASSERT_OK(backend_of(cuda).copy_to_device(const_cast<void*>(tensors[index].tensor.data),
                                                view.data, element_count(view.shape) * 4));
    }
  }

  cuda::host::Graph capture(Pipeline& pipeline) {
    cuda::host::begin_capture();
    EXPECT_OK(pipeline.enqueue(tensors));
    return value_of(cuda::host::end_capture());
  }

  PipelineConfig config = anchor_pipeline(10, 10);
  HeadFrame frame{config.head.anchor};
  HeadTensors tensors;
  Detections found;
};

TEST_F(StrictFrames, EveryShippedHeadTakesThreeLaunchesAndOneWait) {
  int heads = 0;
  for (const auto& file : std::filesystem::directory_iterator(source_folder() / "configs")) {
    SCOPED_TRACE(file.path().string());
    PipelineConfig shipped = value_of(load_config(file.path()));
    HeadConfig& head = shipped.head;
    if (head.type == HeadType::kBoxes || has_bev_grid(head.type)) continue;
    ++heads;
    // A corner of the grid keeps the test quick.
    shipped.voxels.reset();
    shipped.pillar_features.reset();
    shipped.network.reset();
    for (DenseHeadOptions* grid :
         std::initializer_list<DenseHeadOptions*>{&head.anchor, &head.center}) {
      for (int axis = 0; axis < 2; ++axis) {
        grid->range[axis] = 0;
        grid->range[axis + 3] = 32 * grid->voxel_size[axis];
      }
    }
    HeadFrame values = head.type == HeadType::kAnchor   ? HeadFrame(head.anchor)
                       : head.type == HeadType::kCenter ? HeadFrame(head.center)
                                                        : HeadFrame(head.query);
    values.randomize(1, head.type == HeadType::kAnchor ? -5 : -2);
    const HeadTensors there = uploaded(values.tensors());
    Pipeline pipeline = value_of(Pipeline::create(shipped, cuda));
    Detections result = value_of(pipeline.make_detections());
    const cuda::host::Activity cost = cost_of([&] { return pipeline.run(there, result); });
    EXPECT_EQ(cost.launches, 3);
    EXPECT_EQ(cost.other_operations, 0);
    EXPECT_EQ(cost.waits, 1);
    EXPECT_GT(result.size(), 0);
    expect_cpu_result(pipeline, result, values.tensors());
  }
  EXPECT_GE(heads, 12);
}

TEST_F(StrictFrames, TheDeviceTakesOverTheStepsUpToTheFirstThatItCannotDo) {
  const auto steps_done = [&] {
    Detector detector = value_of(make_detector(config, cuda));
    DeviceSteps device;
    EXPECT_OK(device.fuse(dynamic_cast<QueuedHead&>(*detector.head), detector.steps));
    Candidates candidates;
    EXPECT_OK(detector.head->run({nullptr, nullptr, &tensors}, candidates, found));
    StepTable table;
    table.start(candidates, /*filtered=*/true);
    return device.apply(table, found);
  };
  config.relabel = {{0, 1}};
  EXPECT_EQ(steps_done(), 2) << "the filter and one pass";
  config.nms.resize(kMostDevicePasses + 1, config.nms[0]);
  EXPECT_EQ(steps_done(), 1 + kMostDevicePasses);
  config.runtime.strategy = Strategy::kGrid;
  EXPECT_EQ(steps_done(), 0);
}

TEST_F(StrictFrames, EnqueueNeverWaitsAndCollectWaitsOnce) {
  Pipeline pipeline = value_of(Pipeline::create(config, cuda));
  found = value_of(pipeline.make_detections());
  const cuda::host::Activity first = cost_of([&] { return pipeline.enqueue(tensors); });
  EXPECT_EQ(first.launches, 3);
  EXPECT_EQ(first.other_operations, 1) << "the event";
  EXPECT_EQ(first.waits, 0);
  const cuda::host::Activity second = cost_of([&] { return pipeline.collect(found); });
  EXPECT_EQ(second.launches + second.other_operations, 0);
  EXPECT_EQ(second.waits, 1);
  expect_cpu_result(pipeline, found, frame.tensors());
}

TEST_F(StrictFrames, AGraphServesManyFramesWhateverComesBetween) {
  config.capacity.candidates = 30;
  Pipeline pipeline = value_of(Pipeline::create(config, cuda));
  const cuda::host::Graph graph = capture(pipeline);
  EXPECT_TRUE(failed(pipeline.collect(found), StatusCode::kInvalidArgument, "captured graph"));
  HeadFrame other(config.head.anchor);
  other.randomize(9, -6);
  unsigned seed = 0;
  for (const float mean_score : {-6.F, -3.F, -15.F, 1.F, -4.F}) {
    refill(++seed, mean_score);
    graph.replay();
    ASSERT_OK(seed == 5 ? pipeline.reserve({0, 100'000}) : Status());
    ASSERT_OK(pipeline.collect({seed}, found));
    expect_cpu_result(pipeline, found, frame.tensors(), {seed});
    EXPECT_TRUE(failed(pipeline.collect(found), StatusCode::kInvalidArgument, "captured graph"));
    ASSERT_OK(pipeline.run(seed % 2 == 0 ? other.tensors() : uploaded(other.tensors()), found));
  }
}

TEST_F(StrictFrames, OfTwoLaunchesOfAGraphTheLaterIsCollected) {
  Pipeline pipeline = value_of(Pipeline::create(config, cuda));
  const cuda::host::Graph graph = capture(pipeline);
  graph.replay();
  refill(2, -4);
  graph.replay();
  ASSERT_OK(pipeline.collect(found));
  expect_cpu_result(pipeline, found, frame.tensors());
}

TEST_F(StrictFrames, HostTensorsCannotBeCaptured) {
  Pipeline pipeline = value_of(Pipeline::create(config, cuda));
  cuda::host::begin_capture();
  EXPECT_TRUE(failed(pipeline.enqueue(frame.tensors()), StatusCode::kUnsupported, "on the host"));
  EXPECT_TRUE(value_of(cuda::host::end_capture()).nodes.empty());
  EXPECT_TRUE(failed(pipeline.collect(found), StatusCode::kInvalidArgument, "enqueue first"));
}

TEST_F(StrictFrames, AFailureAtAnyPointLeavesNoFrameAndAUsablePipeline) {
  config.capacity.candidates = 30;
  for (std::int64_t successes = 0;; ++successes) {
    SCOPED_TRACE(successes);
    Pipeline pipeline = value_of(Pipeline::create(config, cuda));
    const cuda::host::Graph graph = capture(pipeline);
    cuda::host::fail_after(successes);
    Status status = pipeline.enqueue(tensors);
    if (status.ok()) status = pipeline.collect(found);
    const bool reached = !cuda::host::failure_is_pending();
    cuda::host::fail_after(-1);
    ASSERT_EQ(status.ok(), !reached);
    EXPECT_TRUE(failed(pipeline.collect(found), StatusCode::kInvalidArgument, "no frame"));
    ASSERT_OK(pipeline.enqueue(tensors));
    ASSERT_OK(pipeline.collect(found));
    expect_cpu_result(pipeline, found, frame.tensors());
    if (!reached) break;
  }
}

TEST_F(StrictFrames, DestructionInFlightWaitsAndLeaksNothing) {
  const std::int64_t live = cuda::host::activity().live_allocations;
  ASSERT_OK(value_of(Pipeline::create(config, cuda)).enqueue(tensors));
  EXPECT_EQ(cuda::host::activity().live_allocations, live);
  EXPECT_OK(cuda.synchronize());  // Work that was left would now write to freed memory.
}

}  // namespace
}  // namespace sightline::test
