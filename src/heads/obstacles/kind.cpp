// The obstacle head in a config and in a Pipeline.
#include <algorithm>
#include <memory>
#include <utility>

#include "core/settings.hpp"
#include "heads/geometric/shape_keys.hpp"
#include "heads/kinds.hpp"
#include "heads/obstacles/obstacle_finder.hpp"

namespace sightline {
namespace {

bool has_ego_box(const PipelineConfig& config) {
  const auto has_own = [](const SensorConfig& sensor) { return sensor.ego_box.has_value(); };
  return (config.preprocess.ego_box && !config.preprocess.ego_box->past_sweeps_only) ||
         (!config.sensors.empty() &&
          std::all_of(config.sensors.begin(), config.sensors.end(), has_own));
}

class ObstacleHead : public Head {
 public:
  ObstacleHead(const PipelineConfig& config, const BevGrid& grid)
      : maps_(config.bev),
        grid_(grid),
        options_(config.head.obstacles),
        spares_vehicle_(!has_ego_box(config)) {
    spec_.labels_points = true;
    spec_.labels.push_back(options_.unknown_label);
    for (const ClassPrior& prior : options_.priors) spec_.labels.push_back(prior.label);
  }

  const HeadSpec& spec() const override { return spec_; }

  // Each box has a cell of its own.
  std::int64_t max_candidates(std::int64_t points) const override {
    return std::min({points, grid_.cell_count(), kMaxBoxes});
  }

  Status reserve(std::int64_t points, std::int64_t /*candidates*/, Growth growth) override {
    if (!finder_) {
      auto made =
          std::make_unique<obstacles::ObstacleFinder>(maps_, grid_, options_, spares_vehicle_);
      SIGHTLINE_TRY(made->prepare());
      finder_ = std::move(made);
    }
    return finder_->reserve(points, growth);
  }

  Status run(const HeadFrame& frame, Candidates& table, FrameReport& report) override {
    if (!finder_) SIGHTLINE_TRY(reserve(0, 0, Growth::kGrow));
    return finder_->run(*frame.points, frame.parts, table, report);
  }

 private:
  HeadSpec spec_{HeadInput::kCloud};
  BevOptions maps_;
  BevGrid grid_;
  ObstacleHeadOptions options_;
  /// An ego box says exactly where the vehicle is, so that nothing needs to be guessed.
  bool spares_vehicle_;
  /// Its grids take memory, so it is made only for frames.
  std::unique_ptr<obstacles::ObstacleFinder> finder_;
};

void read_obstacle_head(yaml::Section& section, PipelineConfig& config) {
  ObstacleHeadOptions& options = config.head.obstacles;
  geometric::read_shape_keys(section, config.classes, options);
  section.required("unknown_class", options.unknown_label, config.classes);
  section.optional("max_length", options.max_length);
  section.optional("overhead_clearance", options.overhead_clearance);
}

Status check_obstacle_options(const ObstacleHeadOptions& options) {
  SIGHTLINE_TRY(geometric::check_shape_options(options, 0));
  SIGHTLINE_TRY(check_not_negative("unknown_label", options.unknown_label));
  if (!(options.max_length >= 1))
    return bad_setting("max_length", options.max_length, "1 m or more");
  if (!(options.overhead_clearance > 0 && options.overhead_clearance <= kMaxObstacleHeight)) {
    return bad_setting("overhead_clearance", options.overhead_clearance, "above 0 and at most {} m",
                       kMaxObstacleHeight);
  }
  return {};
}

Result<std::unique_ptr<Head>> make_obstacle_head(const PipelineConfig& config,
                                                 const Context& /*context*/) {
  const ObstacleHeadOptions& options = config.head.obstacles;
  SIGHTLINE_TRY(geometric::check_classes_and_bev(config));
  SIGHTLINE_TRY(within("head", validate(options)));
  SIGHTLINE_TRY(geometric::check_prior_labels(options, config.classes.size()));
  SIGHTLINE_TRY(check_label("head.unknown_label", options.unknown_label, config.classes.size()));
  const Result<BevGrid> grid = make_bev_grid(config.bev);
  SIGHTLINE_TRY(grid.status());
  return {std::make_unique<ObstacleHead>(config, *grid)};
}

}  // namespace

Status validate(const ObstacleHeadOptions& options) {
  return catch_out_of_memory([&] { return prefixed("head", check_obstacle_options(options)); });
}

HeadKind obstacles_head_kind() {
  return {read_obstacle_head, make_obstacle_head, "bev", geometric::read_bev};
}

}  // namespace sightline
