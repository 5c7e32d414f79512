// The jobs of one Pipeline: read, detect and write.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "batch/bag_index.hpp"
#include "batch/frame_writer.hpp"
#include "batch/output_folder.hpp"
#include "batch/rig.hpp"
#include "batch/sequences.hpp"
#include "batch/sweeps.hpp"

namespace sightline::io::batch {

class JobRunner {
 public:
  JobRunner(const Plan& plan, OutputFolder& folder, Reporter& reporter, Pipeline& pipeline)
      : plan_(plan),
        folder_(folder),
        reporter_(reporter),
        pipeline_(pipeline),
        sweeps_(pipeline, plan),
        preview_(plan.config),
        sequence_(plan) {}

  /// Runs the job at this place in the plan, and records and reports what becomes of it. A batch
  /// ends at its first frame that fails, and a bag goes on. Both end if a stop is requested.
  ///
  /// With a tracker it runs the rest of the job's sequence too. The frames before the job run again
  /// first, and write nothing.
  void run(std::size_t place);

 private:
  void run_job(std::size_t place);
  // These give the frames of a job that is finished, and otherwise 0.
  Result<std::int64_t> run_cloud();
  Result<std::int64_t> run_table();
  Result<std::int64_t> run_tensors();
  Result<std::int64_t> run_bag();
  Result<std::int64_t> run_listed_frames(const BoxTable& table,
                                         const std::vector<ListedFrame>& frames);
  Status run_listed_frame(const Candidates& boxes, const ListedFrame& frame,
                          const FrameLabel& label);
  Status run_boxes(const Candidates& boxes, const std::optional<FramePose>& row, std::int64_t tick);
  void start_sequence();
  /// Gives whether all frames are done, and counts them in `frames`.
  Result<bool> run_bag_frames(FrameSource& source, BagIndex& index, std::int64_t& frames);
  Status run_bag_frame(SourceFrame& frame, std::int64_t number);
  Status write_to_bag(FrameSource& source, const SourceFrame& frame);
  /// Gives whether none of them is damaged.
  Result<bool> add_unused_scans(FrameSource& source, BagIndex& index);
  /// Runs a cloud, or else the scans, and gives the advice on them.
  Result<std::vector<Note>> run_points(Frame frame, const std::vector<Scan>& scans,
                                       FrameLabel& label);
  /// Follows each run of the pipeline.
  Status take_detections();
  /// The detections in the config's `output.frame`.
  Candidates& output() { return moves_output() ? moved_ : detections_; }
  bool moves_output() const { return plan_.config.output.frame != OutputFrame::kModel; }
  void add_table_notes(const BoxTable& table);

  const Job& job() const { return plan_.jobs[place_]; }
  FrameLabel label_of(std::int64_t frame = 0, std::int64_t frames = 1) const;
  /// Writes and counts the frame that has just run.
  Status finish_frame(const FrameLabel& label);
  void fail(const std::string& name, const std::string& stem, const Status& status);

  const Plan& plan_;
  OutputFolder& folder_;
  Reporter& reporter_;
  Pipeline& pipeline_;
  SweepFeeder sweeps_;
  ScanPreview preview_;

  SequenceState sequence_;
  /// The later jobs of the sequence, until a write has made their results stale.
  Stretch later_;

  // Of the present job.
  bool is_replay_ = false;
  std::size_t place_ = 0;
  double share_left_ = 1;
  bool was_stopped_ = false;
  // Of the present frame.
  Detections detections_;
  Candidates moved_;
  FrameTimes times_;
  std::vector<char> cropped_;
};

}  // namespace sightline::io::batch
