#include "cli/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/console.hpp"

namespace sightline::cli {
namespace {

struct DropCause {
  std::int64_t DropCounts::*count;
  std::string_view one;
  std::string_view many;
};

constexpr std::array<DropCause, 12> kDropCauses{{
    {&DropCounts::non_finite_points, "NaN or infinite point", "NaN or infinite points"},
    {&DropCounts::ego_points, "point on the ego vehicle", "points on the ego vehicle"},
    {&DropCounts::out_of_range_points, "point out of range", "points out of range"},
    {&DropCounts::beyond_max_voxels, "point beyond max_voxels", "points beyond max_voxels"},
    {&DropCounts::beyond_max_points, "point beyond max_points", "points beyond max_points"},
    {&DropCounts::invalid_boxes, "invalid box", "invalid boxes"},
    {&DropCounts::low_score_boxes, "box below the score threshold",
     "boxes below the score threshold"},
    {&DropCounts::weak_yaw_boxes, "box below min_yaw_norm", "boxes below min_yaw_norm"},
    {&DropCounts::out_of_range_boxes, "box out of range", "boxes out of range"},
    {&DropCounts::beyond_top_k, "box beyond top_k", "boxes beyond top_k"},
    {&DropCounts::suppressed, "box suppressed", "boxes suppressed"},
    {&DropCounts::beyond_max_keep, "box beyond max_keep", "boxes beyond max_keep"},
}};

}  // namespace

void Summary::add_frame(const Job& job, const Detections& detections, std::int64_t points,
                        const std::vector<StageTime>& times) {
  ++frames_;
  points_ += points;
  candidates_ += detections.candidate_count;
  kept_ += detections.size();
  for (const DropCause& cause : kDropCauses)
    dropped_.*cause.count += detections.dropped.*cause.count;
  auto next = stages_.begin();  // Keeps the order of the stages when frames run different ones.
  for (const StageTime& time : times) {
    auto stage = std::find_if(stages_.begin(), stages_.end(),
                              [&](const Stage& known) { return known.name == time.name; });
    if (stage == stages_.end()) stage = stages_.insert(next, {time.name});
    stage->seconds += time.seconds;
    stage->frames += stage + 1 == next ? 0 : 1;  // Steps of one name count as one stage.
    next = stage + 1;
  }
  last_job_ = job;
}

std::string Summary::dropped_text() const {
  std::vector<std::string> parts;
  for (const DropCause& cause : kDropCauses) {
    const std::int64_t count = dropped_.*cause.count;
    if (count != 0) parts.push_back(counted(count, cause.one, cause.many));
  }
  return parts.empty() ? "nothing" : listed(parts);
}

std::string Summary::stages_text() const {
  std::vector<std::string> parts;
  parts.reserve(stages_.size());
  for (const Stage& stage : stages_) {
    const double milliseconds = 1e3 * stage.seconds / static_cast<double>(stage.frames);
    parts.push_back(
        fmt::format("{} {:.{}f} ms", stage.name, milliseconds, milliseconds < 1 ? 3 : 1));
  }
  return listed(parts);
}

std::string Summary::location(const std::filesystem::path& output) const {
  return frames_ == 1 ? output : output.parent_path() / ("*" + output.extension().native());
}

std::string Summary::text(const Pipeline& pipeline) const {
  if (frames_ == 0 && failed_.size() == 1) return {};
  std::string frames = fmt::format("{} done", frames_);
  if (points_ != 0) frames += fmt::format(" ({})", counted(points_, "point", "points"));
  if (has_failures()) frames += fmt::format(", {} failed: {}", failed_.size(), listed(failed_));
  std::string text = report_row("Frames", frames);
  if (frames_ == 0) return text;

  const Context& context = pipeline.context();
  text += report_row("Boxes kept", fmt::format("{} of {}", kept_,
                                               counted(candidates_, "candidate", "candidates")));
  text += report_row("Dropped", dropped_text());
  text += report_row("Time per frame", stages_text());
  text += report_row("Back end", fmt::format("{} ({}), {}, strategy {}", context.backend_name(),
                                             cpu_instruction_set(),
                                             counted(context.threads(), "thread", "threads"),
                                             to_string(pipeline.config().runtime.strategy)));
  text += report_row("Results", location(last_job_.table));
  if (!last_job_.picture.empty()) {
    text += report_row(frames_ == 1 ? "Picture" : "Pictures", location(last_job_.picture));
  }
  return text;
}

}  // namespace sightline::cli
