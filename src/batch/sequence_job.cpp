// A job whose table holds a whole sequence, and whose tracks go to one table.
#include <utility>

#include "batch/job_runner.hpp"
#include "batch/sequence_files.hpp"
#include "core/errors.hpp"
#include "io/boxes/sequence_table.hpp"

namespace sightline::io::batch {

Result<std::int64_t> JobRunner::run_listed_frames(const BoxTable& table,
                                                  const std::vector<ListedFrame>& frames) {
  const BatchOptions& options = plan_.options;
  if (options.format == ResultFormat::kKitti && !plan_.tracks()) {
    return invalid_argument(
        "{}: the column frame has several numbers, expected one frame for a file of KITTI's labels",
        job().input.native());
  }
  auto rows = rows_by_frame(table.candidates);
  BoxTable tracks({}, table.class_names);
  BoxTable candidates({}, table.class_names);
  // They count as done only once the table is written.
  std::vector<std::pair<Detections, FrameTimes>> done;
  for (const ListedFrame& frame : frames) {
    was_stopped_ = reporter_.stop_requested();
    if (was_stopped_) return 0;
    times_ = {};
    Candidates boxes;
    boxes.select(table.candidates, rows[frame.number]);
    boxes.candidate_indices.clear();
    drop_column(kFrameColumn, boxes);
    const FrameLabel label{job().stem(frame),
                           job().camera_source(),
                           fmt::format("{}, frame {}", job().name(), frame.number),
                           table.class_names,
                           {},
                           {}};
    SIGHTLINE_TRY(prefixed(fmt::format("{}, frame {}", job().input.native(), frame.number),
                           run_listed_frame(boxes, frame, label)));
    SIGHTLINE_TRY(append_frame({output(), table.class_names}, frame.number, tracks));
    if (options.save_candidates) {
      SIGHTLINE_TRY(
          append_frame({pipeline_.candidates(), table.class_names}, frame.number, candidates));
    }
    done.emplace_back(detections_, times_);
  }
  FrameLabel label = label_of();
  if (!moves_output()) label.frame_id = table.frame_id;
  std::vector<std::string> files{table_of(label.stem, job().format)};
  if (options.save_candidates) files.push_back(candidates_of(label.stem));
  SIGHTLINE_TRY(folder_.write(
      job(), files, [&] { return write_sequence(plan_, label, tracks, candidates, reporter_); }));
  for (const auto& [detections, times] : done) reporter_.add_frame(detections, 0, 0, times.stages);
  return 1;
}

Status JobRunner::run_listed_frame(const Candidates& boxes, const ListedFrame& frame,
                                   const FrameLabel& label) {
  const Result<std::optional<FramePose>> row = plan_.pose_of(job().source(frame));
  SIGHTLINE_TRY(row.status());
  SIGHTLINE_TRY(run_boxes(boxes, *row, frame.tick));
  times_.add(detections_.stage_times);
  if (!plan_.options.picture) return {};
  SIGHTLINE_TRY(folder_.write(job(), {picture_of(label.stem)}, [&] {
    return write_picture(plan_, label, pipeline_, detections_, sequence_);
  }));
  times_.lap("picture");
  return {};
}

}  // namespace sightline::io::batch
