#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/mirrored_buffer.hpp"
#include "bev/bev_grid.hpp"
#include "bev/ground_estimator.hpp"
#include "core/bits.hpp"
#include "core/capacity.hpp"
#include "core/point_access.hpp"
#include "core/point_positions.hpp"
#include "sightline/bev.hpp"
#include "sightline/ops.hpp"

namespace sightline {
namespace {

constexpr std::int32_t kNoCell = -1;

// Points are binned in blocks: on the host ones that stay in the cache, on a device few large ones.
int block_size(const Context& context) { return context.device() == Device{} ? 1024 : 1 << 16; }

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
    for (std::int64_t first = 0; first < points.count; first += block_) {
      const auto count = static_cast<int>(std::min<std::int64_t>(block_, points.count - first));
      SIGHTLINE_TRY(bin_points(points, first, count));
      gather_cells(point_cells_.data() + first, count, Lookahead(points, first + count, count),
                   maps);
    }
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
    index_of_cell_.assign(cells, kNoCell);
    coordinates_.resize(std::size_t{3} * block_);
    SIGHTLINE_TRY(zeroed(positions_, std::int64_t{2} * block_));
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
    const TensorView positions = positions_.on_device({2, block_});
    SIGHTLINE_TRY(adopt(ops::plan_floor(positions, positions, context_), floor_));
    SIGHTLINE_TRY(adopt(
        ops::plan_upsample_nearest3d(coarse, fine, {{{1, factor, factor}}}, context_), upsample_));
    SIGHTLINE_TRY(adopt(
        ops::plan_select(standing_.on_device(map_shape()), map, zero_.on_device({}), map, context_),
        select_));
    return adopt(ops::plan_max(map, fullest_.on_device({}), context_), max_);
  }

  Status allocate(std::int64_t points) {
    point_cells_.reserve(points);
    cells_.reserve(std::min(points, grid_.cell_count()) + 1);
    spans_.reserve(std::min(points, grid_.cell_count()));
    return {};
  }

  // The maps keep their old values, which select then masks with the rest of the empty cells.
  void forget_last_frame() {
    std::fill(index_of_cell_.begin(), index_of_cell_.end(), kNoCell);
    std::fill_n(standing_.host(), grid_.cell_count(), 0);
    cell_count_ = 0;
  }

  // Leaves a block's coordinates in coordinates_, and its cells of the grid in point_cells_.
  Status bin_points(const PointsView& points, std::int64_t first, int count) {
    const BevGrid grid = grid_;
    float* const x = coordinates_.data();
    float* const y = x + block_;
    float* const z = y + block_;
    float* const columns = positions_.host();
    float* const rows = columns + block_;
    read_point_positions(points, first, count, x, y, z);
    for (int i = 0; i < count; ++i) columns[i] = cell_position(x[i], grid.x);
    for (int i = 0; i < count; ++i) rows[i] = cell_position(y[i], grid.y);
    SIGHTLINE_TRY(positions_.upload(std::int64_t{2} * block_));
    SIGHTLINE_TRY(floor_->run(device_data(positions_), device_data(positions_), workspace()));
    SIGHTLINE_TRY(positions_.download(std::int64_t{2} * block_));

    // A cell's number is below 2^24, so float32 holds it exactly.
    const auto row_length = static_cast<float>(grid.x.cells);
    const float max_z = options_.range[5];
    std::int32_t* const cells = point_cells_.data() + first;
    for (int i = 0; i < count; ++i) {
      const bool tests[] = {is_cell(columns[i], grid.x), is_cell(rows[i], grid.y),
                            z[i] >= grid.z.min, z[i] < max_z};
      const int keep = -static_cast<int>(tests[0] & tests[1] & tests[2] & tests[3]);
      const int bits = bit_cast<int>(rows[i] * row_length + columns[i] + 1) & keep;
      cells[i] = static_cast<int>(bit_cast<float>(bits)) - 1;
    }
    return {};
  }

  // Turns a block's cells of the grid into indices of occupied cells.
  void gather_cells(std::int32_t* point_cells, int count, Lookahead ahead, BevMaps& maps) {
    const std::int32_t first_new = cell_count_;
    number_cells(point_cells, count, ahead);
    CellSpan* const spans = spans_.data();
    std::fill(spans + first_new, spans + cell_count_, CellSpan());

    const float* const x = coordinates_.data();
    const float* const y = x + block_;
    const float* const z = y + block_;
    for (int i = 0; i < count; ++i) {
      if (point_cells[i] != kNoCell) {
        spans[point_cells[i]].add(z[i]);
      } else if (is_finite_point(x[i], y[i], z[i])) {
        ++maps.out_of_range_points;
      } else {
        ++maps.non_finite_points;
      }
    }
  }

  // Whether a cell is new cannot be predicted, so the next entry is always made ready.
  void number_cells(std::int32_t* point_cells, int count, Lookahead ahead) {
    std::int32_t* const index_of_cell = index_of_cell_.data();
    std::int32_t* const cells = cells_.data();
    std::int32_t next = cell_count_;
    for (int i = 0; i < count; ++i) {
      ahead.fetch(i);
      __builtin_prefetch(index_of_cell + std::max(point_cells[std::min(i + 24, count - 1)], 0));
      const std::int32_t cell = point_cells[i];
      if (cell == kNoCell) continue;
      cells[next] = cell;
      // As an unsigned number, kNoCell is beyond every index.
      const auto known = static_cast<std::uint32_t>(index_of_cell[cell]);
      point_cells[i] = index_of_cell[cell] =
          static_cast<std::int32_t>(std::min<std::uint32_t>(known, next));
      next += static_cast<std::int32_t>(known >> 31);
    }
    cell_count_ = next;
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
    const std::int32_t* const cells = cells_.data();
    const CellSpan* const spans = spans_.data();
    const float clearance = options_.ground_clearance;
    for (std::int32_t i = 0, count = cell_count_; i < count; ++i) {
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
    for (std::int32_t i = 0; i < cell_count_; ++i) map[cells_[i]] = 0;
    float* const values = coordinates_.data();
    const std::int64_t total = points.field_count > kIntensityField ? points.count : 0;
    for (std::int64_t first = 0; first < total; first += block_) {
      const std::int64_t count = std::min<std::int64_t>(block_, total - first);
      read_point_field(points, kIntensityField, first, count, values);
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int32_t index = point_cells_[first + i];
        if (index == kNoCell || !std::isfinite(values[i])) continue;
        map[cells_[index]] = std::max(map[cells_[index]], values[i]);
      }
    }
    return keep_standing(intensity_);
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
    if (options_.with_intensity) maps.intensity = {intensity_.host(), map_shape()};
    maps.occupied_cells = {cells_.data(), {cell_count_}};
    maps.point_cells = {point_cells_.data(), {points}};
  }

  BevOptions options_;
  BevGrid grid_;
  Context context_;
  Capacity capacity_{"bev", "points", kMaxPoints};
  GroundEstimator estimator_;

  // For each point of a block: x, y and z; column and row.
  int block_ = block_size(context_);
  std::vector<float> coordinates_;
  MirroredBuffer<float> positions_{context_};

  // For each point.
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
  MirroredBuffer<float> intensity_{context_};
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
  return catch_out_of_memory([&] { return impl_->reserve(points, growth); });
}

Status BevStage::run(const PointsView& points, BevMaps& maps) {
  return catch_out_of_memory([&] { return impl_->run(points, maps); });
}

const BevOptions& BevStage::options() const { return impl_->options(); }

}  // namespace sightline
