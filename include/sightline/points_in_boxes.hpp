// Which boxes hold which points.
//
// A box holds a point if |offset from its centre| - extent / 2 <= margin along each of its three
// axes, so a point on a face is inside. This is decided in float64, alike on every instruction set.
// An invalid box holds nothing, and a point with a coordinate that is not finite is in no box.
//
// Units and axes are those of boxes.hpp, and everything lies in host memory. Unlike elsewhere,
// float64 points are not rounded, and the boxes may be float64 too.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/frame_context.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {

struct PointsInBoxesOptions {
  /// How far beyond its faces a box reaches along heading, left and up: -1e9 to 1e9 metres. Any
  /// negative value, however small, leaves out the points on those faces.
  std::array<double, 3> margin{0, 0, 0};
  /// What the boxes' centres count from, such as a table's `frame.origin`. Points count from zero.
  Origin origin{0, 0, 0};
};

struct PointBoxPair {
  std::int32_t point = 0;
  std::int32_t box = 0;
};

/// A copy of some boxes, arranged so that a point is tested only against those near it. It starts
/// with none. Threads may share one while they call only its const methods.
class BoxIndex {
 public:
  SIGHTLINE_API BoxIndex() noexcept;
  SIGHTLINE_API BoxIndex(BoxIndex&& other) noexcept;
  SIGHTLINE_API BoxIndex& operator=(BoxIndex&& other) noexcept;
  SIGHTLINE_API ~BoxIndex();

  /// After this, set_boxes() allocates nothing for up to so many, which is at most 2^27. It leaves
  /// the index without boxes.
  SIGHTLINE_API Status reserve(std::int64_t boxes, Growth growth = Growth::kGrow);

  /// Replaces the boxes. A failure leaves none.
  SIGHTLINE_API Status set_boxes(const BoxesView& boxes, const PointsInBoxesOptions& options = {});

  // These two allocate only if their vector has to grow. A failure leaves it empty.

  /// For each point, the lowest index of a box that holds it, or -1.
  SIGHTLINE_API Status find_first(const PointsView& points, std::vector<std::int32_t>& boxes) const;
  /// Each point with each box that holds it, by rising point and then by rising box.
  SIGHTLINE_API Status find_all(const PointsView& points, std::vector<PointBoxPair>& pairs) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// BoxIndex::find_first for a single use.
SIGHTLINE_API Result<std::vector<std::int32_t>> points_in_boxes(
    const PointsView& points, const BoxesView& boxes, const PointsInBoxesOptions& options = {});

}  // namespace sightline
