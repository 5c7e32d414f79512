// Which scans are a frame's past sweeps, wherever a worker or a resumed run starts.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "batch/plan.hpp"
#include "sightline/io/cloud.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::io::batch {

/// Sets the series of each cloud that has a stamp. Named sequences are put in the order of their
/// stamps. Otherwise the jobs keep their order, and a stamp that goes back starts a new series.
void arrange_series(std::vector<Job>& jobs, const std::filesystem::path& poses, Reporter& reporter);

/// The job's file, or the simulated scan.
Result<PointCloud> load_scan(const Job& job, const Plan& plan);
/// The row's stamp and pose, if there is a row.
FrameContext context_of(const std::optional<FramePose>& pose);

/// The job's cloud with its stamp, pose and motion.
Frame frame_of_cloud(const Job& job, const PointCloud& cloud);

/// Gives a pipeline the past that it would have after all earlier jobs: each scan of the series
/// that Pipeline::prepare accepts, whatever became of its frame.
class SweepFeeder {
 public:
  SweepFeeder(Pipeline& pipeline, const Plan& plan)
      : pipeline_(pipeline), plan_(plan), jobs_(plan.jobs) {}

  /// Call it before the job runs.
  void catch_up(std::size_t index);
  /// Call it once the pipeline has run the job's scan without a failure.
  void mark_as_taken(std::size_t index) { next_ = index + 1; }

 private:
  /// Whether the scan joined the history.
  bool feed(const Job& job);
  void start_over(std::size_t index);

  Pipeline& pipeline_;
  const Plan& plan_;
  const std::vector<Job>& jobs_;
  /// The pipeline has the past of this job.
  std::size_t next_ = 0;
  std::optional<std::int64_t> series_;
};

}  // namespace sightline::io::batch
