// The geometric head in a config and in a Pipeline, with the BEV stage that feeds it.
#include <cmath>
#include <optional>
#include <utility>

#include "bev/sampled_return.hpp"
#include "core/install.hpp"
#include "core/settings.hpp"
#include "core/stopwatch.hpp"
#include "heads/geometric/shape_keys.hpp"
#include "heads/kinds.hpp"

namespace sightline {
namespace {

class BevHead : public Head {
 public:
  BevHead(const BevOptions& maps, GeometricHead head, Context context)
      : map_options_(maps), head_(std::move(head)), context_(std::move(context)) {
    for (const ClassPrior& prior : head_.options().priors) spec_.labels.push_back(prior.label);
  }

  const HeadSpec& spec() const override { return spec_; }

  std::int64_t max_candidates(std::int64_t points) const override {
    return head_.max_candidates(points);
  }

  Status reserve(std::int64_t points, std::int64_t /*candidates*/, Growth growth) override {
    if (!bev_) SIGHTLINE_TRY(install(BevStage::create(map_options_, context_), bev_));
    SIGHTLINE_TRY(bev_->reserve(points, growth));
    return head_.reserve(points, growth);
  }

  Status run(const HeadFrame& frame, Candidates& table, FrameReport& report) override {
    if (!bev_) SIGHTLINE_TRY(reserve(0, 0, Growth::kGrow));
    Stopwatch stopwatch;
    BevMaps maps;
    SIGHTLINE_TRY(bev_->run(*frame.points, maps));
    report.dropped.non_finite_points += maps.non_finite_points;
    report.dropped.out_of_range_points += maps.out_of_range_points;
    report.stage_times.push_back(stopwatch.lap("bev"));
    if (frame.parts == nullptr) return head_.run(*frame.points, maps, table);
    return head_.run(*frame.points, *frame.parts, maps, table);
  }

 private:
  HeadSpec spec_{HeadInput::kCloud};
  BevOptions map_options_;
  /// Its maps take memory, so it is made only for frames.
  std::optional<BevStage> bev_;
  GeometricHead head_;
  Context context_;
};

/// Where the cells' borders fall decides whether close neighbours part. So the grid grows by up to
/// a ground cell, until it lies about the lidar as it would in the lidar's own frame.
BevOptions aligned_with_lidar(const PipelineConfig& config) {
  const Position& lidar = config.preprocess.model_from_sensor.translation;
  BevOptions aligned = config.bev;
  const double cell = aligned.ground_cell_size;
  for (int axis = 0; axis < 2 && !is_map_offset(lidar); ++axis) {
    const double shift = lidar[axis] - std::floor(lidar[axis] / cell) * cell;
    if (shift == 0) continue;
    aligned.range[axis] += static_cast<float>(shift - cell);
    aligned.range[axis + 3] += static_cast<float>(shift);
  }
  return validate(aligned).ok() ? aligned : config.bev;
}

void read_geometric_head(yaml::Section& section, PipelineConfig& config) {
  geometric::read_shape_keys(section, config.classes, config.head.geometric);
}

Result<std::unique_ptr<Head>> make_geometric_head(const PipelineConfig& config,
                                                  const Context& context) {
  SIGHTLINE_TRY(geometric::check_classes_and_bev(config));
  Result<GeometricHead> head = GeometricHead::create(config.head.geometric, context);
  SIGHTLINE_TRY(within("head", head.status()));
  SIGHTLINE_TRY(geometric::check_prior_labels(config.head.geometric, config.classes.size()));
  return {std::make_unique<BevHead>(aligned_with_lidar(config), *std::move(head), context)};
}

}  // namespace

Status validate(const GeometricHeadOptions& options) {
  return catch_out_of_memory(
      [&] { return prefixed("head", geometric::check_shape_options(options, 1)); });
}

HeadKind geometric_head_kind() {
  return {read_geometric_head, make_geometric_head, "bev", geometric::read_bev};
}

}  // namespace sightline
