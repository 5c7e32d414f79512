// A head labels the points that reach it. The caller wants a label for each that it passed.
#pragma once

#include <cstdint>

#include "sightline/detections.hpp"
#include "voxel/scan_merger.hpp"

namespace sightline {

/// Moves the report's labels, which are for a preprocessed cloud, to the places of the frame's own
/// points. `kept` is what cpu::write_scan gave for the scans that took part. A point that was
/// dropped, or is of a late scan, is neither ground nor in a cluster. May throw std::bad_alloc.
void spread_point_labels(const ScanMerger& scans, const std::uint8_t* kept, FrameReport& report);

}  // namespace sightline
