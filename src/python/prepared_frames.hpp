// One Pipeline's prepared frames as the fields of their Python class.
#pragma once

#include <array>

#include "python/array_pool.hpp"
#include "python/devices.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::python {

/// The Pipeline writes a frame's large arrays into memory that their NumPy arrays then own.
class PreparedFrames : public FrameMemory {
 public:
  /// `allocate` is that of Results.
  nb::dict prepare(Pipeline& pipeline, const RigFrame& scans, nb::handle allocate);
  /// `points` is None if they passed through. `kept_points` may stand for `voxels`.
  nb::dict fields_of(const PreparedFrame& frame, const PipelineConfig& config,
                     const Results& results);

  float* provide(Part part, std::int64_t count) override;

 private:
  ArrayPool& pool_of(Part part) { return pools_.at(static_cast<std::size_t>(part)); }

  std::array<ArrayPool, 3> pools_;
};

}  // namespace sightline::python
