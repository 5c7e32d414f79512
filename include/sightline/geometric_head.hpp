// Proposes boxes from the shape of a cloud alone: a baseline and fallback that needs no weights.
//
// Lengths are metres, in a right-handed frame with z up.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sightline/bev.hpp"
#include "sightline/boxes.hpp"
#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/points.hpp"
#include "sightline/scan_part.hpp"
#include "sightline/status.hpp"

namespace sightline {

inline constexpr float kMaxClusterGap = 5;

/// The usual size of one kind of object. Several priors may share a label, as cars and vans might.
struct ClassPrior {
  /// The label of its boxes: an index into the config's classes.
  std::int32_t label = 0;
  /// Length, width and height; each from 0.01 to 100.
  std::array<float, 3> size{0, 0, 0};
  /// The standard deviation of real sizes, as a fraction of `size`: 0.01 to 1.
  float spread = 0.12F;
  /// Multiplies its scores: above 0, at most 1. Lower it for a class that is rare, or that walls
  /// and bushes resemble.
  float weight = 1;
};

struct GeometricHeadOptions {
  /// One to 256.
  std::vector<ClassPrior> priors;
  /// The cloud is clustered once for each value: occupied cells with at most this much empty space
  /// between them join. One to eight rising values, each from 0 to kMaxClusterGap.
  std::vector<float> cluster_gaps{0.0F, 0.4F, 0.8F};
  /// A cluster with fewer points above the ground is ignored. At least 3.
  int min_points = 10;
};

/// Names the first option that breaks a rule.
SIGHTLINE_API Status validate(const GeometricHeadOptions& options);

/// Clusters what stands on the ground and fits boxes to the clusters. It computes on the host. One
/// thread at a time may use an object; separate objects are independent.
class GeometricHead {
 public:
  SIGHTLINE_API static Result<GeometricHead> create(const GeometricHeadOptions& options,
                                                    const Context& context = {});

  SIGHTLINE_API GeometricHead(GeometricHead&& other) noexcept;
  SIGHTLINE_API GeometricHead& operator=(GeometricHead&& other) noexcept;
  SIGHTLINE_API ~GeometricHead();

  /// After this, a cloud of up to `points` points allocates nothing in the head.
  SIGHTLINE_API Status reserve(std::int64_t points, Growth growth = Growth::kGrow);

  /// The most proposals that a cloud of `points` points can give: the room to reserve in the
  /// Candidates. A frame with more than 4,096 keeps its best.
  SIGHTLINE_API std::int64_t max_candidates(std::int64_t points) const;

  /// Replaces `candidates` with the proposals for `points`, whose maps are `maps`. They come
  /// best first and overlap, so NMS should follow. Scores lie in 0 to 1; they rank boxes and are no
  /// probabilities. Front and back are not told apart: yaw lies within ±π/2.
  SIGHTLINE_API Status run(const PointsView& points, const BevMaps& maps, Candidates& candidates);
  /// The same for a cloud whose sensors are not at the origin. No parts stand for one that is.
  SIGHTLINE_API Status run(const PointsView& points, const std::vector<ScanPart>& parts,
                           const BevMaps& maps, Candidates& candidates);

  SIGHTLINE_API const GeometricHeadOptions& options() const;

 private:
  class Impl;
  explicit GeometricHead(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace sightline
