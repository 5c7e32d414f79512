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
  const std::lock_guard lock(mutex_);
  ++frames_;
  points_ += points;
  candidates_ += detections.candidate_count;
  kept_ += detections.size();
  for (const DropCause& cause : kDropCauses)
    dropped_.*cause.count += detections.dropped.*cause.count;
  auto next = stages_.begin();  // Keeps the order of the stages when frames run different ones.
  for (auto time = times.begin(); time != times.end();) {
    const std::string_view name = time->name;
    double seconds = 0;  // Steps of one name count as one stage.
    for (; time != times.end() && time->name == name; ++time) seconds += time->seconds;
    auto stage = std::find_if(stages_.begin(), stages_.end(),
                              [&](const Stage& known) { return known.name == name; });
    if (stage == stages_.end()) stage = stages_.insert(next, {name, {}});
    stage->durations.add(seconds);
    next = stage + 1;
  }
  last_job_ = job;
}

void Summary::add_failure(std::size_t index, const Job& job) {
  const std::lock_guard lock(mutex_);
  failed_[index] = job.name();
}

std::string Summary::frames_text() const {
  constexpr std::size_t kMostNames = 100;
  std::string text = fmt::format("{} done", frames_);
  if (points_ != 0) text += fmt::format(" ({})", counted(points_, "point", "points"));
  if (skipped_ != 0)
    text += fmt::format(", {} skipped as finished", counted(skipped_, "file", "files"));
  if (failed_.empty()) return text;
  std::vector<std::string> names;
  names.reserve(failed_.size());
  for (const auto& failed : failed_) names.push_back(failed.second);
  return text + fmt::format(", {} failed: {}", names.size(), listed(names, kMostNames));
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
  const auto cell = [](double seconds) {
    return fmt::format("{:>8.{}f} ms", 1e3 * seconds, seconds < 1e-3 ? 3 : 1);
  };
  std::string text = report_row("Time per frame", fmt::format("{:>11} {:>11}", "p50", "p99"));
  for (const Stage& stage : stages_) {
    text += fmt::format("  {:<15}{} {}\n", stage.name, cell(stage.durations.percentile(50)),
                        cell(stage.durations.percentile(99)));
  }
  return text;
}

std::string Summary::location(const std::filesystem::path& output) const {
  return frames_ + skipped_ == 1 ? output
                                 : output.parent_path() / ("*" + output.extension().native());
}

std::string Summary::text(const Pipeline& pipeline) const {
  if (frames_ + skipped_ == 0 && failed_.size() == 1) return {};
  std::string text = report_row("Frames", frames_text());
  if (frames_ == 0) return text;

  const Context& context = pipeline.context();
  text += report_row("Boxes kept", fmt::format("{} of {}", kept_,
                                               counted(candidates_, "candidate", "candidates")));
  text += report_row("Dropped", dropped_text());
  text += stages_text();
  text += report_row(
      "Back end",
      fmt::format("{} ({}), {}, strategy {}", context.backend_name(), cpu_instruction_set(),
                  counted(pipeline.config().runtime.threads, "thread", "threads"),
                  to_string(pipeline.config().runtime.strategy)));
  text += report_row("Results", location(last_job_.table));
  if (!last_job_.picture.empty()) {
    text += report_row(frames_ == 1 ? "Picture" : "Pictures", location(last_job_.picture));
  }
  if (!last_job_.candidates.empty())
    text += report_row("Candidates", location(last_job_.candidates));
  return text;
}

}  // namespace sightline::cli
