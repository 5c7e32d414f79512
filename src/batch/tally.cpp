#include "batch/tally.hpp"

#include <algorithm>

#include "batch/lines.hpp"

namespace sightline::io::batch {
namespace {

/// A new stage goes in at `next`, which keeps the order when frames run different ones.
Durations& stage_named(std::string_view name, Tally& tally, std::size_t& next) {
  auto stage = std::find_if(tally.stages.begin(), tally.stages.end(),
                            [&](const auto& known) { return known.first == name; });
  if (stage == tally.stages.end()) {
    stage = tally.stages.insert(tally.stages.begin() + static_cast<std::ptrdiff_t>(next),
                                {std::string(name), {}});
  }
  next = stage - tally.stages.begin() + 1;
  return stage->second;
}

void add_counts(const SensorCounts& counts, std::vector<SensorCounts>& sensors) {
  auto sum = std::find_if(sensors.begin(), sensors.end(),
                          [&](const SensorCounts& known) { return known.name == counts.name; });
  if (sum == sensors.end()) sum = sensors.insert(sum, {counts.name});
  sum->matched += counts.matched;
  sum->missing += counts.missing;
  sum->late += counts.late;
  sum->spare += counts.spare;
}

}  // namespace

void Tally::add_frame(const Detections& detections, std::int64_t frame_points,
                      const std::vector<StageTime>& times) {
  ++frames;
  points += frame_points;
  candidates += detections.candidate_count;
  kept += detections.size();
  for (const auto& cause : kDropCauses) dropped.*cause.count += detections.dropped.*cause.count;
  std::size_t next = 0;
  for (auto time = times.begin(); time != times.end();) {
    const std::string_view name = time->name;
    double seconds = 0;  // Steps of one name count as one stage.
    for (; time != times.end() && time->name == name; ++time) seconds += time->seconds;
    stage_named(name, *this, next).add(seconds);
  }
}

void Tally::add_sensor(const SensorCounts& counts) {
  add_counts(counts, sensors);
  dropped.missing_scans += counts.missing;
  dropped.late_scans += counts.late;
}

void Tally::add(std::string_view text) {
  std::size_t next = 0;
  for_each_line(text, [&](const Line& words) {
    if (words.is("totals", 6)) {
      std::size_t word = 0;
      for (std::int64_t* total :
           {&frames, &points, &unseen_points, &candidates, &kept, &skipped_frames}) {
        *total += words.number(++word);
      }
    } else if (words.is("dropped", 2)) {
      for (const auto& cause : kDropCauses) {
        if (cause.name == words[1]) dropped.*cause.count += words.number(2);
      }
    } else if (words.is("sensor", 5)) {
      add_counts({words[1], words.number(2), words.number(3), words.number(4), words.number(5)},
                 sensors);
    } else if (words.is("stage", 3)) {
      stage_named(words[1], *this, next).add(words.number<double>(2), words.number(3));
    } else if (words.is("failed", 2)) {
      failed.emplace(words.number(1), words[2]);
    }
  });
}

std::string Tally::text() const {
  std::string lines =
      line("totals", frames, points, unseen_points, candidates, kept, skipped_frames);
  for (const auto& cause : kDropCauses) lines += line("dropped", cause.name, dropped.*cause.count);
  for (const auto& [name, matched, missing, late, spare] : sensors) {
    lines += line("sensor", name, matched, missing, late, spare);
  }
  for (const auto& stage : stages) {
    stage.second.for_each([&](double seconds, std::int64_t count) {
      lines += line("stage", stage.first, seconds, count);
    });
  }
  for (const auto& [place, name] : failed) lines += line("failed", place, name);
  return lines;
}

}  // namespace sightline::io::batch
