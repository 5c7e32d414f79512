#include "voxel/host_preprocessor.hpp"

#include <algorithm>

#include "backends/context_access.hpp"
#include "voxel/scan_merger.hpp"
#include "voxel/staging.hpp"

namespace sightline {
namespace {

/// The points of past sweeps that a thread takes at a time.
constexpr std::int64_t kPointsPerTask = 8192;

}  // namespace

Status HostPreprocessor::allocate(std::int64_t points) {
  if (passes_through()) return {};
  repeated_.sweeps.reserve(options().past_sweeps);
  memory_.resize(slots());
  for (auto& columns : memory_) {
    for (std::vector<float>& values : columns) {
      values.resize(std::max<std::size_t>(values.size(), points));
    }
  }
  output_.reserve(points * (options().past_sweeps + 1) * kRecordFields);
  return {};
}

cpu::SweepColumns HostPreprocessor::columns_of(int slot) {
  if (slot < 0) return {};
  auto& [x, y, z, intensity] = memory_[slot];
  return {x.data(), y.data(), z.data(), intensity.data()};
}

/// Writes the sweeps while one of the threads does `other_work`, and returns their points.
template <class Work>
std::int64_t HostPreprocessor::write_sweeps_beside(const SweepPlan& merged, float* records,
                                                   const Work& other_work) {
  const std::int64_t total = merged.sweep_points();
  const auto parts = static_cast<int>((total + kPointsPerTask - 1) / kPointsPerTask);
  threads_of(context()).run(1 + parts, [&](int task) {
    if (task == 0) return other_work();
    write_sweeps(merged, (task - 1) * kPointsPerTask, task * kPointsPerTask, records);
  });
  return total;
}

/// Of all the points of the sweeps, those from `first` up to `end`.
void HostPreprocessor::write_sweeps(const SweepPlan& merged, std::int64_t first, std::int64_t end,
                                    float* records) {
  std::int64_t sweep_start = 0;
  for (const MergedSweep& sweep : merged.sweeps) {
    const std::int64_t from = std::max(first, sweep_start);
    const std::int64_t count = std::min(end, sweep_start + sweep.count) - from;
    if (count > 0) {
      cpu::write_sweep(sweep.transform,
                       cpu::columns_from(columns_of(sweep.slot), from - sweep_start), count,
                       sweep.time_lag, records + from * kRecordFields);
    }
    sweep_start += sweep.count;
  }
}

/// The sweeps start where the scan would end if it lost no point, so they need not wait for it.
template <class WriteScan>
void HostPreprocessor::write_cloud(std::int64_t points, const WriteScan& write_scan,
                                   FrameMemory* room, PreprocessedCloud& cloud) {
  const SweepPlan& merged = plan();
  float* start = output_.data();
  if (room != nullptr) {
    const Dims shape{merged.most_points(points), kRecordFields};
    start = static_cast<float*>(room_in(*room, FrameMemory::Part::kPoints, shape).data);
  }
  const cpu::SweepColumns memory = columns_of(merged.own_slot);
  float* const sweeps = start + points * kRecordFields;
  ScanCounts counts;
  std::int64_t merged_points = write_sweeps_beside(merged, sweeps, [&] {
    counts = write_scan(start, merged.own_slot >= 0 ? &memory : nullptr);
    if (counts.written == points || (merged.sweeps.empty() && merged.repeats == 0)) return;
    start = std::copy_backward(start, start + counts.written * kRecordFields, sweeps);
  });
  if (merged.repeats > 0) {
    repeated_.sweeps.assign(merged.repeats,
                            {counts.remembered, merged.own_slot, 0, rule().model_from_sensor});
    merged_points = write_sweeps_beside(repeated_, sweeps, [] {});
  }
  cloud.points = PointsView::from_floats(start, counts.written + merged_points, kRecordFields);
  finish(points, counts, cloud);
}

Status HostPreprocessor::run(const Frame& frame, PreprocessedCloud& cloud, FrameMemory* memory,
                             std::uint8_t* kept) {
  cloud = {};
  SIGHTLINE_TRY(start(frame, frame.points.count));
  if (passes_through()) {
    cloud.points = frame.points;
    return {};
  }
  const auto write_scan = [&](float* records, const cpu::SweepColumns* columns) {
    return cpu::write_scan(rule(), frame.points, records, columns, kept);
  };
  write_cloud(frame.points.count, write_scan, memory, cloud);
  return {};
}

Status HostPreprocessor::run(const FrameContext& frame, ScanMerger& merger,
                             PreprocessedCloud& cloud, FrameMemory* memory, std::uint8_t* kept) {
  cloud = {};
  SIGHTLINE_TRY(start(Frame({}, frame), merger.points()));
  const auto write_scan = [&](float* records, const cpu::SweepColumns* columns) {
    return merger.write(rule(), records, columns, kept);
  };
  write_cloud(merger.points(), write_scan, memory, cloud);
  return {};
}

}  // namespace sightline
