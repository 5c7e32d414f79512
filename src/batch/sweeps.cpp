#include "batch/sweeps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "batch/camera_crop.hpp"
#include "batch/motion.hpp"
#include "sightline/io/simulated_scan.hpp"

namespace sightline::io::batch {

void arrange_series(std::vector<Job>& jobs, const std::filesystem::path& poses,
                    Reporter& reporter) {
  const auto scans_end = std::stable_partition(jobs.begin(), jobs.end(), [](const Job& job) {
    return job.holds(FileKind::kCloud) && job.pose && job.pose->stamp_ns;
  });
  const auto place = [](const Job& job) {
    const FramePose pose = job.pose.value_or(FramePose());
    return std::pair(pose.sequence, pose.stamp_ns.value_or(0));
  };
  std::stable_sort(jobs.begin(), scans_end, [&](const Job& a, const Job& b) {
    return !place(b).first.empty() && place(a) < place(b);
  });
  std::int64_t series = 0;
  for (auto job = jobs.begin(); job != scans_end; ++job) {
    if (job != jobs.begin()) {
      const auto before = place(job[-1]);
      const auto now = place(*job);
      if (now < before || now.first != before.first) ++series;
      if (now < before) {
        reporter.note(
            fmt::format("{}: the stamp goes back from {} to {}, so sweeps start anew there; with a "
                        "sequence column, scans run in the order of their stamps",
                        poses.native(), job[-1].name(), job->name()),
            "stamps go back");
      }
    }
    job->series = series;
  }
}

Result<PointCloud> load_scan(const Job& job, const Plan& plan) {
  if (!job.input.empty()) return read_cloud(job.input, plan.cloud_reading);
  PointCloud cloud;
  cloud.fields = {"x", "y", "z", "intensity"};
  cloud.values = simulate_street_scan().points;
  return cloud;
}

FrameContext context_of(const std::optional<FramePose>& pose) {
  if (!pose) return {};
  return {pose->stamp_ns, pose->has_pose ? std::optional(pose->world_from_sensor) : std::nullopt};
}

Frame frame_of_cloud(const Job& job, const PointCloud& cloud) {
  Frame frame(cloud.view(), context_of(job.pose));
  frame.times = cloud.times();
  std::vector<Scan> none;
  apply_motion(job.motion, frame, none);
  return frame;
}

void SweepFeeder::catch_up(std::size_t index) {
  if (!jobs_[index].series) return;
  const std::size_t past_sweeps = pipeline_.config().preprocess.past_sweeps;
  if (series_ == jobs_[index].series && next_ <= index && index - next_ <= past_sweeps) {
    while (next_ < index) feed(jobs_[next_++]);
  } else {
    start_over(index);
  }
  next_ = index;
  series_ = jobs_[index].series;
}

// Scans that fail or repeat a stamp add no sweep, so it may have to reach further back.
void SweepFeeder::start_over(std::size_t index) {
  const std::size_t past_sweeps = pipeline_.config().preprocess.past_sweeps;
  const auto stamp_in = [](const Job& job) { return job.pose ? job.pose->stamp_ns : std::nullopt; };
  for (std::size_t reach = past_sweeps;; reach *= 2) {
    std::size_t first = index;
    while (first > 0 && index - first < reach && jobs_[first - 1].series == jobs_[index].series) {
      --first;
    }
    pipeline_.reset();
    std::set<std::optional<std::int64_t>> stamps{stamp_in(jobs_[index])};
    for (std::size_t earlier = first; earlier < index; ++earlier) {
      if (feed(jobs_[earlier])) stamps.insert(stamp_in(jobs_[earlier]));
    }
    if (stamps.size() > past_sweeps || index - first < reach) return;
  }
}

bool SweepFeeder::feed(const Job& job) {
  const Result<PointCloud> cloud = load_scan(job, plan_);
  if (!cloud.ok()) return false;
  std::vector<char> storage;
  Frame frame = frame_of_cloud(job, *cloud);
  return crop_to_camera(plan_, job.source(), frame, storage).ok() && pipeline_.prepare(frame).ok();
}

}  // namespace sightline::io::batch
