#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/mirrored_buffer.hpp"
#include "bev/bev_grid.hpp"
#include "bev/ground_estimator.hpp"
#include "core/capacity.hpp"
#include "core/point_access.hpp"
#include "sightline/bev.hpp"
#include "sightline/ops.hpp"

namespace sightline {
namespace {

constexpr std::int32_t kNoCell = -1;

bool is_finite_point(const PointsView& points, std::int64_t index) {
  for (int axis = 0; axis < 3; ++axis) {
    float value = 0;
    read_point_field(points, axis, index, 1, &value);
    if (!std::isfinite(value)) return false;
  }
  return true;
}

}  // namespace

// Few cells hold points, so the host touches only those, and the operators do the dense work.
class BevStage::Impl {
 public:
  Impl(const BevOptions& options, const BevGrid& grid, Context context)
      : options_(options),
        grid_(grid),
        context_(std::move(context)),
        estimator_(grid, options.max_ground_slope) {}

  const BevOptions& options() const { return options_; }

  Status prepare() {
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
    forget_last_frame();
    SIGHTLINE_TRY(bin_points(points));
    gather_cells(points, maps);
    SIGHTLINE_TRY(map_ground());
    SIGHTLINE_TRY(mask_ground());
    SIGHTLINE_TRY(scale_density());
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
    index_of_cell_.assign(cells, kNoCell);
    SIGHTLINE_TRY(zeroed(coarse_ground_, std::int64_t{estimator_.rows()} * estimator_.columns()));
    SIGHTLINE_TRY(zeroed(ground_, cells));
    SIGHTLINE_TRY(zeroed(height_, cells));
    SIGHTLINE_TRY(zeroed(density_, cells));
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

  Status plan_floor(std::int64_t points) {
    const TensorView positions = positions_.on_device({2, points});
    return adopt(ops::plan_floor(positions, positions, context_), floor_);
  }

  Status allocate(std::int64_t points) {
    forget_last_frame();
    z_.reserve(points);
    point_cells_.reserve(points);
    cells_.reserve(std::min(points, grid_.cell_count()));
    spans_.reserve(std::min(points, grid_.cell_count()));
    SIGHTLINE_TRY(positions_.reserve(2 * points));
    return plan_floor(points);
  }

  void forget_last_frame() {
    float* const height = height_.host();
    float* const density = density_.host();
    std::uint8_t* const standing = standing_.host();
    for (std::int32_t i = 0; i < cell_count_; ++i) {
      const std::int32_t cell = cells_[i];
      index_of_cell_[cell] = kNoCell;
      height[cell] = density[cell] = 0;
      standing[cell] = 0;
    }
    cell_count_ = 0;
  }

  // Leaves each point's column, then each point's row, in positions_.
  Status bin_points(const PointsView& points) {
    const std::int64_t count = points.count;
    if (count == 0) return {};
    constexpr std::int64_t kBlock = 1024;  // Its records stay in the cache for all three fields.
    for (std::int64_t first = 0; first < count; first += kBlock) {
      const std::int64_t length = std::min(kBlock, count - first);
      for (int field = 0; field < 2; ++field) {
        const GridAxis axis = field == 0 ? grid_.x : grid_.y;
        float* const values = positions_.host() + field * count + first;
        read_point_field(points, field, first, length, values);
        for (std::int64_t i = 0; i < length; ++i) values[i] = cell_position(values[i], axis);
      }
      read_point_field(points, 2, first, length, z_.data() + first);
    }
    SIGHTLINE_TRY(plan_floor(count));
    SIGHTLINE_TRY(positions_.upload(2 * count));
    SIGHTLINE_TRY(floor_->run(device_data(positions_), device_data(positions_), workspace()));
    return positions_.download(2 * count);
  }

  void gather_cells(const PointsView& points, BevMaps& maps) {
    const BevGrid grid = grid_;
    const float max_z = options_.range[5];
    const float* const columns = positions_.host();
    const float* const rows = columns + points.count;
    std::int32_t cell_count = 0;
    for (std::int64_t i = 0; i < points.count; ++i) {
      const float z = z_[i];
      if (!(is_cell(columns[i], grid.x) && is_cell(rows[i], grid.y) && z >= grid.z.min &&
            z < max_z)) {
        ++(is_finite_point(points, i) ? maps.out_of_range_points : maps.non_finite_points);
        point_cells_[i] = kNoCell;
        continue;
      }
      const int cell = static_cast<int>(rows[i]) * grid.x.cells + static_cast<int>(columns[i]);
      std::int32_t& index = index_of_cell_[cell];
      if (index == kNoCell) {
        index = cell_count++;
        cells_[index] = cell;
        spans_[index] = {z, z, 0};
      }
      CellSpan& span = spans_[index];
      span = {std::min(span.low, z), std::max(span.top, z), span.count + 1};
      point_cells_[i] = index;
    }
    cell_count_ = cell_count;
  }

  Status map_ground() {
    estimator_.run(cells_.data(), spans_.data(), cell_count_, coarse_ground_.host());
    SIGHTLINE_TRY(coarse_ground_.upload(std::int64_t{estimator_.rows()} * estimator_.columns()));
    SIGHTLINE_TRY(upsample_->run(device_data(coarse_ground_), device_data(ground_), workspace()));
    return ground_.download(grid_.cell_count());
  }

  Status mask_ground() {
    const float* const ground = ground_.host();
    float* const height = height_.host();
    float* const density = density_.host();
    std::uint8_t* const standing = standing_.host();
    for (std::int32_t i = 0; i < cell_count_; ++i) {
      const std::int32_t cell = cells_[i];
      height[cell] = spans_[i].top - ground[cell];
      density[cell] = static_cast<float>(spans_[i].count);
      standing[cell] = static_cast<std::uint8_t>(height[cell] > options_.ground_clearance);
    }
    SIGHTLINE_TRY(standing_.upload(grid_.cell_count()));
    for (MirroredBuffer<float>* map : {&height_, &density_}) {
      SIGHTLINE_TRY(map->upload(grid_.cell_count()));
      SIGHTLINE_TRY(select_->run(device_data(standing_), device_data(*map), device_data(zero_),
                                 device_data(*map), workspace()));
      SIGHTLINE_TRY(map->download(grid_.cell_count()));
    }
    return {};
  }

  Status scale_density() {
    SIGHTLINE_TRY(max_->run(device_data(density_), device_data(fullest_), workspace()));
    SIGHTLINE_TRY(fullest_.download(1));
    const float fullest = std::max(*fullest_.host(), 1.0F);
    float* const density = density_.host();
    for (std::int32_t i = 0; i < cell_count_; ++i) density[cells_[i]] /= fullest;
    return {};
  }

  void describe(std::int64_t points, BevMaps& maps) const {
    maps.options = options_;
    maps.ground = {ground_.host(), map_shape()};
    maps.height = {height_.host(), map_shape()};
    maps.density = {density_.host(), map_shape()};
    maps.occupied_cells = {cells_.data(), {cell_count_}};
    maps.point_cells = {point_cells_.data(), {points}};
  }

  BevOptions options_;
  BevGrid grid_;
  Context context_;
  Capacity capacity_{"bev", "points", kMaxPoints};
  GroundEstimator estimator_;

  // For each point.
  MirroredBuffer<float> positions_{context_};
  Scratch<float> z_;
  Scratch<std::int32_t> point_cells_;

  // For each occupied cell.
  std::int32_t cell_count_ = 0;
  Scratch<std::int32_t> cells_;
  Scratch<CellSpan> spans_;

  // For each cell of the grid.
  std::vector<std::int32_t> index_of_cell_;
  MirroredBuffer<float> ground_{context_};
  MirroredBuffer<float> height_{context_};
  MirroredBuffer<float> density_{context_};
  MirroredBuffer<std::uint8_t> standing_{context_};

  MirroredBuffer<float> coarse_ground_{context_};
  MirroredBuffer<float> zero_{context_};
  MirroredBuffer<float> fullest_{context_};
  DeviceBuffer workspace_{context_};
  std::optional<ops::UnaryPlan> floor_;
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
  return impl_->reserve(points, growth);
}

Status BevStage::run(const PointsView& points, BevMaps& maps) { return impl_->run(points, maps); }

const BevOptions& BevStage::options() const { return impl_->options(); }

}  // namespace sightline
