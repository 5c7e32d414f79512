#include "sightline/points_in_boxes.hpp"

#include <cmath>
#include <string_view>

#include "core/capacity.hpp"
#include "core/errors.hpp"
#include "core/point_access.hpp"
#include "kernels/cpu/box_interiors.hpp"
#include "nms/input_checks.hpp"

namespace sightline {
namespace {

constexpr std::string_view kPointsInBoxes = "points_in_boxes";

Status check_indexed_boxes(BoxesView boxes, const PointsInBoxesOptions& options) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!(std::fabs(options.margin[axis]) <= 1e9)) {
      return prefixed(kPointsInBoxes,
                      bad_setting("margin", bracketed(options.margin), "-1e9 to 1e9 metres"));
    }
    if (!std::isfinite(static_cast<float>(options.origin[axis]))) {
      return prefixed(kPointsInBoxes,
                      bad_setting("origin", bracketed(options.origin), "finite values"));
    }
  }
  if (boxes.type == DataType::kFloat64) boxes.type = DataType::kFloat32;  // The rules are the same.
  return check_boxes(kPointsInBoxes, boxes);
}

}  // namespace

struct BoxIndex::Impl {
  static Impl& emptied(std::unique_ptr<Impl>& impl) {
    if (!impl) impl = std::make_unique<Impl>();
    impl->interiors.clear();
    return *impl;
  }

  auto allocator() {
    return [this](std::int64_t boxes) {
      interiors.reserve(boxes);
      return Status();
    };
  }

  Capacity capacity{kPointsInBoxes, "boxes", cpu::CoverGrid::kMostBoxes};
  cpu::BoxInteriors interiors;
};

BoxIndex::BoxIndex() noexcept = default;
BoxIndex::BoxIndex(BoxIndex&&) noexcept = default;
BoxIndex& BoxIndex::operator=(BoxIndex&&) noexcept = default;
BoxIndex::~BoxIndex() = default;

Status BoxIndex::reserve(std::int64_t boxes, Growth growth) {
  return catch_out_of_memory([&] {
    Impl& impl = Impl::emptied(impl_);
    return impl.capacity.reserve(boxes, growth, impl.allocator());
  });
}

Status BoxIndex::set_boxes(const BoxesView& boxes, const PointsInBoxesOptions& options) {
  return catch_out_of_memory([&]() -> Status {
    Impl& impl = Impl::emptied(impl_);
    SIGHTLINE_TRY(check_indexed_boxes(boxes, options));
    SIGHTLINE_TRY(impl.capacity.admit(boxes.count, impl.allocator()));
    impl.interiors.assign(boxes, options);
    return {};
  });
}

Status BoxIndex::find_first(const PointsView& points, std::vector<std::int32_t>& boxes) const {
  boxes.clear();
  return catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(check_host_points(kPointsInBoxes, points));
    boxes.resize(points.count, -1);
    if (impl_) impl_->interiors.find_first(points, boxes.data());
    return {};
  });
}

Status BoxIndex::find_all(const PointsView& points, std::vector<PointBoxPair>& pairs) const {
  pairs.clear();
  Status status = catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(check_host_points(kPointsInBoxes, points));
    if (impl_) impl_->interiors.find_all(points, pairs);
    return {};
  });
  if (!status.ok()) pairs.clear();
  return status;
}

Result<std::vector<std::int32_t>> points_in_boxes(const PointsView& points, const BoxesView& boxes,
                                                  const PointsInBoxesOptions& options) {
  BoxIndex index;
  std::vector<std::int32_t> first;
  SIGHTLINE_TRY(index.set_boxes(boxes, options));
  SIGHTLINE_TRY(index.find_first(points, first));
  return first;
}

}  // namespace sightline
