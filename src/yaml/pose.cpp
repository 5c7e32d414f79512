#include "yaml/pose.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "sightline/conversions.hpp"

namespace sightline::yaml {
namespace {

using Angles = std::array<double, 3>;
using Rotation = std::array<double, 4>;

/// A key that is read through a function may be null, but not blank.
template <std::size_t N>
void read_numbers(Value& value, std::array<double, N>& numbers) {
  value.read(numbers);
}

/// Gathers the numbers of a flat list, or of rows of four.
void read_matrix_entry(Value& value, std::vector<double>& numbers) {
  if (value.kind() != TreeNode::Kind::kList) return value.read(numbers.emplace_back());
  std::array<double, 4> row{};
  value.read(row);
  numbers.assign(row.begin(), row.end());
}

void read_pose_matrix(Value& value, Pose& pose) {
  std::vector<std::vector<double>> entries;
  value.read(entries, read_matrix_entry);
  std::vector<double> numbers;
  for (const auto& entry : entries) numbers.insert(numbers.end(), entry.begin(), entry.end());
  if (numbers.size() != 12 && numbers.size() != 16) {
    return value.refuse("a 4 x 4 or 3 x 4 matrix, row by row");
  }
  std::array<double, 16> rows{};
  rows.back() = 1;
  std::copy(numbers.begin(), numbers.end(), rows.begin());
  const Result<Pose> made = pose_from_matrix(rows);
  if (!made.ok()) return value.fail(made.status());
  pose = *made;
}

/// `turn` is a whole turn in the angles' unit.
void read_angles(Value& value, double turn, std::string_view rule, Rotation& rotation) {
  Angles angles{};
  value.read(angles);
  for (double& angle : angles) {
    // A turn that was rounded up, such as 6.3, passes.
    if (!(std::abs(angle) <= 1.01 * turn)) return value.refuse(rule);
    angle *= 2 * kPi / turn;
  }
  rotation = rotation_from_rpy(angles[0], angles[1], angles[2]);
}

void read_radians(Value& value, Rotation& rotation) {
  read_angles(value, 2 * kPi, "radians within a turn either way; degrees go under rpy_degrees",
              rotation);
}

void read_degrees(Value& value, Rotation& rotation) {
  read_angles(value, 360, "degrees from -360 to 360", rotation);
}

void read_pose_keys(Section& section, Pose& pose) {
  std::string_view form;
  const auto rotation = [&](std::string_view key, auto& target, auto how) {
    if (!form.empty()) return section.forbid(key, fmt::format("null, since {} is set", form));
    std::optional<std::decay_t<decltype(target)>> given;
    section.optional(key, given, how);
    if (!given) return;
    target = *given;
    form = key;
  };
  rotation("matrix", pose, read_pose_matrix);
  if (form.empty()) {
    std::optional<std::array<double, 3>> translation;
    section.optional("translation", translation, read_numbers<3>);
    if (translation) pose.translation = *translation;
  } else {
    section.forbid("translation", "null, since matrix is set");
  }
  rotation("rotation_wxyz", pose.rotation_wxyz, read_numbers<4>);
  rotation("rpy", pose.rotation_wxyz, read_radians);
  rotation("rpy_degrees", pose.rotation_wxyz, read_degrees);
}

}  // namespace

void read_pose(Value& value, Pose& pose) {
  if (value.kind() == TreeNode::Kind::kList) return read_pose_matrix(value, pose);
  value.read(pose, read_pose_keys);
}

}  // namespace sightline::yaml
