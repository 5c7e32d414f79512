// The totals with which a run ends.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/inputs.hpp"
#include "sightline/detections.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::cli {

class Summary {
 public:
  void add_frame(const Job& job, const Detections& detections, std::int64_t points,
                 const std::vector<StageTime>& times);
  void add_failure(const Job& job) { failed_.push_back(job.name()); }

  bool has_failures() const { return !failed_.empty(); }
  /// Empty if the only file failed, since its message says it all.
  std::string text(const Pipeline& pipeline) const;

 private:
  struct Stage {
    std::string_view name;
    double seconds = 0;
    std::int64_t frames = 0;
  };

  std::string dropped_text() const;
  std::string stages_text() const;
  std::string location(const std::filesystem::path& output) const;

  std::int64_t frames_ = 0;
  std::int64_t points_ = 0;
  std::int64_t candidates_ = 0;
  std::int64_t kept_ = 0;
  DropCounts dropped_;
  std::vector<Stage> stages_;
  std::vector<std::string> failed_;
  Job last_job_;
};

}  // namespace sightline::cli
