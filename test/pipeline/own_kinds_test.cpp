// A head and steps of a user's own, through the public interfaces alone.
#include <stdexcept>

#include "sightline/pipeline.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using testing::ElementsAre;

/// A cube on each point, whose intensity is the score.
class CubeHead : public Head {
 public:
  const HeadSpec& spec() const override { return spec_; }
  std::int64_t max_candidates(std::int64_t points) const override { return points; }

  Status run(const sightline::HeadFrame& frame, Candidates& table,
             FrameReport& /*report*/) override {
    table.clear();
    const auto* point = static_cast<const float*>(frame.points->data);
    for (std::int64_t index = 0; index < frame.points->count; ++index, point += 4) {
      table.push_back({point[0], point[1], point[2], 1, 1, 1, 0}, point[3], 0);
      table.extras[0].values.push_back(-point[0]);
    }
    return {};
  }

 private:
  HeadSpec spec_{HeadInput::kCloud, {}, {"mirrored"}};
};

/// Numbers the boxes of a sequence, from 1.
class NumberingStep : public Step {
 public:
  Status run(StepTable& table, FrameReport& /*report*/) override {
    next_ = last_;
    for (std::int64_t& id : table.extra("id", ColumnType::kInt64).integers) id = ++next_;
    return {};
  }
  void commit() noexcept override { last_ = next_; }
  void reset() noexcept override { last_ = 0; }

 private:
  std::int64_t last_ = 0;
  std::int64_t next_ = 0;
};

/// Fails a frame stamped 13, and throws at one stamped 14.
class WaryStep : public Step {
 public:
  Status run(StepTable& table, FrameReport& /*report*/) override {
    const std::int64_t stamp = table.rows().frame.stamp_ns.value_or(0);
    if (stamp == 14) throw std::runtime_error("thrown");
    return stamp == 13 ? Status(kInvalid, "unlucky") : Status();
  }
};

template <class Base, class Kind>
Result<std::unique_ptr<Base>> make_own(const PipelineConfig& /*config*/,
                                       const Context& /*context*/) {
  return {std::make_unique<Kind>()};
}

class OwnKinds : public testing::Test {
 protected:
  static PipelineConfig own_config() {
    PipelineConfig config =
        value_of(parse_config("version: 1\nhead: {type: boxes, score_threshold: 0.2}\n"
                              "nms: [{metric: iou_bev, threshold: 0.1}]\ncapacity: {points: 4}"));
    config.head.make = make_own<Head, CubeHead>;
    config.steps = {make_own<Step, NumberingStep>, make_own<Step, WaryStep>};
    return config;
  }

  Status run(std::int64_t stamp) {
    return pipeline.run(Frame(PointsView::from_floats(points, 4, 4), {stamp}), detections);
  }
  const std::vector<std::int64_t>& ids() const { return detections.find_extra("id")->integers; }

  const float points[16] = {0, 0, 0, 0.5F, 0.1F, 0, 0, 0.6F, 9, 0, 0, 0.1F, 5, 0, 0, 0.9F};
  Pipeline pipeline = value_of(Pipeline::create(own_config()));
  Detections detections = value_of(pipeline.make_detections());
};

TEST_F(OwnKinds, KeepTheirMemoryWhenAThresholdChanges) {
  ASSERT_OK(run(1));
  LiveSettings settings = pipeline.settings();
  settings.head.score_threshold = 0;
  ASSERT_OK(pipeline.set(settings));
  ASSERT_OK(run(2));
  EXPECT_THAT(ids(), ElementsAre(3, 4, 5));
}

TEST_F(OwnKinds, RunAroundTheFilterAndNms) {
  ASSERT_OK(run(1));
  EXPECT_THAT(detections.candidate_indices, ElementsAre(3, 1));
  EXPECT_THAT(detections.find_extra("mirrored")->values, ElementsAre(-5, -0.1F));
  EXPECT_THAT(ids(), ElementsAre(1, 2));
  EXPECT_EQ(detections.candidate_count, 4);
  EXPECT_EQ(detections.dropped.low_score_boxes, 1);
  EXPECT_EQ(pipeline.candidates().find_extra("id"), nullptr);

  const AllocationCounter allocations;
  const bool succeeded = run(2).ok() && run(3).ok();
  EXPECT_EQ(allocations.calls(), 0);
  ASSERT_TRUE(succeeded);
  EXPECT_THAT(ids(), ElementsAre(5, 6));
  pipeline.reset();
  ASSERT_OK(run(4));
  EXPECT_THAT(ids(), ElementsAre(1, 2));
}

TEST_F(OwnKinds, AFrameThatALaterStepFailsLeavesNoTrace) {
  ASSERT_OK(run(1));
  EXPECT_TRUE(failed(run(13), kInvalid, "unlucky"));
  EXPECT_EQ(detections.size() + pipeline.candidates().size(), 0);
  EXPECT_THROW((void)run(14), std::runtime_error);
  ASSERT_OK(run(2));
  EXPECT_THAT(ids(), ElementsAre(3, 4));
}

TEST_F(OwnKinds, AMakersFailureIsTheConfigs) {
  PipelineConfig config = own_config();
  config.steps.emplace_back([](const PipelineConfig&, const Context&) {
    return Result<std::unique_ptr<Step>>(Status(kInvalid, "needs classes"));
  });
  EXPECT_TRUE(failed(validate(config), kInvalid, "needs classes"));
  config.steps.back() = nullptr;
  EXPECT_TRUE(failed(Pipeline::create(config), StatusCode::kNullPointer, "no step"));
}

}  // namespace
}  // namespace sightline::test
