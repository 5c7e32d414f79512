#include "batch/summary.hpp"

#include <fmt/format.h>

#include <array>

#include "sightline/io/json_text.hpp"
#include "sightline/io/messages.hpp"

#include "core/errors.hpp"

namespace sightline::io::batch {
namespace {

struct DropWording {
  std::int64_t DropCounts::*count;
  std::string_view one;
  std::string_view many;
};

constexpr std::array<DropWording, kDropCauses.size()> kDropWordings{{
    {&DropCounts::missing_scans, "missing scan", "missing scans"},
    {&DropCounts::late_scans, "late scan", "late scans"},
    {&DropCounts::non_finite_points, "NaN or infinite point", "NaN or infinite points"},
    {&DropCounts::no_return_points, "point at 0, 0, 0", "points at 0, 0, 0"},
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
static_assert(kDropWordings.back().count != nullptr, "each cause needs its words");

std::string frames_text(const Tally& tally, std::int64_t skipped) {
  constexpr std::size_t kMostNames = 100;
  std::string text = fmt::format("{} done", tally.frames);
  if (tally.points != 0) text += fmt::format(" ({})", counted(tally.points, "point", "points"));
  std::vector<std::string> parts;
  if (skipped != 0) parts.push_back(counted(skipped, "file", "files"));
  if (tally.skipped_frames != 0) parts.push_back(counted(tally.skipped_frames, "frame", "frames"));
  if (!parts.empty()) text += fmt::format(", {} skipped as finished", join(parts, " and "));
  if (tally.failed.empty()) return text;
  parts.clear();
  for (const auto& failed : tally.failed) parts.push_back(failed.second);
  return text + fmt::format(", {} failed: {}", parts.size(), listed(parts, kMostNames));
}

std::string dropped_text(const Tally& tally) {
  std::vector<std::string> parts;
  if (tally.unseen_points != 0) {
    parts.push_back(counted(tally.unseen_points, "point", "points") + " outside the camera's view");
  }
  for (const DropWording& cause : kDropWordings) {
    const std::int64_t count = tally.dropped.*cause.count;
    if (count != 0) parts.push_back(counted(count, cause.one, cause.many));
  }
  return parts.empty() ? "nothing" : listed(parts, parts.size());
}

std::string sensors_text(const Tally& tally) {
  std::string text;
  for (const auto& [name, matched, missing, late, spare] : tally.sensors) {
    text += report_row(text.empty() ? "Sensors" : "",
                       fmt::format("{}: {} matched, {} missing, {} late{}", name,
                                   counted(matched, "scan", "scans"), missing, late,
                                   spare == 0 ? "" : fmt::format(", {} spare", spare)));
  }
  return text;
}

std::string stages_text(const Tally& tally) {
  const auto cell = [](double seconds) {
    return fmt::format("{:>8.{}f} ms", 1e3 * seconds, seconds < 1e-3 ? 3 : 1);
  };
  std::string text = report_row("Time per frame", fmt::format("{:>11} {:>11}", "p50", "p99"));
  for (const auto& [name, durations] : tally.stages) {
    text += fmt::format("  {:<15}{} {}\n", name, cell(durations.percentile(50)),
                        cell(durations.percentile(99)));
  }
  return text;
}

/// Where the outputs are: the files themselves if there is one frame, and otherwise patterns.
std::string locations_text(const Plan& plan, std::int64_t frames) {
  const BatchOptions& options = plan.options;
  const bool is_one_job = plan.jobs.size() == 1;
  const Job& job = plan.jobs.front();
  std::string stem = is_one_job && frames == 1 ? job.stem(0, 1) : "*";
  if (stem == "*" && job.key.find('/') != std::string::npos) stem = "*/*";
  if (is_one_job && job.listed_frames) stem = job.key;
  if (plan.open_bag) stem = is_one_job ? job.key + "*" : "**/*";
  const auto row = [&](std::string_view name, const std::string& output) {
    return report_row(name, (options.out / output).native());
  };
  std::string text = row("Results", table_of(stem, job.format));
  if (options.picture)
    text += row(frames == 1 ? "Picture" : "Pictures",
                picture_of(job.listed_frames ? stem + "/*" : stem));
  if (options.save_candidates) text += row("Candidates", candidates_of(stem));
  if (plan.open_bag && !options.bags.written_storage.empty()) {
    text += row("Written bag", (is_one_job ? job.key : "*/") + kWrittenBagFolder);
  }
  return text;
}

}  // namespace

std::string summary_of(const Plan& plan, const Tally& tally, std::int64_t skipped) {
  if (tally.frames + skipped + tally.skipped_frames == 0 && tally.failed.size() == 1) return {};
  std::string text = report_row("Frames", frames_text(tally, skipped));
  text += sensors_text(tally);
  if (tally.frames == 0) return text;

  const RuntimeConfig& runtime = plan.config.runtime;
  // A tracker may add predicted boxes.
  const char* const relation = tally.kept > tally.candidates ? "from" : "of";
  text +=
      report_row("Boxes kept", fmt::format("{} {} {}", tally.kept, relation,
                                           counted(tally.candidates, "candidate", "candidates")));
  text += report_row("Dropped", dropped_text(tally));
  text += stages_text(tally);
  text += report_row(
      "Back end",
      fmt::format("{} ({}), {}, strategy {}", runtime.backend, cpu_instruction_set(),
                  counted(runtime.threads, "thread", "threads"), to_string(runtime.strategy)));
  return text + locations_text(plan, tally.frames);
}

std::string summary_json_of(const Plan& plan, const Tally& tally, std::int64_t skipped,
                            bool stopped) {
  std::vector<std::string> failed;
  for (const auto& failure : tally.failed) failed.push_back(failure.second);
  Json::Members dropped{{"unseen_points", tally.unseen_points}};
  for (const DropCause& cause : kDropCauses) {
    dropped.emplace_back(cause.name, tally.dropped.*cause.count);
  }
  Json::Members sensors;
  for (const auto& [name, matched, missing, late, spare] : tally.sensors) {
    sensors.emplace_back(
        name, Json::object(
                  {{"matched", matched}, {"missing", missing}, {"late", late}, {"spare", spare}}));
  }
  Json::Members seconds;
  for (const auto& [name, durations] : tally.stages) {
    seconds.emplace_back(
        name, Json::object({{"p50", durations.percentile(50)}, {"p99", durations.percentile(99)}}));
  }
  return Report{"",
                {{"frames", tally.frames},
                 {"skipped_files", skipped},
                 {"skipped_frames", tally.skipped_frames},
                 {"failed", Json::array(failed)},
                 {"stopped", stopped},
                 {"points", tally.points},
                 {"candidates", tally.candidates},
                 {"kept", tally.kept},
                 {"dropped", Json::object(dropped)},
                 {"sensors", Json::object(sensors)},
                 {"seconds", Json::object(seconds)},
                 {"backend", plan.config.runtime.backend},
                 {"threads", plan.config.runtime.threads},
                 {"out", plan.options.out.native()}}}
      .json();
}

}  // namespace sightline::io::batch
