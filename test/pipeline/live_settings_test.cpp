// Changes between frames, and the frame in which boxes come out.
#include "sightline/pipeline.hpp"
#include "sightline/resolved_config.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using testing::ElementsAre;

class LiveChanges : public testing::Test {
 protected:
  Status change(const std::vector<std::string>& overrides) {
    Result<ChangedConfig> changed = change_config(yaml, overrides);
    if (!changed.ok()) return changed.status();
    Status status = pipeline.set(changed->settings);
    if (status.ok()) yaml = changed->yaml;
    return status;
  }

  Status next_frame() {
    boxes.frame = {++frames * 100'000'000, Pose{{5e5, 4e6, 10}}};
    return pipeline.run(boxes.view(), detections);
  }
  std::vector<std::int64_t> column(const char* name) const {
    return detections.find_extra(name)->integers;
  }

  std::string yaml =
      "version: 1\nhead: {type: boxes, score_threshold: 0.5}\ntracker: {max_distance: 3}\n"
      "capacity: {candidates: 3, growth: fixed}";
  Pipeline pipeline = value_of(Pipeline::create(value_of(parse_config(yaml))));
  Detections detections = value_of(pipeline.make_detections());
  Candidates boxes{{{10, 0, 0, 4, 2, 1, 0}, {20, 0, 0, 4, 2, 1, 0}, {30, 0, 0, 4, 2, 1, 0}},
                   {0.9F, 0.6F, 0.3F},
                   {0, 0, 0}};
  std::int64_t frames = 0;
};

TEST_F(LiveChanges, KeepTheTracksAndLeaveTheNextFrameNothingToAllocate) {
  ASSERT_OK(next_frame());
  for (const char* entry :
       {"head.score_threshold=0.2", "nms=[{metric: iou_3d, threshold: 0.1}]", "tracker.predict={}",
        "tracker.max_unseen=1", "tracker.predict=null", "tracker.method=centerpoint",
        "output.frame=world", "tracker.method=kalman"}) {
    SCOPED_TRACE(entry);
    ASSERT_OK(change({entry}));
    detections = value_of(pipeline.make_detections());
    const AllocationCounter allocations;
    const Status status = next_frame();
    EXPECT_EQ(allocations.calls(), 0);
    ASSERT_OK(status);
    EXPECT_THAT(column("track_id"), ElementsAre(1, 2, 3));
    EXPECT_THAT(column("age"), ElementsAre(frames, frames, frames - 1));
  }
}

TEST_F(LiveChanges, PredictionThatIsTurnedOnWaitsForABoxToPredictFrom) {
  for (int frame = 0; frame < 3; ++frame) ASSERT_OK(next_frame());
  ASSERT_OK(change({"tracker.predict={}", "head.score_threshold=0.7"}));
  ASSERT_OK(next_frame());
  EXPECT_THAT(column("track_id"), ElementsAre(1));
  ASSERT_OK(change({"head.score_threshold=0.95"}));
  ASSERT_OK(next_frame());
  EXPECT_THAT(column("track_id"), ElementsAre(1));
  EXPECT_THAT(detections.candidate_indices, ElementsAre(-1));
}

TEST_F(LiveChanges, OneThatIsRefusedLeavesEverything) {
  ASSERT_OK(next_frame());
  LiveSettings settings = pipeline.settings();
  settings.head.score_threshold = 0;
  settings.nms.emplace_back().threshold = 1.5F;
  EXPECT_EQ(pipeline.set(settings).key(), "nms.0.threshold");
  settings.head.type = HeadType::kGeometric;
  EXPECT_EQ(pipeline.set(settings).key(), "head.type");
  EXPECT_EQ(change({"head.score_threshold=0", "runtime.threads=2"}).key(), "runtime");
  EXPECT_EQ(pipeline.settings().head.score_threshold, 0.5F);
  EXPECT_EQ(pipeline.candidates().size(), 3);
  ASSERT_OK(next_frame());
  EXPECT_THAT(column("age"), ElementsAre(2, 2));
}

TEST_F(LiveChanges, TheCapacityStaysFixed) {
  ASSERT_OK(change({"head.score_threshold=0"}));
  boxes.push_back({}, 1, 0);
  EXPECT_EQ(next_frame().code(), StatusCode::kCapacityExceeded);
}

TEST_F(LiveChanges, AFrameWithoutAPoseForTheWorldLeavesNoTrack) {
  ASSERT_OK(change({"output.frame=world"}));
  boxes.frame.stamp_ns = 0;
  EXPECT_THAT(pipeline.run(boxes.view(), detections).message(), testing::HasSubstr("no pose"));
  EXPECT_EQ(detections.size(), 0);
  ASSERT_OK(next_frame());
  EXPECT_THAT(column("age"), ElementsAre(1, 1));
  EXPECT_EQ(detections.frame.origin, (Origin{5e5, 4e6, 10}));
  EXPECT_EQ(detections.boxes[0].x, 10);
}

}  // namespace
}  // namespace sightline::test
