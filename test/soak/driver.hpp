// One thread's share of the soak.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "test/soak/workloads.hpp"

namespace sightline::soak {

struct Tally {
  std::array<std::int64_t, kFlavours> frames{};
  std::int64_t detections = 0;
  std::int64_t refused = 0;
  /// Those that succeeded, and fit the reserved capacity or had come to their pipeline before.
  std::int64_t warm = 0;
  std::int64_t warm_that_allocated = 0;
  std::int64_t wrong = 0;
  /// Of settings, between frames; and how many of them changed the next frame's result.
  std::int64_t changes = 0;
  std::int64_t changes_with_effect = 0;

  Tally& operator+=(const Tally& other);
};

/// Runs each workload with both strategies and both kinds of capacity. Half of those pipelines
/// share a context with other drivers. The first few faults are printed.
class Driver {
 public:
  static constexpr int kPipelinesPerWorkload = 4;

  /// `workloads` outlive the driver.
  Driver(int number, const std::vector<Workload>& workloads, const Context& shared, Fault fault,
         std::uint64_t seed);

  /// Every frame through each of its pipelines, which have then grown as far as they will.
  void play_every_frame();
  void play_at_random(std::int64_t frames);
  /// Changes each pipeline's thresholds and changes them back, with a warm frame after each.
  void play_with_changes();
  const Tally& tally() const { return tally_; }

 private:
  struct Lane {
    const Workload* workload;
    Pipeline pipeline;
    Detections detections;
    std::vector<bool> has_seen;
  };

  void play(Lane& lane, std::size_t frame);
  void play(Lane& lane, std::size_t frame, const Outcome& alone);
  void change(Lane& lane, const LiveSettings& settings);
  static void complain(const Lane& lane, std::size_t frame, const char* fault);

  std::vector<Lane> lanes_;
  std::mt19937_64 random_;
  Tally tally_;
};

}  // namespace sightline::soak
