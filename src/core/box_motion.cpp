#include "core/box_motion.hpp"

#include <cmath>

#include "core/elementary.hpp"
#include "core/errors.hpp"
#include "core/table.hpp"

namespace sightline {
namespace {

/// Extras that are the parts of a vector along x, y and z, or their variances. A z is optional.
struct AxisExtras {
  std::array<std::string_view, 3> names;
  bool are_variances;
};
constexpr AxisExtras kAxisExtras[] = {
    {{"vx", "vy"}, false}, {{"var_x", "var_y", "var_z"}, true}, {{"var_vx", "var_vy"}, true}};

/// Null for those that are absent.
template <class Extras>
auto find_axes(const AxisExtras& axes, Extras& extras) {
  std::array<decltype(extras.data()), 3> found{};
  for (auto& extra : extras) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!extra.name.empty() && extra.name == axes.names[axis]) found[axis] = &extra;
    }
  }
  return found;
}

}  // namespace

BoxMotion BoxMotion::mirror(bool x, bool y) {
  BoxMotion motion;
  motion.rows[0][0] = x ? -1 : 1;
  motion.rows[1][1] = y ? -1 : 1;
  return motion;
}

BoxMotion BoxMotion::shift(const Vector& by) {
  BoxMotion motion;
  motion.translation = by;
  return motion;
}

BoxMotion BoxMotion::inverse() const {
  BoxMotion back;
  for (int row = 0; row < 3; ++row) back.rows[row] = {rows[0][row], rows[1][row], rows[2][row]};
  back.translation = back.turned({-translation[0], -translation[1], -translation[2]});
  return back;
}

Box BoxMotion::moved_box(const Box& box) const {
  const Vector centre = moved({box.x, box.y, box.z});
  const elementary::UnitVector heading = elementary::unit_vector(box.yaw);
  const Vector after = turned({heading.cos, heading.sin, 0});
  // Of a rotation, the last entry equals the minor of the first two rows.
  const double sense =
      (rows[0][0] * rows[1][1] - rows[0][1] * rows[1][0]) * rows[2][2] < -1e-9 ? -1 : 1;
  const double sin = sense * heading.sin;
  const double turn = elementary::atan2(heading.cos * after[1] - sin * after[0],
                                        heading.cos * after[0] + sin * after[1]);
  const auto rounded = [](double value) { return static_cast<float>(value); };
  return {rounded(centre[0]),
          rounded(centre[1]),
          rounded(centre[2]),
          box.dx,
          box.dy,
          box.dz,
          rounded(sense * box.yaw + turn)};
}

BoxMotion operator*(const BoxMotion& second, const BoxMotion& first) {
  BoxMotion both;
  for (int column = 0; column < 3; ++column) {
    const BoxMotion::Vector axis =
        second.turned({first.rows[0][column], first.rows[1][column], first.rows[2][column]});
    for (int row = 0; row < 3; ++row) both.rows[row][column] = axis[row];
  }
  both.translation = second.moved(first.translation);
  return both;
}

BoxMotion between_origins(const Origin& to, const BoxMotion& motion, const Origin& from) {
  return BoxMotion::shift(to).inverse() * (motion * BoxMotion::shift(from));
}

Status check_axis_extras(std::string_view operation, const Candidates& table) {
  for (const AxisExtras& axes : kAxisExtras) {
    const auto found = find_axes(axes, table.extras);
    if ((found[0] == nullptr) != (found[1] == nullptr)) {
      return invalid_argument(
          "{}: the extra '{}' is missing, expected both '{}' and '{}' or neither", operation,
          axes.names[found[0] ? 1 : 0], axes.names[0], axes.names[1]);
    }
    for (const Extra* extra : found) {
      if (extra == nullptr) continue;
      if (extra->type == ColumnType::kText) {
        return invalid_argument("{}: the extra '{}' is text, expected numbers", operation,
                                extra->name);
      }
      if (extra->size() == table.size()) continue;
      return invalid_argument("{}: the extra '{}' has {} values, expected {}, one for each box",
                              operation, extra->name, extra->size(), table.size());
    }
  }
  return {};
}

void make_axis_extras_real(std::vector<Extra>& extras) {
  for (const AxisExtras& axes : kAxisExtras) {
    for (Extra* extra : find_axes(axes, extras)) {
      if (extra == nullptr || extra->type != ColumnType::kInt64) continue;
      extra->doubles.reserve(extra->integers.capacity());
      extra->doubles.assign(extra->integers.begin(), extra->integers.end());
      extra->integers.clear();
      extra->type = ColumnType::kFloat64;
    }
  }
}

void turn_axis_extras(const BoxMotion& motion, std::int64_t first, std::int64_t end,
                      std::vector<Extra>& extras) {
  BoxMotion squared = motion;
  for (BoxMotion::Vector& row : squared.rows) {
    for (double& entry : row) entry *= entry;
  }
  for (const AxisExtras& axes : kAxisExtras) {
    const auto found = find_axes(axes, extras);
    for (std::int64_t row = first; found[0] != nullptr && row < end; ++row) {
      const BoxMotion::Vector values = (axes.are_variances ? squared : motion)
                                           .turned({found[0]->number(row), found[1]->number(row),
                                                    found[2] ? found[2]->number(row) : 0});
      for (int axis = 0; axis < 3 && found[axis]; ++axis) set_real(row, values[axis], *found[axis]);
    }
  }
}

void move_rows(const BoxMotion& motion, std::int64_t first, std::int64_t end, Candidates& table) {
  if (motion.is_identity()) return;
  for (std::int64_t row = first; row < end; ++row) {
    table.boxes.set(row, motion.moved_box(table.boxes[row]));
  }
  turn_axis_extras(motion, first, end, table.extras);
}

void advance_rows(double seconds, std::int64_t first, std::int64_t end, Candidates& table) {
  const auto velocity = find_axes(kAxisExtras[0], table.extras);
  if (seconds == 0 || velocity[0] == nullptr) return;
  float* const x = table.boxes.field(BoxField::kX);
  float* const y = table.boxes.field(BoxField::kY);
  for (std::int64_t row = first; row < end; ++row) {
    const double vx = velocity[0]->number(row);
    const double vy = velocity[1]->number(row);
    if (!std::isfinite(vx) || !std::isfinite(vy)) continue;
    x[row] = static_cast<float>(x[row] + vx * seconds);
    y[row] = static_cast<float>(y[row] + vy * seconds);
  }
}

}  // namespace sightline
