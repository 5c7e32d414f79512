// The runner as a library: its hooks, a source of frames and a cluster.
#include "sightline/io/batch.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "batch/durations.hpp"
#include "batch/record.hpp"
#include "batch/sha256.hpp"
#include "test/io/scratch_folder.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Three frames of one point, of which the second is damaged.
class ThreeFrames : public io::FrameSource {
 public:
  std::int64_t size() const override { return 3; }
  Status write(const Candidates&, const PointsView&) override { return {}; }
  Result<std::optional<io::SourceFrame>> next() override {
    if (given_ == size()) return std::optional<io::SourceFrame>();
    io::SourceFrame frame;
    frame.points = PointsView::from_floats(point_.data(), 1, 3);
    frame.stamp_ns = 10 * given_;
    frame.frame_id = "top\t\"lidar\"";
    if (given_++ == 1) frame.status = {StatusCode::kInvalidArgument, "damaged"};
    return std::optional(frame);
  }

 private:
  std::vector<float> point_{5, 0, 0};
  std::int64_t given_ = 0;
};

class BatchTest : public testing::Test {
 protected:
  BatchTest() {
    options.config = SIGHTLINE_SOURCE_DIR "/configs/geometric.yaml";
    options.inputs = {folder.write("a.bin", ""), folder.write("drive.mcap", "longer")};
    options.out = folder / "out";
    hooks.message = [&](io::Severity, const std::string& text) { messages.push_back(text); };
    hooks.load_bag_reader = []() -> Result<io::SourceOpener> {
      return io::SourceOpener([](const io::SourceRequest&) {
        return Result<std::unique_ptr<io::FrameSource>>(std::make_unique<ThreeFrames>());
      });
    };
  }

  void expect_all_but_the_damaged_frame() {
    const io::BatchResult result = value_of(io::run_batch(options, hooks));
    EXPECT_EQ(result.frames, 3);
    EXPECT_EQ(result.failures, 1);
    EXPECT_THAT(
        result.summary,
        AllOf(HasSubstr("3 done (2 points), 1 failed: drive.mcap (frame 1)"), HasSubstr("  nms ")));
    EXPECT_THAT(messages, ElementsAre(HasSubstr("drive.mcap, frame 1: damaged")));
    EXPECT_THAT(folder.list("out/drive"), ElementsAre("000000.csv", "000002.csv", "frames.tsv"));
    EXPECT_THAT(content_of(folder / "out/drive/frames.tsv"),
                HasSubstr("000001.csv\t10\t0\t\"top\t\"\"lidar\"\"\"\tfailed\n"));
  }

  ScratchFolder folder;
  io::BatchOptions options;
  io::BatchHooks hooks;
  std::vector<std::string> messages;
};

TEST_F(BatchTest, ASourcesFramesRunBesideFiles) { expect_all_but_the_damaged_frame(); }

TEST_F(BatchTest, WorkersGiveTheSameEvenIfEachJobIsLostOnce) {
  hooks.spread = [&](const io::ClusterWork& work) {
    EXPECT_THAT(work.jobs, ElementsAre(1, 0));
    EXPECT_THAT(io::BatchWorker::create(work.order, hooks).status().message(),
                HasSubstr("a node cannot see it"));
    Status begun = work.begin();
    io::BatchWorker lost = value_of(io::BatchWorker::create(work.order, hooks));
    io::BatchWorker worker = value_of(io::BatchWorker::create(work.order, hooks));
    EXPECT_FALSE(worker.run(2).ok());
    for (const std::int64_t job : work.jobs) {
      EXPECT_TRUE(lost.run(job).ok());
      work.end_job(job, worker.run(job));
    }
    return begun;
  };
  expect_all_but_the_damaged_frame();
}

TEST_F(BatchTest, AStoppedBagGoesOnFromItsFirstMissingFrame) {
  std::atomic<bool> stop = false;
  hooks.stop = &stop;
  hooks.progress = [&](const io::BatchProgress& progress) { stop = progress.frames == 2; };
  EXPECT_TRUE(value_of(io::run_batch(options, hooks)).stopped);
  EXPECT_THAT(folder.list("out/drive"), ElementsAre("000000.csv"));
  hooks.stop = nullptr;
  options.resume = true;
  EXPECT_THAT(value_of(io::run_batch(options, hooks)).summary,
              HasSubstr("1 done (1 point), 1 file and 1 frame skipped"));
}

/// Two folders of four frames, in each of which a box moves on.
class TrackedBatchTest : public BatchTest {
 protected:
  TrackedBatchTest() {
    options.config = folder.write(
        "track.yaml", "version: 1\nhead: {type: boxes}\ntracker: {frame_period: 0.1}\n");
    options.inputs.clear();
    for (const std::string sequence : {"a/", "b/"}) {
      std::filesystem::create_directory(folder / sequence);
      for (const std::string x : {"0", "1", "2", "3"}) {
        names.push_back(sequence + x + ".csv");
        options.inputs.push_back(
            folder.write(names.back(), "x,y,z,dx,dy,dz,yaw,score\n" + x + ",0,0,4,2,2,0,0.9\n"));
      }
    }
    options.out = folder / "whole";
    EXPECT_EQ(value_of(io::run_batch(options, hooks)).frames, 8);
    options.out = folder / "out";
  }

  std::vector<std::string> names;
};

TEST_F(TrackedBatchTest, WorkersFinishAStoppedRunSequenceBySequence) {
  std::atomic<bool> stop = false;
  hooks.stop = &stop;
  hooks.progress = [&](const io::BatchProgress& progress) { stop = progress.frames == 2; };
  EXPECT_TRUE(value_of(io::run_batch(options, hooks)).stopped);
  EXPECT_THAT(folder.list("out/a"), ElementsAre("0.csv", "1.csv"));

  hooks = {};
  options.resume = true;
  hooks.spread = [&](const io::ClusterWork& work) {
    EXPECT_THAT(work.jobs, ElementsAre(2, 4));
    Status begun = work.begin();
    io::BatchWorker worker = value_of(io::BatchWorker::create(work.order, hooks));
    EXPECT_TRUE(worker.run(4).ok());  // Its report is lost.
    for (const std::int64_t job : work.jobs) work.end_job(job, worker.run(job));
    return begun;
  };
  const io::BatchResult result = value_of(io::run_batch(options, hooks));
  EXPECT_EQ(result.frames, 6);
  EXPECT_FALSE(result.stopped);
  for (const std::string& name : names) {
    EXPECT_EQ(content_of(folder / "out" / name), content_of(folder / "whole" / name)) << name;
  }
}

TEST(RunRecord, NamesNoFileOutsideItsFolder) {
  io::batch::Record record;
  record.apply("output ../a.csv a -1 0 \noutput /a.csv a -1 0 \noutput a/b.csv a -1 0 \n");
  EXPECT_THAT(record.jobs["a"].outputs, ElementsAre("a/b.csv"));
}

TEST(Sha256, GivesTheStandardsExamples) {
  EXPECT_EQ(io::batch::sha256("abc"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(io::batch::sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
}

TEST(Durations, GivesPercentilesToOnePercent) {
  io::batch::Durations durations;
  for (int step = 1000; step > 0; --step) durations.add(step * 1e-3);
  EXPECT_NEAR(durations.percentile(50), 0.5025, 0.0026);
  EXPECT_NEAR(durations.percentile(99), 0.995, 0.0051);
}

}  // namespace
}  // namespace sightline::test
