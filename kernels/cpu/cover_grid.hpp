// The search for the boxes around a point.
//
// It has a NeighbourGrid's hashed cells, and its tiers for boxes of very different sizes. But there
// a box is in the one cell of its centre, and a search reads all cells within reach. Points
// outnumber boxes by far, so here a box is in every cell that it may cover, and a point reads one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/scratch.hpp"
#include "kernels/cpu/neighbour_grid.hpp"

namespace sightline::cpu {

/// A grid takes coordinates beyond this, of points and of boxes, to lie on it.
inline constexpr float kFarthestCover = 1e30F;

/// An upright rectangle around a box's footprint. Its ends count as inside.
struct Cover {
  static Cover around(double x, double y, double half_x, double half_y);
  static Cover of_nothing() { return {0, 0, 0, 0, kIdle}; }

  float min_x, min_y, max_x, max_y;
  /// About half the longer side, or kIdle.
  float radius;
};

/// A link in a cell's list of boxes, whose indices rise. Entry 0 stands for the end.
struct CoverEntry {
  std::uint32_t box, next;
};

/// One of the points of a search, and the start of its cell's list.
struct CoveredPoint {
  std::uint32_t index, entry;
};

struct CoverGrid {
  /// Cells and entries of so many have 32-bit indices.
  static constexpr std::int64_t kMostBoxes = std::int64_t{1} << 27;
  static constexpr int kPointsAtOnce = 512;
  /// Each tier starts at over eight times the radius of the last, and radii run from 1e-6 to 1e30.
  static constexpr int kMostTiers = 41;

  /// How many cells or entries a tier gets: `usual`, within limits for each of its boxes.
  struct Share {
    std::int64_t of_tier(std::int64_t boxes) const {
      return std::clamp(usual, least_each * boxes, most_each * boxes);
    }
    std::int64_t of_all_tiers(std::int64_t boxes) const {
      return std::min(least_each * boxes + kMostTiers * usual, most_each * boxes);
    }

    std::int64_t usual, least_each, most_each;
  };
  /// Few boxes get fine cells in a sparse table, so that most points find an empty one.
  static constexpr Share kCellShare{1 << 17, 16, 2048};
  static constexpr Share kEntryShare{1 << 14, 9, 64};

  /// Throws std::bad_alloc.
  void reserve(std::int64_t boxes);

  /// From the first `boxes` of `covers`, which the caller has written.
  void build(std::int64_t boxes);

  /// Writes those of up to kPointsAtOnce points that a box of the tier may cover, in their order,
  /// and returns their number. `found` has room for all.
  int search(const Tier& tier, const float* x, const float* y, int count,
             CoveredPoint* found) const;

  Scratch<Cover> covers;
  std::array<Tier, kMostTiers> tiers{};
  int tier_count = 0;
  /// Each cell's first entry.
  Scratch<std::uint32_t> cells;
  Scratch<CoverEntry> entries;
};

}  // namespace sightline::cpu
