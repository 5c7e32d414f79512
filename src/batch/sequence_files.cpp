#include "batch/sequence_files.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "batch/sources.hpp"
#include "batch/sweeps.hpp"
#include "core/errors.hpp"
#include "io/boxes/sequence_table.hpp"
#include "io/file.hpp"
#include "io/stamp.hpp"
#include "io/text.hpp"
#include "sightline/conversions.hpp"

namespace sightline::io::batch {
namespace {

/// Each unit is a thousand times the one before.
constexpr std::array<const char*, 4> kStampColumns{"stamp_ns", "stamp_us", "stamp_ms", "stamp_s"};

/// A sequence is one file, and the tracker must not take two of them, or all frames, for one.
Status check_one_sequence(const Candidates& table) {
  const auto varies = [&](const char* name) {
    const Extra* column = column_named(table, name);
    for (std::int64_t row = 1; column != nullptr && row < table.size(); ++row) {
      if (cell_text(*column, row) != cell_text(*column, 0)) return true;
    }
    return false;
  };
  if (varies("sequence")) {
    return invalid_argument("the column sequence has several values, expected a file for each");
  }
  if (!varies(kFrameColumn) || !rows_by_frame(table).empty()) return {};
  return invalid_argument("the column frame has several values, expected whole numbers there");
}

/// Numbers from a million on are stamps, and then no frames lie between them.
std::vector<ListedFrame> list_frames(const Candidates& table) {
  constexpr std::int64_t kMostFrames = 1'000'000;
  std::vector<ListedFrame> frames;
  const auto rows = rows_by_frame(table);
  if (rows.empty()) return frames;
  const auto has = [&](const char* name) { return column_named(table, name) != nullptr; };
  const bool has_gaps = std::none_of(kStampColumns.begin(), kStampColumns.end(), has) &&
                        rows.begin()->first >= 0 && rows.rbegin()->first < kMostFrames;
  for (const auto& frame : rows) {
    while (has_gaps && !frames.empty() && frames.back().number + 1 < frame.first) {
      frames.push_back({frames.back().number + 1, frames.back().tick + 1, /*has_boxes=*/false});
    }
    frames.push_back({frame.first, static_cast<std::int64_t>(frames.size())});
  }
  return frames;
}

Result<BoxTable> read_kitti_tracks(const Plan& plan, const Job& job) {
  if (plan.options.calibration.empty()) {
    return invalid_argument("{}: KITTI's boxes are in the camera's frame, so give --calib",
                            job.input.native());
  }
  const Result<KittiCamera> camera = load_kitti_camera(plan.options.calibration, job.name());
  SIGHTLINE_TRY(camera.status());
  Result<BoxTable> table = read_kitti_tracking_labels(job.input, *camera);
  SIGHTLINE_TRY(table.status());
  keep_columns({kFrameColumn}, table->candidates);
  SIGHTLINE_TRY(
      apply_pose_with_origin(plan.config.preprocess.model_from_sensor, table->candidates));
  return table;
}

/// Unset unless the table has a column stamp_ns, stamp_us, stamp_ms or stamp_s, and a row.
Result<std::optional<std::int64_t>> stamp_in_table(const Candidates& table) {
  for (std::size_t unit = 0; unit < kStampColumns.size() && table.size() != 0; ++unit) {
    const Extra* column = column_named(table, kStampColumns[unit]);
    if (column == nullptr) continue;
    const std::string text = cell_text(*column, 0);
    const bool is_number =
        text.find_first_of("nN") == std::string::npos && parse_real<double>(text);
    if (!is_number) return bad_setting(column->name, excerpt(text), "a number");
    const Result<std::int64_t> stamp = parse_stamp(text, 3 * static_cast<int>(unit));
    if (stamp.ok()) return std::optional(*stamp);
    return bad_setting(column->name, excerpt(text), "{}", stamp.status().message());
  }
  return std::optional<std::int64_t>();
}

}  // namespace

std::vector<ListedFrame> several_frames_of(const Candidates& table) {
  std::vector<ListedFrame> frames;
  for (const auto& frame : rows_by_frame(table)) frames.push_back({frame.first});
  if (frames.size() < 2) frames.clear();
  return frames;
}

bool holds_kitti_tracks(const Job& job) {
  return job.holds(FileKind::kBoxTable) && format_suffix(job.input) == ".txt" &&
         boxes_in_text(job.input) == TextBoxes::kKittiTracks;
}

Result<BoxTable> read_job_table(const Plan& plan, const Job& job, Reporter& reporter) {
  if (!job.sources.empty()) return read_sources(job, plan, reporter);
  return plan.tracks() && holds_kitti_tracks(job) ? read_kitti_tracks(plan, job)
                                                  : read_box_table(job.input);
}

Status find_sequence_files(Plan& plan, Reporter& reporter) {
  std::set<std::filesystem::path> folders;
  // Tables of at most one numbered frame, and damaged ones, are whatever their neighbours are.
  std::vector<std::pair<Job*, std::vector<ListedFrame>>> unclear;
  for (Job& job : plan.jobs) {
    if (!job.holds(FileKind::kBoxTable)) continue;
    const Result<BoxTable> table = read_job_table(plan, job, reporter);
    if (table.status().code() == StatusCode::kOutOfMemory) return table.status();
    if (table.ok())
      SIGHTLINE_TRY(prefixed(job.input.native(), check_one_sequence(table->candidates)));
    std::vector<ListedFrame> frames =
        table.ok() ? list_frames(table->candidates) : std::vector<ListedFrame>();
    if (frames.size() > 1 || holds_kitti_tracks(job)) {
      job.listed_frames = std::move(frames);
      folders.insert(job.input.parent_path());
    } else if (!table.ok() || table->size() == 0 || !frames.empty()) {
      unclear.emplace_back(&job, std::move(frames));
    }
  }
  for (auto& [job, frames] : unclear) {
    if (folders.count(job->input.parent_path()) != 0) job->listed_frames = std::move(frames);
  }
  return {};
}

Status keep_frames_with_rows(const Plan& plan, Job& job) {
  if (!job.listed_frames) return {};
  std::vector<ListedFrame> kept;
  for (const ListedFrame& frame : *job.listed_frames) {
    const Result<std::optional<FramePose>> row = plan.pose_of(job.source(frame));
    if (frame.has_boxes) SIGHTLINE_TRY(row.status());
    if (row.ok()) kept.push_back(frame);
  }
  job.listed_frames = std::move(kept);
  return {};
}

Result<FrameContext> context_of_table(const Job& job, const Candidates& boxes,
                                      const std::optional<FramePose>& row) {
  FrameContext frame = boxes.frame;
  const FrameContext given = context_of(row);
  if (given.stamp_ns) frame.stamp_ns = given.stamp_ns;
  if (given.world_from_sensor) frame.world_from_sensor = given.world_from_sensor;
  if (job.listed_frames && !given.stamp_ns) {
    const Result<std::optional<std::int64_t>> stamp = stamp_in_table(boxes);
    SIGHTLINE_TRY(stamp.status());
    frame.stamp_ns = *stamp;
  }
  return frame;
}

}  // namespace sightline::io::batch
