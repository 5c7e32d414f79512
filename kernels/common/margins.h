// Bounds on the rounding of the float32 pair tests, which the CPU and Ascend kernels share.
#pragma once

namespace sightline {

/// Of a shared area, relative to the squared sum of the two radii. The error, that of a vector sine
/// included, stays under a quarter of this.
constexpr float kAreaError = 2e-5F;
/// Of a distance or gap, relative to the boxes' size. Reaches are widened by it.
constexpr float kReachSlack = 1e-5F;
/// Of a few operations on exact inputs, relative to their terms.
constexpr float kShortError = 2e-6F;
/// Added to margins whose terms can underflow.
constexpr float kLeastMargin = 1e-30F;
/// Added to bounding radii, which keeps their margins clear of underflow.
constexpr float kLeastRadius = 1e-9F;
/// Beyond this many metres products could overflow, so pairs are left to the float64 routine.
constexpr float kLargestLength = 1e9F;
/// Stands in for a cosine or sine of 0.
constexpr float kLeastSlope = 1e-12F;

}  // namespace sightline
