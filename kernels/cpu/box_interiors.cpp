#include "kernels/cpu/box_interiors.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/elementary.hpp"
#include "core/point_positions.hpp"
#include "kernels/common/box_access.hpp"

namespace sightline::cpu {
namespace {

/// Returns whether the box is valid. As everywhere, what float32 cannot hold counts as infinite.
bool read_wide_box(const BoxesView& boxes, std::int64_t index, double (&values)[kBoxFields]) {
  bool valid = true;
  for (int row = 0; row < kBoxFields; ++row) {
    const std::int64_t offset = row * boxes.field_stride + index * boxes.box_stride;
    values[row] = boxes.type == DataType::kFloat64
                      ? static_cast<const double*>(boxes.data)[offset]
                      : double{float_at(boxes.data, boxes.type, offset)};
    valid = valid && is_valid(static_cast<BoxField>(row), static_cast<float>(values[row]));
  }
  return valid;
}

/// A float64 angle is the sum of three float32 ones, and a float32 angle needs just one turn.
elementary::UnitVector wide_heading(double yaw) {
  elementary::UnitVector sum;
  for (int part = 0; part < 3 && yaw != 0; ++part) {
    const auto angle = static_cast<float>(yaw);
    const elementary::UnitVector turn = elementary::unit_vector(angle);
    sum = {sum.cos * turn.cos - sum.sin * turn.sin, sum.sin * turn.cos + sum.cos * turn.sin};
    yaw -= angle;
  }
  return sum;
}

/// As many points as a grid takes at once.
class SearchedPoints {
 public:
  SearchedPoints(const PointsView& points, std::int64_t first)
      : count_(static_cast<int>(std::min<std::int64_t>(points.count - first, kMost))) {
    if (starts_with_three_floats(points)) {
      read_point_positions(points, first, count_, rounded_[0], rounded_[1], rounded_[2]);
      for (int axis = 0; axis < 3; ++axis) std::copy_n(rounded_[axis], count_, exact_[axis]);
      return;
    }
    const char* const records = static_cast<const char*>(points.data) + first * points.step;
    for (int axis = 0; axis < 3; ++axis) {
      const PointField field = points.fields[axis];
      visit_type(field.type, [&](auto element) {
        for (int i = 0; i < count_; ++i) {
          exact_[axis][i] =
              load_point_value<decltype(element), double>(records + i * points.step + field.offset);
          rounded_[axis][i] = static_cast<float>(exact_[axis][i]);
        }
      });
    }
  }

  int search(const CoverGrid& grid, int tier, CoveredPoint* found) const {
    return grid.search(grid.tiers[tier], rounded_[0], rounded_[1], count_, found);
  }
  std::array<double, 3> operator[](std::uint32_t i) const {
    return {exact_[0][i], exact_[1][i], exact_[2][i]};
  }

 private:
  static constexpr int kMost = CoverGrid::kPointsAtOnce;
  int count_;
  float rounded_[3][kMost];
  double exact_[3][kMost];
};

}  // namespace

void BoxInteriors::reserve(std::int64_t boxes) {
  grid_.reserve(boxes);
  interiors_.reserve(boxes);
}

inline bool BoxInteriors::holds(const Interior& box, const Vector& point) const {
  const double x = point[0] - box.centre[0];
  const double y = point[1] - box.centre[1];
  const Vector offset{x * box.cos + y * box.sin, y * box.cos - x * box.sin,
                      point[2] - box.centre[2]};
  int inside = 1;
  for (int axis = 0; axis < 3; ++axis)
    inside &= static_cast<int>(std::fabs(offset[axis]) - box.half[axis] <= margin_[axis]);
  return inside != 0;
}

Cover BoxInteriors::cover_of(const Interior& box) const {
  const double along = std::max(box.half[0] + margin_[0], 0.0);
  const double across = std::max(box.half[1] + margin_[1], 0.0);
  const double cos = std::fabs(box.cos);
  const double sin = std::fabs(box.sin);
  // Far more than holds() rounds by.
  const double slack = 1e-13 * (std::fabs(box.centre[0]) + std::fabs(box.centre[1]) + box.half[0] +
                                box.half[1] + along + across);
  return Cover::around(box.centre[0], box.centre[1], along * cos + across * sin + slack,
                       along * sin + across * cos + slack);
}

void BoxInteriors::assign(const BoxesView& boxes, const PointsInBoxesOptions& options) {
  margin_ = options.margin;
  const Origin& origin = options.origin;
  for (std::int64_t index = 0; index < boxes.count; ++index) {
    double values[kBoxFields];
    if (!read_wide_box(boxes, index, values)) {
      grid_.covers[index] = Cover::of_nothing();
      continue;
    }
    const auto [x, y, z, dx, dy, dz, yaw] = values;
    const elementary::UnitVector heading = wide_heading(yaw);
    interiors_[index] = {{origin[0] + x, origin[1] + y, origin[2] + z},
                         {dx / 2, dy / 2, dz / 2},
                         heading.cos,
                         heading.sin};
    grid_.covers[index] = cover_of(interiors_[index]);
  }
  grid_.build(boxes.count);
}

void BoxInteriors::find_first(const PointsView& points, std::int32_t* boxes) const {
  const CoverEntry* const entries = grid_.entries.data();
  for (std::int64_t first = 0; first < points.count; first += CoverGrid::kPointsAtOnce) {
    const SearchedPoints block(points, first);
    auto* const best = reinterpret_cast<std::uint32_t*>(boxes + first);  // So -1 is the greatest.
    for (int tier = 0; tier < grid_.tier_count; ++tier) {
      // Each round takes all open points one entry further, with no branch to mispredict.
      CoveredPoint open[CoverGrid::kPointsAtOnce];
      for (int count = block.search(grid_, tier, open); count != 0;) {
        const int tested = std::exchange(count, 0);
        for (int place = 0; place < tested; ++place) {
          const auto [i, entry] = open[place];
          const auto [box, next] = entries[entry];
          const std::uint32_t missed = std::uint32_t{holds(interiors_[box], block[i])} - 1;
          best[i] = std::min(best[i], box | missed);
          open[place].entry = next & missed;
        }
        // In the loop above, each load would wait for the place of the last store.
        for (int place = 0; place < tested; ++place) {
          const CoveredPoint point = open[count] = open[place];
          count += static_cast<int>(point.entry != 0);
        }
      }
    }
  }
}

void BoxInteriors::find_all(const PointsView& points, std::vector<PointBoxPair>& pairs) const {
  const auto comes_first = [](PointBoxPair a, PointBoxPair b) {
    return std::tie(a.point, a.box) < std::tie(b.point, b.box);
  };
  const CoverEntry* const entries = grid_.entries.data();
  for (std::int64_t first = 0; first < points.count; first += CoverGrid::kPointsAtOnce) {
    const SearchedPoints block(points, first);
    const auto earlier = static_cast<std::ptrdiff_t>(pairs.size());
    for (int tier = 0; tier < grid_.tier_count; ++tier) {
      CoveredPoint covered[CoverGrid::kPointsAtOnce];
      const int count = block.search(grid_, tier, covered);
      for (int place = 0; place < count; ++place) {
        const std::uint32_t i = covered[place].index;
        for (std::uint32_t entry = covered[place].entry; entry != 0; entry = entries[entry].next) {
          const auto box = static_cast<std::int32_t>(entries[entry].box);
          if (holds(interiors_[box], block[i]))
            pairs.push_back({static_cast<std::int32_t>(first + i), box});
        }
      }
    }
    if (grid_.tier_count > 1 && !std::is_sorted(pairs.begin() + earlier, pairs.end(), comes_first))
      std::sort(pairs.begin() + earlier, pairs.end(), comes_first);
  }
}

}  // namespace sightline::cpu
