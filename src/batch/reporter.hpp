// Where a run's messages, progress and totals meet. Any thread may use it.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "batch/job.hpp"
#include "batch/tally.hpp"
#include "sightline/io/messages.hpp"

namespace sightline::io::batch {

class Reporter {
 public:
  /// With `keeps_messages`, they go into take_report() and not to the hooks.
  explicit Reporter(const BatchHooks& hooks, bool keeps_messages = false)
      : hooks_(hooks), keeps_messages_(keeps_messages) {}

  bool stop_requested() const { return hooks_.stop != nullptr && *hooks_.stop; }

  /// Each topic is told once. Without one, the text is the topic.
  void note(const std::string& text, const std::string& topic = {});
  /// For the first file that each concerns.
  void note(const std::filesystem::path& file, const std::vector<Note>& notes);
  /// `place` is the job's in the plan, and `name` what the summary calls the failure.
  void fail(std::size_t place, const std::string& name, const Status& status);
  void add_frame(const Detections& detections, std::int64_t points, std::int64_t unseen_points,
                 const std::vector<StageTime>& times);
  void skip_frame();
  void add_sensors(const std::vector<SensorCounts>& sensors);

  /// Starts the progress. `pending` holds places in `jobs`.
  void start(const std::vector<Job>& jobs, const std::vector<std::size_t>& pending);
  /// Another `share` of the job is done, and with `has_ended` the job is.
  void advance(const Job& job, double share, bool has_ended);

  /// All that has happened since the last call, for add_report() in another process.
  std::string take_report();
  void add_report(std::string_view report);

  /// Read them once the work has ended.
  const Tally& tally() const { return tally_; }
  std::int64_t unfinished() const { return progress_.inputs - progress_.ended; }

 private:
  void tell(Severity severity, const std::string& text, const std::string& topic);
  double weight(const Job& job) const;

  const BatchHooks& hooks_;
  bool keeps_messages_;
  std::mutex mutex_;
  std::set<std::string> told_;
  std::string messages_;
  Tally tally_;
  BatchProgress progress_;
  double total_weight_ = 0;
  double done_weight_ = 0;
};

}  // namespace sightline::io::batch
