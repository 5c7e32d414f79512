#include "io/datasets/nuscenes_boxes.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/errors.hpp"
#include "io/boxes/table_columns.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

/// An unknown class counts as tracked, so that it is refused later.
bool is_untracked(const BoxTable& table, std::int64_t row) {
  if (table.candidates.labels.empty()) return false;
  const Result<NuScenesClass> kind =
      find_nuscenes_class(class_name(table.class_names, table.candidates.labels[row]));
  return kind.ok() && !kind->is_tracked;
}

}  // namespace

std::string_view NuScenesClass::attribute_at(const std::array<double, 2>& velocity) const {
  constexpr double kMovingSpeed = 0.2;
  return std::hypot(velocity[0], velocity[1]) > kMovingSpeed ? moving : resting;
}

std::optional<std::uint8_t> nuscenes_class_number(std::string_view name) {
  for (std::size_t number = 0; number < kNuScenesClasses.size(); ++number) {
    if (kNuScenesClasses[number].name == name) return static_cast<std::uint8_t>(number);
  }
  return std::nullopt;
}

Status unknown_nuscenes_class(std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(kNuScenesClasses.size());
  for (const NuScenesClass& known : kNuScenesClasses) names.push_back(known.name);
  return invalid_argument("a class is {}, expected one of nuScenes' ten: {}", excerpt(name),
                          join(names, ", "));
}

Result<NuScenesClass> find_nuscenes_class(std::string_view name) {
  const std::optional<std::uint8_t> number = nuscenes_class_number(class_key(name));
  if (!number) return unknown_nuscenes_class(name);
  return kNuScenesClasses[*number];
}

Result<std::uint8_t> nuscenes_attribute_number(std::string_view name) {
  constexpr std::array<std::string_view, 8> kNames{
      "vehicle.moving",      "vehicle.parked",
      "vehicle.stopped",     "cycle.with_rider",
      "cycle.without_rider", "pedestrian.moving",
      "pedestrian.standing", "pedestrian.sitting_lying_down"};
  if (name.empty()) return std::uint8_t{0};
  const auto* const found = std::find(kNames.begin(), kNames.end(), name);
  if (found != kNames.end()) return static_cast<std::uint8_t>(found - kNames.begin() + 1);
  return invalid_argument("an attribute is {}, expected none or one of {}", excerpt(name),
                          join(kNames, ", "));
}

Status GlobalBox::set_geometry(const NuScenesBox& box) {
  if (!(std::min({box.size[0], box.size[1], box.size[2]}) > 0)) {
    return invalid_argument("size is {}, expected three lengths above 0", bracketed(box.size));
  }
  const auto& [w, x, y, z] = box.rotation_wxyz;
  if (!std::isnormal(w * w + x * x + y * y + z * z)) {
    return invalid_argument("rotation is {}, expected a quaternion", bracketed(box.rotation_wxyz));
  }
  centre = box.translation;
  size = box.size;
  // The turned x axis, as seen from above. The quaternion's length cancels.
  yaw = std::atan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z);
  velocity = box.velocity;
  return {};
}

BicycleRack::BicycleRack(const NuScenesBox& box) : size_(box.size) {
  Pose pose{box.translation, box.rotation_wxyz};
  const auto& [w, x, y, z] = box.rotation_wxyz;
  for (double& part : pose.rotation_wxyz) part /= std::sqrt(w * w + x * x + y * y + z * z);
  if (const Result<Pose> back = inverse(pose); back.ok()) rack_from_global_ = BoxMotion::of(*back);
}

bool BicycleRack::holds(const std::array<double, 3>& point) const {
  if (!rack_from_global_) return false;
  const auto [ahead, left, up] = rack_from_global_->moved(point);
  return std::abs(ahead) <= size_[1] / 2 && std::abs(left) <= size_[0] / 2 &&
         std::abs(up) <= size_[2] / 2;
}

float submitted_velocity(const BoxTable& table, std::string_view name, std::int64_t row) {
  const Extra* extra = table.candidates.find_extra(name);
  const float value = extra == nullptr ? 0 : static_cast<float>(extra->number(row));
  return std::isfinite(value) ? value : 0;
}

std::vector<std::int64_t> rows_to_submit(const BoxTable& table, bool tracking,
                                         NuScenesCounts& counts) {
  const Candidates& all = table.candidates;
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < all.size(); ++row) {
    const Box box = all.boxes[row];
    if (tracking && is_untracked(table, row)) {
      ++counts.untracked;
    } else if (is_finite_row(all, row) && std::min({box.dx, box.dy, box.dz}) > 0) {
      rows.push_back(row);
    } else {
      ++counts.invalid;
    }
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [&](std::int64_t a, std::int64_t b) { return all.scores[a] > all.scores[b]; });
  const auto valid = static_cast<std::int64_t>(rows.size());
  const std::int64_t kept = std::min(valid, kMaxNuScenesBoxes);
  rows.resize(kept);
  counts.beyond_max_boxes += valid - kept;
  counts.written += kept;
  return rows;
}

}  // namespace sightline::io
