#include "batch/reporter.hpp"

#include <algorithm>
#include <utility>

#include "batch/lines.hpp"

namespace sightline::io::batch {

void Reporter::tell(Severity severity, const std::string& text, const std::string& topic) {
  if (severity == Severity::kNote && !told_.insert(topic).second) return;
  if (keeps_messages_) {
    messages_ += line(severity == Severity::kNote ? "note" : "error", text, topic);
  } else if (hooks_.message) {
    hooks_.message(severity, text);
  }
}

void Reporter::note(const std::string& text, const std::string& topic) {
  const std::lock_guard lock(mutex_);
  tell(Severity::kNote, text, topic.empty() ? text : topic);
}

void Reporter::note(const std::filesystem::path& file, const std::vector<Note>& notes) {
  for (const Note& each : notes) {
    note(file.native() + ": " + each.text, each.topic.empty() ? each.text : each.topic);
  }
}

void Reporter::fail(std::size_t place, const std::string& name, const Status& status) {
  const std::lock_guard lock(mutex_);
  tell(Severity::kError, status.message(), {});
  tally_.failed.emplace(place, name);
}

void Reporter::add_frame(const Detections& detections, std::int64_t points,
                         std::int64_t unseen_points, const std::vector<StageTime>& times) {
  const std::lock_guard lock(mutex_);
  tally_.add_frame(detections, points, times);
  tally_.unseen_points += unseen_points;
}

void Reporter::skip_frame() {
  const std::lock_guard lock(mutex_);
  ++tally_.skipped_frames;
}

void Reporter::add_sensors(const std::vector<SensorCounts>& sensors) {
  const std::lock_guard lock(mutex_);
  for (const SensorCounts& counts : sensors) tally_.add_sensor(counts);
}

// Files take about the same time each, but bags may be of any length.
double Reporter::weight(const Job& job) const {
  return 1 + static_cast<double>(progress_.has_bags ? job.origin.bytes : 0);
}

void Reporter::start(const std::vector<Job>& jobs, const std::vector<std::size_t>& pending) {
  const std::lock_guard lock(mutex_);
  progress_.inputs = static_cast<std::int64_t>(pending.size());
  progress_.has_bags = std::any_of(pending.begin(), pending.end(),
                                   [&](std::size_t place) { return jobs[place].is_bag(); });
  for (const std::size_t place : pending) total_weight_ += weight(jobs[place]);
  if (hooks_.progress) hooks_.progress(progress_);
}

void Reporter::advance(const Job& job, double share, bool has_ended) {
  if (keeps_messages_) return;
  const std::string name = job.name();
  const std::lock_guard lock(mutex_);
  done_weight_ += share * weight(job);
  progress_.ended += has_ended ? 1 : 0;
  BatchProgress now = progress_;
  now.frames = tally_.frames;
  now.share = unfinished() == 0 ? 1 : std::min(done_weight_ / total_weight_, 1.0);
  now.name = name;
  if (hooks_.progress) hooks_.progress(now);
}

std::string Reporter::take_report() {
  const std::lock_guard lock(mutex_);
  return std::exchange(messages_, {}) + std::exchange(tally_, {}).text();
}

void Reporter::add_report(std::string_view report) {
  const std::lock_guard lock(mutex_);
  tally_.add(report);
  for_each_line(report, [&](const Line& words) {
    if (words.is("note", 2)) tell(Severity::kNote, words[1], words[2]);
    if (words.is("error", 2)) tell(Severity::kError, words[1], {});
  });
}

}  // namespace sightline::io::batch
