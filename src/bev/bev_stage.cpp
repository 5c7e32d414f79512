#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/mirrored_buffer.hpp"
#include "bev/bev_grid.hpp"
#include "bev/ground_estimator.hpp"
#include "bev/occupied_cells.hpp"
#include "core/capacity.hpp"
#include "core/point_access.hpp"
#include "sightline/bev.hpp"
#include "sightline/ops.hpp"

namespace sightline {

// Few cells hold points, so the host touches only those, and the operators do the dense work.
class BevStage::Impl {
 public:
  Impl(const BevOptions& options, const BevGrid& grid, Context context)
      : options_(options),
        grid_(grid),
        context_(std::move(context)),
        occupied_(grid, options.range[5], context_),
        estimator_(grid, options.max_ground_slope) {}

  const BevOptions& options() const { return options_; }

  Status prepare() {
    SIGHTLINE_TRY(occupied_.prepare());
    SIGHTLINE_TRY(allocate_maps());
    return plan_maps();
  }

  Status reserve(std::int64_t points, Growth growth) {
    return capacity_.reserve(points, growth, [&](std::int64_t room) { return allocate(room); });
  }

  Status run(const PointsView& points, BevMaps& maps) {
    maps = {};
    SIGHTLINE_TRY(check_host_points("bev", points));
    SIGHTLINE_TRY(capacity_.admit(points.count, [&](std::int64_t room) { return allocate(room); }));
    SIGHTLINE_TRY(occupied_.run(points));
    SIGHTLINE_TRY(map_ground());
    SIGHTLINE_TRY(mask_ground());
    SIGHTLINE_TRY(scale_density());
    if (options_.with_intensity) SIGHTLINE_TRY(map_intensity(points));
    describe(points.count, maps);
    return {};
  }

 private:
  Dims map_shape() const { return {grid_.y.cells, grid_.x.cells}; }
  ops::Workspace workspace() const { return {workspace_.data(), workspace_.capacity()}; }
  template <class T>
  static void* device_data(const MirroredBuffer<T>& buffer) {
    return buffer.on_device({}).data;
  }

  Status allocate_maps() {
    const std::int64_t cells = grid_.cell_count();
    const auto zeroed = [](auto& buffer, std::int64_t count) {
      SIGHTLINE_TRY(buffer.reserve(count));
      std::fill_n(buffer.host(), count, 0);
      return buffer.upload(count);
    };
    SIGHTLINE_TRY(zeroed(coarse_ground_, std::int64_t{estimator_.rows()} * estimator_.columns()));
    SIGHTLINE_TRY(zeroed(ground_, cells));
    SIGHTLINE_TRY(zeroed(height_, cells));
    SIGHTLINE_TRY(zeroed(density_, cells));
    if (options_.with_intensity) SIGHTLINE_TRY(zeroed(intensity_, cells));
    SIGHTLINE_TRY(zeroed(standing_, cells));
    SIGHTLINE_TRY(zeroed(zero_, 1));
    return zeroed(fullest_, 1);
  }

  template <class Plan>
  Status adopt(Result<Plan> planned, std::optional<Plan>& plan) {
    SIGHTLINE_TRY(planned.status());
    plan.emplace(*std::move(planned));
    return workspace_.reserve(plan->workspace_bytes());
  }

  Status plan_maps() {
    const double factor = grid_.ground_factor;
    const TensorView coarse =
        coarse_ground_.on_device({1, 1, 1, estimator_.rows(), estimator_.columns()});
    const TensorView fine = ground_.on_device({1, 1, 1, grid_.y.cells, grid_.x.cells});
    const TensorView map = density_.on_device(map_shape());
    SIGHTLINE_TRY(adopt(
        ops::plan_upsample_nearest3d(coarse, fine, {{{1, factor, factor}}}, context_), upsample_));
    SIGHTLINE_TRY(adopt(
        ops::plan_select(standing_.on_device(map_shape()), map, zero_.on_device({}), map, context_),
        select_));
    return adopt(ops::plan_max(map, fullest_.on_device({}), context_), max_);
  }

  Status allocate(std::int64_t points) {
    occupied_.reserve(points);
    return {};
  }

  Status map_ground() {
    estimator_.run(occupied_.cells(), occupied_.spans(), occupied_.size(), coarse_ground_.host());
    SIGHTLINE_TRY(coarse_ground_.upload(std::int64_t{estimator_.rows()} * estimator_.columns()));
    SIGHTLINE_TRY(upsample_->run(device_data(coarse_ground_), device_data(ground_), workspace()));
    return ground_.download(grid_.cell_count());
  }

  // The maps keep their old values, which select then masks with the rest of the empty cells.
  Status mask_ground() {
    const float* const ground = ground_.host();
    float* const height = height_.host();
    float* const density = density_.host();
    std::uint8_t* const standing = standing_.host();
    const std::int32_t* const cells = occupied_.cells();
    const CellSpan* const spans = occupied_.spans();
    const float clearance = options_.ground_clearance;
    std::fill_n(standing, grid_.cell_count(), 0);
    for (std::int32_t i = 0, count = occupied_.size(); i < count; ++i) {
      const float above = spans[i].top - ground[cells[i]];
      height[cells[i]] = above;
      density[cells[i]] = static_cast<float>(spans[i].count);
      standing[cells[i]] = static_cast<std::uint8_t>(above > clearance);
    }
    SIGHTLINE_TRY(standing_.upload(grid_.cell_count()));
    SIGHTLINE_TRY(keep_standing(height_));
    return keep_standing(density_);
  }

  Status keep_standing(MirroredBuffer<float>& map) {
    SIGHTLINE_TRY(map.upload(grid_.cell_count()));
    SIGHTLINE_TRY(select_->run(device_data(standing_), device_data(map), device_data(zero_),
                               device_data(map), workspace()));
    return map.download(grid_.cell_count());
  }

  Status map_intensity(const PointsView& points) {
    float* const map = intensity_.host();
    const std::int32_t* const cells = occupied_.cells();
    for (std::int32_t i = 0; i < occupied_.size(); ++i) map[cells[i]] = 0;
    constexpr std::int64_t kBlock = 1024;
    float values[kBlock];
    const std::int64_t total = points.field_count > kIntensityField ? points.count : 0;
    for (std::int64_t first = 0; first < total; first += kBlock) {
      const std::int64_t count = std::min(kBlock, total - first);
      read_point_field(points, kIntensityField, first, count, values);
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int32_t index = occupied_.point_cells()[first + i];
        if (index == OccupiedCells::kNone || !std::isfinite(values[i])) continue;
        map[cells[index]] = std::max(map[cells[index]], values[i]);
      }
    }
    return keep_standing(intensity_);
  }

  Status scale_density() {
    SIGHTLINE_TRY(max_->run(device_data(density_), device_data(fullest_), workspace()));
    SIGHTLINE_TRY(fullest_.download(1));
    const float fullest = std::max(*fullest_.host(), 1.0F);
    float* const density = density_.host();
    for (std::int32_t i = 0; i < occupied_.size(); ++i) density[occupied_.cells()[i]] /= fullest;
    return {};
  }

  void describe(std::int64_t points, BevMaps& maps) const {
    maps.options = options_;
    maps.ground = {ground_.host(), map_shape()};
    maps.height = {height_.host(), map_shape()};
    maps.density = {density_.host(), map_shape()};
    if (options_.with_intensity) maps.intensity = {intensity_.host(), map_shape()};
    maps.occupied_cells = {occupied_.cells(), {occupied_.size()}};
    maps.point_cells = {occupied_.point_cells(), {points}};
    maps.non_finite_points = occupied_.non_finite_points();
    maps.out_of_range_points = occupied_.out_of_range_points();
  }

  BevOptions options_;
  BevGrid grid_;
  Context context_;
  Capacity capacity_{"bev", "points", kMaxPoints};
  OccupiedCells occupied_;
  GroundEstimator estimator_;

  // For each cell of the grid.
  MirroredBuffer<float> ground_{context_};
  MirroredBuffer<float> height_{context_};
  MirroredBuffer<float> density_{context_};
  MirroredBuffer<float> intensity_{context_};
  MirroredBuffer<std::uint8_t> standing_{context_};

  MirroredBuffer<float> coarse_ground_{context_};
  MirroredBuffer<float> zero_{context_};
  MirroredBuffer<float> fullest_{context_};
  DeviceBuffer workspace_{context_};
  std::optional<ops::UnaryPlan> upsample_;
  std::optional<ops::SelectPlan> select_;
  std::optional<ops::UnaryPlan> max_;
};

Result<BevStage> BevStage::create(const BevOptions& options, const Context& context) {
  return catch_out_of_memory([&]() -> Result<BevStage> {
    const Result<BevGrid> grid = make_bev_grid(options);
    SIGHTLINE_TRY(grid.status());
    auto impl = std::make_unique<Impl>(options, *grid, context);
    SIGHTLINE_TRY(impl->prepare());
    return BevStage(std::move(impl));
  });
}

BevStage::BevStage(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
BevStage::BevStage(BevStage&& other) noexcept = default;
BevStage& BevStage::operator=(BevStage&& other) noexcept = default;
BevStage::~BevStage() = default;

Status BevStage::reserve(std::int64_t points, Growth growth) {
  return catch_out_of_memory([&] { return impl_->reserve(points, growth); });
}

Status BevStage::run(const PointsView& points, BevMaps& maps) {
  return catch_out_of_memory([&] { return impl_->run(points, maps); });
}

const BevOptions& BevStage::options() const { return impl_->options(); }

}  // namespace sightline
