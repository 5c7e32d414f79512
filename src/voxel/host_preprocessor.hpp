// Preprocessing of clouds on the host.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/scratch.hpp"
#include "kernels/cpu/point_kernels.hpp"
#include "voxel/scan_sequence.hpp"

namespace sightline {

class ScanMerger;

class HostPreprocessor final : public ScanSequence {
 public:
  using ScanSequence::ScanSequence;

  /// As Preprocessor::run, but only a cloud that passes through may lie on a device. `kept` is that
  /// of cpu::write_scan.
  Status run(const Frame& frame, PreprocessedCloud& cloud, FrameMemory* memory,
             std::uint8_t* kept = nullptr);
  /// The same for the merger's scan, in one pass with its own work. It must not pass through.
  Status run(const FrameContext& frame, ScanMerger& merger, PreprocessedCloud& cloud,
             FrameMemory* memory, std::uint8_t* kept);

 private:
  Status allocate(std::int64_t points) override;
  cpu::SweepColumns columns_of(int slot);
  template <class WriteScan>
  void write_cloud(std::int64_t points, const WriteScan& write_scan, FrameMemory* room,
                   PreprocessedCloud& cloud);
  template <class Work>
  std::int64_t write_sweeps_beside(const SweepPlan& merged, float* records, const Work& other_work);
  void write_sweeps(const SweepPlan& merged, std::int64_t first, std::int64_t end, float* records);

  /// For each slot, x, y, z and intensity, with room for the largest scan.
  std::vector<std::array<std::vector<float>, 4>> memory_;
  /// The plan's repeats as sweeps, once the scan has been counted.
  SweepPlan repeated_;
  Scratch<float> output_;
};

}  // namespace sightline
