#include <optional>
#include <utility>

#include "core/capacity.hpp"
#include "core/point_access.hpp"
#include "sightline/voxels.hpp"
#include "voxel/tensor_checks.hpp"
#include "voxel/voxel_assigner.hpp"
#include "voxel/voxel_options.hpp"

namespace sightline {
namespace {

VoxelAssignment no_assignment() { return AssignmentArrays().view(0, 0); }

// An empty cloud need not describe its fields, so their number is not checked with the rest.
int values_of(const PointsView& points) {
  return std::clamp(points.field_count, 0, kMaxPointFields);
}

}  // namespace

struct Voxels::Storage {
  AssignmentArrays arrays;
  Scratch<float> values;
};

Voxels::Voxels() { clear({}, 0); }
Voxels::Voxels(Voxels&& other) noexcept { *this = std::move(other); }
Voxels::~Voxels() = default;

Voxels& Voxels::operator=(Voxels&& other) noexcept {
  if (this == &other) return *this;
  storage_ = std::move(other.storage_);
  options_ = other.options_;
  assignment_ = other.assignment_;
  values_ = other.values_;
  other.clear(options_, 0);
  return *this;
}

void Voxels::clear(const VoxelOptions& options, int values_per_point) {
  options_ = options;
  assignment_ = no_assignment();
  values_ = {static_cast<const float*>(nullptr), values_shape(options, 0, values_per_point)};
}

Voxels::Storage& Voxels::storage() {
  if (!storage_) storage_ = std::make_unique<Storage>();
  return *storage_;
}

Status Voxels::reserve(const VoxelOptions& options, std::int64_t points, int values_per_point) {
  const Result<VoxelGrid> grid = make_voxel_grid(options);
  SIGHTLINE_TRY(grid.status());
  if (values_per_point < 3 || values_per_point > kMaxPointFields) {
    return invalid_argument("voxels: values_per_point is {}, expected 3 to {}", values_per_point,
                            kMaxPointFields);
  }
  return Capacity("voxels", "points", kMaxPoints).reserve(points, {}, [&](std::int64_t room) {
    clear(options, values_per_point);
    const std::int64_t voxels = most_voxels(options, *grid, room);
    storage().arrays.reserve(room, voxels);
    storage().values.reserve(element_count(values_shape(options, voxels, values_per_point)));
    return Status();
  });
}

class Voxelizer::Impl {
 public:
  Impl(const VoxelOptions& options, const VoxelGrid& grid) : assigner_(options, grid) {}

  const VoxelOptions& options() const { return assigner_.options(); }

  Status reserve(std::int64_t points, Growth growth) {
    assigned_.reset();
    return capacity_.reserve(points, growth, [&](std::int64_t room) { return allocate(room); });
  }

  Status run(const PointsView& points, Voxels& voxels) {
    voxels.clear(options(), values_of(points));
    SIGHTLINE_TRY(admit(points));
    return catch_out_of_memory([&] {
      Voxels::Storage& storage = voxels.storage();
      storage.arrays.reserve(points.count, assigner_.most_voxels(points.count));
      const VoxelAssignment assignment = assigner_.run(points, storage.arrays);
      const Dims shape = values_shape(options(), assignment.voxel_count, values_of(points));
      grow(storage.values, element_count(shape));
      write_values(points, assignment, storage.values.data());
      voxels.assignment_ = assignment;
      voxels.values_ = {storage.values.data(), shape};
      return Status();
    });
  }

  Status assign(const PointsView& points, VoxelAssignment& assignment) {
    assignment = no_assignment();
    SIGHTLINE_TRY(admit(points));
    assigned_ = assignment = assigner_.run(points, arrays_);
    return {};
  }

  Status gather(const PointsView& points, const TensorView& values) {
    if (!assigned_) {
      return invalid_argument("voxels: nothing is assigned, expected assign() before gather()");
    }
    SIGHTLINE_TRY(check_host_points("voxels", points));
    if (points.count != assigned_->point_voxels.shape[0]) {
      return invalid_argument("voxels: there are {} points, expected the {} that were assigned",
                              points.count, assigned_->point_voxels.shape[0]);
    }
    SIGHTLINE_TRY(prepare_output("voxels: values", values,
                                 values_shape(options(), assigned_->voxel_count, values_of(points)),
                                 points.data, points.count * points.step));
    write_values(points, *assigned_, static_cast<float*>(values.data));
    return {};
  }

 private:
  Status allocate(std::int64_t points) {
    assigner_.reserve(points);
    arrays_.reserve(points, assigner_.most_voxels(points));
    return {};
  }

  Status admit(const PointsView& points) {
    assigned_.reset();
    SIGHTLINE_TRY(check_host_points("voxels", points));
    return capacity_.admit(points.count, [&](std::int64_t room) { return allocate(room); });
  }

  void write_values(const PointsView& points, const VoxelAssignment& assignment, float* values) {
    if (assignment.voxel_count == 0) return;
    if (options().form == VoxelForm::kPadded) {
      cpu::gather_padded(points, assigner_.places(assignment), options().max_points, values);
    } else if (options().form == VoxelForm::kMean) {
      cpu::gather_means(points, assigner_.places(assignment), values);
    }
  }

  VoxelAssigner assigner_;
  Capacity capacity_{"voxels", "points", kMaxPoints};
  // What assign() fills, and what gather() may read of it.
  AssignmentArrays arrays_;
  std::optional<VoxelAssignment> assigned_;
};

Result<Voxelizer> Voxelizer::create(const VoxelOptions& options, const Context& /*context*/) {
  return catch_out_of_memory([&]() -> Result<Voxelizer> {
    const Result<VoxelGrid> grid = make_voxel_grid(options);
    SIGHTLINE_TRY(grid.status());
    return Voxelizer(std::make_unique<Impl>(options, *grid));
  });
}

Voxelizer::Voxelizer(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Voxelizer::Voxelizer(Voxelizer&& other) noexcept = default;
Voxelizer& Voxelizer::operator=(Voxelizer&& other) noexcept = default;
Voxelizer::~Voxelizer() = default;

Status Voxelizer::reserve(std::int64_t points, Growth growth) {
  return impl_->reserve(points, growth);
}

Status Voxelizer::run(const PointsView& points, Voxels& voxels) {
  return impl_->run(points, voxels);
}

Status Voxelizer::assign(const PointsView& points, VoxelAssignment& assignment) {
  return impl_->assign(points, assignment);
}

Status Voxelizer::gather(const PointsView& points, const TensorView& values) {
  return impl_->gather(points, values);
}

const VoxelOptions& Voxelizer::options() const { return impl_->options(); }

}  // namespace sightline
