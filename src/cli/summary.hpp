// The totals with which a run ends.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cli/durations.hpp"
#include "cli/inputs.hpp"
#include "sightline/detections.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::cli {

/// Any thread may add to it. Read it once they are done.
class Summary {
 public:
  /// `skipped` files were finished by an earlier run.
  explicit Summary(std::int64_t skipped) : skipped_(skipped) {}

  void add_frame(const Job& job, const Detections& detections, std::int64_t points,
                 const std::vector<StageTime>& times);
  /// `index` is the job's place in the run.
  void add_failure(std::size_t index, const Job& job);

  std::size_t failures() const { return failed_.size(); }
  /// Empty if the only file failed, since its message says it all.
  std::string text(const Pipeline& pipeline) const;

 private:
  struct Stage {
    std::string_view name;
    Durations durations;
  };

  std::string frames_text() const;
  std::string dropped_text() const;
  std::string stages_text() const;
  std::string location(const std::filesystem::path& output) const;

  std::mutex mutex_;
  std::int64_t skipped_;
  std::int64_t frames_ = 0;
  std::int64_t points_ = 0;
  std::int64_t candidates_ = 0;
  std::int64_t kept_ = 0;
  DropCounts dropped_;
  std::vector<Stage> stages_;
  std::map<std::size_t, std::string> failed_;
  Job last_job_;
};

}  // namespace sightline::cli
