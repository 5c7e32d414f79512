// A job whose frames come from a FrameSource, and go to a folder of their own.
#include <sys/file.h>

#include <algorithm>

#include "batch/job_runner.hpp"
#include "batch/motion.hpp"
#include "batch/ownership.hpp"
#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "io/file.hpp"

namespace sightline::io::batch {
namespace {

namespace fs = std::filesystem;

/// A bag's folder while one job writes to it, with a hidden folder for what is not yet complete.
class BagFolder {
 public:
  explicit BagFolder(fs::path path) : path_(std::move(path)) {}
  BagFolder(const BagFolder&) = delete;
  BagFolder& operator=(const BagFolder&) = delete;
  ~BagFolder() {
    if (!is_open_) return;
    std::error_code ignored;
    fs::remove_all(draft(), ignored);
    if (is_new_) fs::remove(path_, ignored);  // Only if it is empty.
  }

  Status open() {
    is_new_ = !is_folder(path_);
    SIGHTLINE_TRY(prefixed(path_.native(), make_writable_folder(path_)));
    lock_ = Descriptor::of_file(path_);
    is_open_ = lock_.lock(LOCK_EX | LOCK_NB);
    if (!is_open_) return invalid_argument("{}: another run is writing here", path_.native());
    remove_drafts(path_);
    return prefixed(path_.native(), make_writable_folder(draft()));
  }

  fs::path draft_bag() const { return draft() / kWrittenBagFolder; }

  /// The index comes last, so that it stands only beside a bag that was read to its end.
  Status publish(const std::string& index, bool has_bag) const {
    const fs::path bag = path_ / kWrittenBagFolder;
    std::error_code error;
    if (has_bag && fs::exists(bag, error)) fs::rename(bag, draft() / "earlier", error);
    if (has_bag && !error) fs::rename(draft_bag(), bag, error);
    if (error) {
      return failure(StatusCode::kIoFailure, "{}: cannot write: {}", bag.native(), error.message());
    }
    return prefixed((path_ / kIndexName).native(), write_file(path_ / kIndexName, index));
  }

 private:
  fs::path draft() const { return path_ / ".sightline-bag.tmp"; }

  fs::path path_;
  Descriptor lock_;
  bool is_new_ = false;
  bool is_open_ = false;
};

/// The name of the frame that a result's boxes are in.
std::string output_frame_id(const SourceFrame& frame, const PipelineConfig& config) {
  if (config.output.frame == OutputFrame::kWorld) return frame.world_frame_id;
  const bool is_moved = config.output.frame == OutputFrame::kModel &&
                        !is_same_pose(config.preprocess.model_from_sensor, Pose());
  return frame.frame_id + (is_moved ? "_model" : "");
}

}  // namespace

Result<std::int64_t> JobRunner::run_bag() {
  const std::string& input = job().input.native();
  BagFolder place((plan_.options.out / job().key).parent_path());
  SIGHTLINE_TRY(place.open());
  Result<SourceRequest> request = request_for(input, plan_.config, plan_.options.bags);
  SIGHTLINE_TRY(request.status());
  request->options = plan_.options.bags;
  request->written_bag = place.draft_bag();
  request->classes = plan_.config.classes;
  request->sensor_from_model = plan_.sensor_from_model;
  const Result<std::unique_ptr<FrameSource>> source = plan_.open_bag(*request);
  SIGHTLINE_TRY(prefixed(input, source.status()));

  BagIndex index(plan_.config.sensors);
  std::int64_t frames = 0;
  const Result<bool> all_done = run_bag_frames(**source, index, frames);
  reporter_.add_sensors(index.counts());
  SIGHTLINE_TRY(prefixed(input, all_done.status()));
  if (was_stopped_) return 0;
  SIGHTLINE_TRY(folder_.write(job(), closing_claim(plan_, job()), [&] {
    return place.publish(index.text(), !request->options.written_storage.empty());
  }));
  return *all_done ? frames : 0;
}

Result<bool> JobRunner::run_bag_frames(FrameSource& source, BagIndex& index, std::int64_t& frames) {
  const BatchOptions& options = plan_.options;
  const bool writes_bag = !options.bags.written_storage.empty();
  // Later frames need each one's sweep and tracks, and a bag cannot be written in parts.
  const bool may_skip =
      options.resume && plan_.config.preprocess.past_sweeps == 0 && !plan_.tracks() && !writes_bag;
  std::optional<std::string> frame_id;
  bool all_done = true;
  for (;; ++frames) {
    times_ = {};
    Result<std::optional<SourceFrame>> next = source.next();
    SIGHTLINE_TRY(next.status());
    const Result<bool> are_whole = add_unused_scans(source, index);
    SIGHTLINE_TRY(are_whole.status());
    all_done = all_done && *are_whole;
    std::optional<SourceFrame>& frame = *next;
    if (!frame) return all_done;
    was_stopped_ = reporter_.stop_requested();
    if (was_stopped_) return false;
    const std::vector<std::string> outputs = job().outputs(job().stem(frames, 0), options);
    Status status;
    if (may_skip && folder_.has(job(), outputs)) {
      reporter_.skip_frame();
    } else {
      const std::string id = plain_frame_id(*frame);
      if (frame->status.ok() && std::exchange(frame_id, id) != id) start_sequence();
      status = catch_out_of_memory([&] { return run_bag_frame(*frame, frames); });
      if (status.ok() && writes_bag) SIGHTLINE_TRY(write_to_bag(source, *frame));
    }
    if (!status.ok()) {
      all_done = false;
      fail(fmt::format("{} (frame {})", job().name(), frames), job().stem(frames, 0),
           prefixed(fmt::format("{}, frame {}", job().input.native(), frames), status));
    }
    index.add(fs::path(outputs.front()).filename(), *frame, status.ok());
    const double share =
        share_left_ / static_cast<double>(std::max<std::int64_t>(source.size() - frames, 1));
    share_left_ -= share;
    if (share_left_ > 0) reporter_.advance(job(), share, /*has_ended=*/false);
  }
}

Result<bool> JobRunner::add_unused_scans(FrameSource& source, BagIndex& index) {
  const Result<std::vector<UnusedScan>> unused = source.take_unused();
  SIGHTLINE_TRY(unused.status());
  bool are_whole = true;
  for (const UnusedScan& scan : *unused) {
    index.add(scan);
    const std::string name = printable(scan.sensor);
    if (scan.is_late) {
      reporter_.note(job().input,
                     {{"late " + name,
                       fmt::format("the scan of {} with the stamp {} came after its frame, and is "
                                   "left out; if all do, the sensors' clocks differ",
                                   name, scan.stamp_ns)}});
    }
    if (scan.damage.ok()) continue;
    are_whole = false;
    reporter_.fail(place_, fmt::format("{} (a scan of {})", job().name(), name),
                   prefixed(fmt::format("{}, the scan of {} that was recorded at {}",
                                        job().input.native(), name, scan.stamp_ns),
                            scan.damage));
  }
  return are_whole;
}

Status JobRunner::run_bag_frame(SourceFrame& frame, std::int64_t number) {
  SIGHTLINE_TRY(frame.status);
  apply_motion(frame.motion, frame, frame.scans);
  times_.lap("read");
  FrameLabel label = label_of(number);
  Result<std::vector<Note>> notes = run_points(frame, frame.scans, label);
  SIGHTLINE_TRY(notes.status());
  for (Note& note : *notes) note.topic.insert(0, job().key);
  if (plan_.tracks() && !frame.world_from_sensor) {
    notes->push_back(
        {"no tf", "it has no /tf, so tracks and their velocities are relative to the sensor"});
  }
  if (!frame.no_motion.empty()) {
    notes->push_back(
        {"no motion", "points are not corrected for the vehicle's motion: " + frame.no_motion});
  }
  const auto from_tf = [](const Scan& scan) { return scan.rig_from_sensor.has_value(); };
  if (plan_.options.bags.rig_frame.empty() &&
      std::any_of(frame.scans.begin(), frame.scans.end(), from_tf)) {
    notes->push_back(
        {"rig " + frame.frame_id,
         fmt::format("the scans are merged in the frame {}; --rig-frame chooses another",
                     excerpt(frame.frame_id))});
  }
  reporter_.note(job().input, *notes);
  label.frame_id = output_frame_id(frame, plan_.config);
  return finish_frame(label);
}

Status JobRunner::write_to_bag(FrameSource& source, const SourceFrame& frame) {
  const Result<PointsView> merged =
      frame.scans.empty() ? PointsView() : preview_.points_of(frame, frame.scans);
  return merged.ok() ? source.write(detections_, *merged) : merged.status();
}

}  // namespace sightline::io::batch
