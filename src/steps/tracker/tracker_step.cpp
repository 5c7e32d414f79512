// The part of the tracker that every method shares: time, poses, ids, and the table's columns.
#include "steps/tracker/tracker_step.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/elementary.hpp"
#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "core/stamps.hpp"
#include "core/stopwatch.hpp"
#include "core/table.hpp"
#include "nms/score_order.hpp"
#include "steps/remembering_step.hpp"
#include "steps/tracker/sightings.hpp"

namespace sightline::tracking {
namespace {

// The columns that the step fills.
constexpr std::string_view kTrackId = "track_id", kVx = "vx", kVy = "vy", kAge = "age",
                           kDetectionScore = "detection_score";

/// Whole nanoseconds add up exactly, so that twenty periods of 0.1 s are not more than 2 s.
double to_nanoseconds(double seconds) { return std::round(seconds * 1e9); }

/// What the tracker knows after a frame.
struct Memory {
  /// Those that were seen last come first.
  std::vector<Track> tracks;
  /// 0 before the first frame.
  std::int64_t frames = 0;
  std::int64_t last_id = 0;
  FrameContext frame;
  BoxMotion world_from_boxes;
  /// The frame's result, if boxes are predicted: they take their columns from here.
  Candidates table;
};

class TrackerStep : public RememberingStep {
 public:
  TrackerStep(const TrackerOptions& options, const PipelineConfig& config)
      : options_(options),
        sensor_from_model_(BoxMotion::of(config.preprocess.model_from_sensor).inverse()),
        follows_fusion_(config.fusion.has_value()),
        method_(options.method == TrackerMethod::kKalman ? make_kalman_method(options)
                                                         : make_centerpoint_method(options)) {}

  std::int64_t max_rows(std::int64_t rows) const override {
    return rows + (options_.predict ? options_.max_tracks : 0);
  }

  std::vector<Extra> added_columns() const override {
    std::vector<Extra> columns;
    for (const std::string_view name : {kTrackId, kVx, kVy, kAge, kDetectionScore}) {
      const bool is_whole = name == kTrackId || name == kAge;
      columns.push_back(
          {std::string(name), {}, is_whole ? ColumnType::kInt64 : ColumnType::kFloat32});
    }
    return columns;
  }

  Status reserve(std::int64_t rows) override {
    method_->reserve(options_.max_tracks, rows);
    sightings_.reserve(rows);
    moved_.reserve(options_.max_tracks);
    rows_.reserve(max_rows(rows));
    order_.reserve(max_rows(rows));
    for (Memory* memory : {&before_last_, &last_, &next_}) {
      memory->tracks.reserve(rows + options_.max_tracks);
      if (!options_.predict) continue;
      if (memory->table.extras.empty()) memory->table.extras = added_columns();
      memory->table.reserve(max_rows(rows));
      reserve_either_type(max_rows(rows), memory->table.extras);
    }
    return {};
  }

  Status run(StepTable& table, FrameReport& report) override {
    Stopwatch stopwatch;
    const Candidates& given = table.rows();
    const FrameContext frame = given.frame;
    replaces_last_ = frame.stamp_ns && frame.stamp_ns == last_.frame.stamp_ns;
    const Memory& past = replaces_last_ ? before_last_ : last_;
    const Result<double> step_ns = time_step(past, frame);
    SIGHTLINE_TRY(step_ns.status());
    take_over_tracks(past, *step_ns);
    SIGHTLINE_TRY(place_frame(past, frame));
    SIGHTLINE_TRY(list_sightings(given, next_.world_from_boxes, options_, follows_fusion_,
                                 sightings_, rows_));
    if (const std::int64_t invalid = given.size() - static_cast<std::int64_t>(rows_.size())) {
      report.dropped.invalid_boxes += invalid;
      table.keep(rows_);
    }

    follow_tracks(past, *step_ns / 1e9);
    if (options_.predict) add_predicted_boxes(past, *options_.predict, table.edit());
    fill_columns(table);
    if (options_.predict) remember(table.rows());
    order_by_score(table);
    limit_tracks(next_);
    report.stage_times.push_back(stopwatch.lap("tracker"));
    return {};
  }

  void commit() noexcept override {
    if (!replaces_last_) std::swap(before_last_, last_);
    std::swap(last_, next_);
  }

  void reset() noexcept override {
    last_.tracks.clear();
    last_.frames = last_.last_id = 0;
    last_.frame = {};
  }

  void take_over(const Step& earlier) override {
    const auto* const other = dynamic_cast<const TrackerStep*>(&earlier);
    if (other == nullptr) return;
    before_last_ = other->before_last_;
    last_ = other->last_;
    for (Memory* memory : {&before_last_, &last_}) {
      limit_tracks(*memory);
      for (Track& track : memory->tracks) {
        if (!other->options_.predict || !options_.predict) track.row = -1;
        if (other->options_.method == options_.method) continue;
        const auto score = static_cast<float>(track.score);
        method_->start(track, {track.position, track.velocity, 0, track.size, score, track.label},
                       track.stride);
      }
    }
  }

 private:
  void limit_tracks(Memory& memory) const {
    memory.tracks.resize(std::min<std::size_t>(memory.tracks.size(), options_.max_tracks));
  }

  /// In nanoseconds, and negative for a late frame.
  Result<double> time_step(const Memory& past, const FrameContext& frame) const {
    if (frame.stamp_ns && past.frame.stamp_ns) {
      return to_nanoseconds(seconds_between(*past.frame.stamp_ns, *frame.stamp_ns));
    }
    if (!frame.stamp_ns && !options_.frame_period) {
      return invalid_argument(
          "tracker: the frame has no stamp, expected one, or tracker.frame_period in the config");
    }
    return past.frames == 0 ? 0 : to_nanoseconds(options_.frame_period.value_or(0));
  }

  /// Those that outlast the time step go to moved_.
  void take_over_tracks(const Memory& past, double step_ns) {
    const double most_ns = to_nanoseconds(options_.max_unseen);
    moved_.clear();
    for (const Track& track : past.tracks) {
      const double unseen_ns = track.unseen_ns + std::fabs(step_ns);
      if (unseen_ns <= most_ns) moved_.emplace_back(track).unseen_ns = unseen_ns;
    }
  }

  /// Tracks in the frame of the poses and tracks in that of the boxes never meet.
  Status place_frame(const Memory& past, const FrameContext& frame) {
    next_.frames = past.frames + 1;
    next_.frame = frame;
    next_.world_from_boxes = {};
    if (frame.world_from_sensor) {
      SIGHTLINE_TRY(check_pose("tracker", "world_from_sensor", *frame.world_from_sensor));
      next_.world_from_boxes = BoxMotion::of(*frame.world_from_sensor) * sensor_from_model_;
      if (!past.frame.world_from_sensor) moved_.clear();
    } else if (past.frame.world_from_sensor && !moved_.empty()) {
      return invalid_argument(
          "tracker: the frame has no pose, expected one, as in the frames that its tracks are "
          "from");
    }
    return {};
  }

  /// The new tracks start with one for each sighting, in order. The missed ones follow.
  void follow_tracks(const Memory& past, double seconds) {
    const std::vector<std::int32_t>& matches = method_->match(moved_, sightings_, seconds);
    std::vector<Track>& tracks = next_.tracks;
    tracks.assign(sightings_.size(), {});
    for (std::size_t index = 0; index < moved_.size(); ++index) {
      Track& track = moved_[index];
      if (const std::int32_t row = matches[index]; row >= 0) {
        method_->update(tracks[row] = track, sightings_[row], seconds);
      } else if (++track.misses <= options_.max_misses.value_or(INT64_MAX) &&
                 method_->miss(track)) {
        ++tracks.emplace_back(track).age;
      }
    }
    next_.last_id = past.last_id;
    for (std::size_t row = 0; row < sightings_.size(); ++row) {
      Track& track = tracks[row];
      const Sighting& sighting = sightings_[row];
      if (track.id == 0) {
        method_->start(track, sighting, seconds);
        track.id = ++next_.last_id;
      }
      ++track.age;
      track.misses = 0;
      track.unseen_ns = 0;
      track.size = sighting.size;
      track.label = sighting.label;
      track.row = static_cast<std::int32_t>(row);
    }
  }

  /// A missed track's row of the last result, moved to where the track is expected.
  void add_predicted_boxes(const Memory& past, const TrackPrediction& rule, Candidates& table) {
    const BoxMotion boxes_from_world = next_.world_from_boxes.inverse();
    const double most_ns = to_nanoseconds(rule.seconds);
    const auto missed = next_.tracks.begin() + static_cast<std::ptrdiff_t>(sightings_.size());
    rows_.clear();
    for (auto track = missed; track != next_.tracks.end(); ++track) {
      const std::int32_t last_row = std::exchange(track->row, -1);
      const bool was_seen_twice = track->age - track->misses > 1;
      if (last_row < 0 || !was_seen_twice || track->unseen_ns > most_ns) continue;
      const Vector centre = boxes_from_world.moved(track->position);
      if (!(2 * std::fabs(elementary::atan2(centre[1], centre[0])) <= rule.field_of_view)) continue;
      track->row = static_cast<std::int32_t>(sightings_.size() + rows_.size());
      rows_.push_back(last_row);
    }
    if (rows_.empty()) return;

    if (table.size() == 0) table.frame.origin = past.table.frame.origin;
    append_rows(past.table, rows_, table);
    const BoxMotion turn = boxes_from_world * past.world_from_boxes;
    for (auto track = missed; track != next_.tracks.end(); ++track) {
      if (track->row < 0) continue;
      const Vector centre =
          advanced(boxes_from_world.moved(track->position), table.frame.origin, -1);
      Box box = table.boxes[track->row];
      box.x = static_cast<float>(centre[0]);
      box.y = static_cast<float>(centre[1]);
      box.z = static_cast<float>(centre[2]);
      box.yaw = turn.moved_box(box).yaw;
      table.boxes.set(track->row, box);
      table.scores[track->row] = 0;
    }
  }

  void fill_columns(StepTable& table) {
    // A column's values stay where they are when another column is added.
    std::int64_t* const ids = table.extra(kTrackId, ColumnType::kInt64).integers.data();
    float* const vx = table.extra(kVx, ColumnType::kFloat32).values.data();
    float* const vy = table.extra(kVy, ColumnType::kFloat32).values.data();
    std::int64_t* const ages = table.extra(kAge, ColumnType::kInt64).integers.data();
    float* const own_scores = table.extra(kDetectionScore, ColumnType::kFloat32).values.data();
    float* const scores = table.edit().scores.data();
    const BoxMotion boxes_from_world = next_.world_from_boxes.inverse();
    const std::size_t count = options_.predict ? next_.tracks.size() : sightings_.size();
    for (std::size_t index = 0; index < count; ++index) {
      const Track& track = next_.tracks[index];
      if (track.row < 0) continue;
      const Vector velocity = boxes_from_world.turned(track.velocity);
      ids[track.row] = track.id;
      vx[track.row] = static_cast<float>(velocity[0]);
      vy[track.row] = static_cast<float>(velocity[1]);
      ages[track.row] = track.age;
      own_scores[track.row] = std::exchange(scores[track.row], static_cast<float>(track.score));
    }
  }

  void remember(const Candidates& result) {
    rows_.resize(result.size());
    std::iota(rows_.begin(), rows_.end(), 0);
    next_.table.select(result, rows_);
  }

  void order_by_score(StepTable& table) {
    const Candidates& result = table.rows();
    if (result.size() == 0) return;
    const std::int32_t count = order_.sort(result.view().scores);
    rows_.assign(order_.indices(), order_.indices() + count);
    table.keep(rows_);
  }

  TrackerOptions options_;
  BoxMotion sensor_from_model_;
  bool follows_fusion_;
  std::unique_ptr<Method> method_;

  /// A frame is worked out in next_. If it repeats the last stamp, it follows the frame before.
  Memory before_last_, last_, next_;
  bool replaces_last_ = false;

  std::vector<Sighting> sightings_;
  std::vector<Track> moved_;
  std::vector<std::int64_t> rows_;
  ScoreOrder order_;
};

}  // namespace
}  // namespace sightline::tracking

namespace sightline {

std::unique_ptr<Step> make_tracker_step(const TrackerOptions& options,
                                        const PipelineConfig& config) {
  return std::make_unique<tracking::TrackerStep>(options, config);
}

}  // namespace sightline
