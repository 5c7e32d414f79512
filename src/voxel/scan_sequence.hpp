// The part of preprocessing that reads no point: the rule for a scan, and which sweeps join it.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/capacity.hpp"
#include "kernels/common/scan_rule.hpp"
#include "sightline/preprocess.hpp"
#include "voxel/sweep_history.hpp"

namespace sightline {

/// For valid options.
ScanRule scan_rule_of(const PreprocessOptions& options);
/// Fails unless the points are on the host or `device`, and have what the options read.
Status check_scan(std::string_view operation, const PreprocessOptions& options,
                  const PointsView& points, Device device);

/// The base of a stage that holds the points, on the host or a device. The options are valid, and
/// the public functions are a Preprocessor's, but reserve() must come before the first frame. Any
/// call may throw std::bad_alloc.
class ScanSequence {
 public:
  ScanSequence(const PreprocessOptions& options, Context context);
  ScanSequence(const ScanSequence&) = delete;
  ScanSequence& operator=(const ScanSequence&) = delete;
  virtual ~ScanSequence() = default;

  Status reserve(std::int64_t points, Growth growth);
  void undo_last_run() { has_uncommitted_scan_ = false; }
  void reset();
  bool passes_through() const { return passes_through(options_, rule_); }
  static bool passes_through(const PreprocessOptions& options);
  const PreprocessOptions& options() const { return options_; }

 protected:
  /// For scans of so many points. What is remembered stays.
  virtual Status allocate(std::int64_t points) = 0;

  /// Checks the frame and, unless it passes through, makes room for a scan of `points` and sets
  /// plan().
  Status start(const Frame& frame, std::int64_t points);
  /// Takes the counts of the scan, which has `points`, and sets all of `cloud` but its points.
  void finish(std::int64_t points, const ScanCounts& counts, PreprocessedCloud& cloud);

  const Context& context() const { return context_; }
  const ScanRule& rule() const { return rule_; }
  const SweepPlan& plan() const { return plan_; }
  /// How many past sweeps the plan has, without repeats.
  int past_sweeps() const { return past_sweeps_; }
  int slots() const { return options_.past_sweeps > 0 ? history_.slots() : 0; }

 private:
  static bool passes_through(const PreprocessOptions& options, const ScanRule& rule);
  Status check(const Frame& frame) const;
  bool start_sweep(const Frame& frame);
  void list_past_sweeps();

  PreprocessOptions options_;
  Context context_;
  /// If it has an anchor, all below that is in the sensor's frame counts from there.
  ScanRule rule_;
  Pose mount_;
  Capacity capacity_;
  SweepPlan plan_;
  int past_sweeps_ = 0;

  SweepHistory history_;
  bool joins_history_ = false;
  /// The last run's scan waits in the spare sweep until the next run.
  bool has_uncommitted_scan_ = false;
  bool warned_of_no_pose_ = false;
  bool warned_of_order_ = false;
};

}  // namespace sightline
