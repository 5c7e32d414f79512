// The part of space in which a config reads a cloud's returns.
#pragma once

#include <fmt/core.h>

#include <array>
#include <string>

#include "bev/sampled_return.hpp"
#include "sightline/config.hpp"

namespace sightline {

/// Fewer may all be noise, or a radar's echoes from one bridge.
inline constexpr int kDenseReturns = 1000;

struct CloudRange {
  /// That of the voxels, or else that of the BEV maps.
  explicit CloudRange(const PipelineConfig& config)
      : section(config.voxels ? "voxels" : "bev"),
        limits(config.voxels ? config.voxels->range : config.bev.range) {}

  bool spans(const Position& at, int axis) const {
    return at[axis] >= limits[axis] && at[axis] < limits[axis + 3];
  }
  /// Whether the point is inside, above or below.
  bool covers(const Position& at) const { return spans(at, 0) && spans(at, 1); }
  bool holds(const Position& at) const { return covers(at) && spans(at, 2); }

  std::string text() const {
    return fmt::format("{}.range is x {} to {}, y {} to {}, z {} to {}", section, limits[0],
                       limits[3], limits[1], limits[4], limits[2], limits[5]);
  }

  const char* section;
  std::array<float, 6> limits;
};

}  // namespace sightline
