// Boxes come and go as dense tables, whose rows are structs field for field. Each box has an origin
// of its own, so that none loses precision however far they spread.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <limits>
#include <string>

#include "python/bindings.hpp"
#include "sightline/conversions.hpp"
#include "sightline/io/kitti.hpp"
#include "sightline/origin.hpp"

namespace sightline::python {
namespace {

struct WideBox {
  std::array<double, 3> centre;
  double dx, dy, dz, yaw;
};

struct WideMovingBox {
  WideBox box;
  double vx, vy;
};

WideBox widened(const Box& box, const Origin& origin = {}) {
  WideBox wide{{box.x, box.y, box.z}, box.dx, box.dy, box.dz, box.yaw};
  for (int axis = 0; axis < 3; ++axis) {
    if (origin[axis] != 0) wide.centre[axis] += origin[axis];
  }
  return wide;
}

Box rounded(const WideBox& box, const Origin& origin = {}) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  return {narrow(box.centre[0] - origin[0]),
          narrow(box.centre[1] - origin[1]),
          narrow(box.centre[2] - origin[2]),
          narrow(box.dx),
          narrow(box.dy),
          narrow(box.dz),
          narrow(box.yaw)};
}

/// For a box at about this place. It is zero unless that is far out.
Origin origin_near(const Box& rough) {
  if (!is_coarse(rough.x) && !is_coarse(rough.y) && !is_coarse(rough.z)) return {};
  const auto if_finite = [](double at) { return std::isfinite(at) ? at : 0; };
  return {if_finite(rough.x), if_finite(rough.y), if_finite(rough.z)};
}

/// The same motion, for boxes that count from `origin`. The pose is valid.
Pose pose_at(const Pose& pose, const Origin& origin) {
  if (origin == Origin{}) return pose;
  return {value_of(compose(pose, {origin})).translation, pose.rotation_wxyz};
}

/// `Row` is an `Element`, or a struct of them and nothing else.
template <class Row, class Element>
constexpr std::int64_t kWidth = std::int64_t{sizeof(Row)} / std::int64_t{sizeof(Element)};

template <class Row>
std::vector<Row> rows_of(const InputArray& table) {
  static_assert(std::is_trivially_copyable_v<Row>);
  const ConstTensorView view = view_of(table);
  const Dims shape{view.shape[0], kWidth<Row, double>};
  if (view.type != DataType::kFloat64 || view.shape != shape)
    throw nb::type_error("the table's type or width is not that of its rows");
  std::vector<Row> rows(shape[0]);
  if (!rows.empty())
    std::memcpy(static_cast<void*>(rows.data()), view.data, rows.size() * sizeof(Row));
  return rows;
}

template <class Element, class Row>
nb::object array_of(const std::vector<Row>& rows) {
  const Dims shape{static_cast<std::int64_t>(rows.size()), kWidth<Row, Element>};
  return copy_to_numpy({rows.data(), data_type_of<Element>(), shape, {}});
}

template <class Row>
nb::object to_table(const std::vector<Row>& rows) {
  return array_of<double>(rows);
}

/// float32, unless that would move a centre.
nb::object to_table(const std::vector<WideBox>& boxes) {
  const ConstTensorView rows(boxes.empty() ? nullptr : boxes.front().centre.data(),
                             {static_cast<std::int64_t>(boxes.size()), kBoxFields});
  const OriginChoice choice = value_of(choose_origin(rows));
  if (choice.origin != Origin{} || choice.rounding > kMaxRounding) return array_of<double>(boxes);
  std::vector<Box> narrow(boxes.size());
  std::transform(boxes.begin(), boxes.end(), narrow.begin(),
                 [](const WideBox& box) { return rounded(box); });
  return array_of<float>(narrow);
}

template <class From, class Convert>
nb::object convert_rows(const InputArray& table, const Convert& convert) {
  const std::vector<From> from = rows_of<From>(table);
  std::vector<std::invoke_result_t<Convert, From>> to;
  to.reserve(from.size());
  for (const From& row : from) to.push_back(convert(row));
  return to_table(to);
}

nb::object raise_rows(const InputArray& table, Box (*raise)(Box)) {
  return convert_rows<WideBox>(table, [&](const WideBox& box) {
    const Origin origin = origin_near(rounded(box));
    return widened(raise(rounded(box, origin)), origin);
  });
}

nb::tuple move_rows(const PoseArrays& arrays, const InputArray& rows, const nb::dict& columns) {
  const Pose pose = pose_of(arrays);
  std::vector<WideBox> boxes = rows_of<WideBox>(rows);
  Candidates table;
  table.reserve(static_cast<std::int64_t>(boxes.size()));
  for (const WideBox& box : boxes) table.push_back(rounded(box), 0, 0);
  table.extras = extras_of(columns);
  check(check_columns(table));
  check(apply_pose(pose, table));
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const WideBox before = std::exchange(boxes[row], widened(table.boxes[row]));
    if (origin_near(rounded(before)) == Origin{} && origin_near(table.boxes[row]) == Origin{})
      continue;
    // Only a centre that is not finite fails.
    if (const Result<Pose> exact = compose(pose, {before.centre}); exact.ok())
      boxes[row].centre = exact->translation;
  }
  return nb::make_tuple(to_table(boxes), as_columns(table.extras));
}

void bind_poses(nb::module_& module) {
  module.def("apply_pose", &move_rows);
  module.def("pose_from_matrix", [](const std::array<double, 16>& matrix, const char* name) {
    return arrays_of(value_in(name, pose_from_matrix(matrix)));
  });
  module.def("rotation_from_rpy", &rotation_from_rpy);
  module.def("compose", [](const PoseArrays& a_from_b, const PoseArrays& b_from_c) {
    return arrays_of(value_of(compose(pose_of(a_from_b), pose_of(b_from_c))));
  });
  module.def("inverse", [](const PoseArrays& a_from_b) {
    return arrays_of(value_of(inverse(pose_of(a_from_b))));
  });
}

nb::object rows_to_nuscenes(const InputArray& table, const PoseArrays& arrays) {
  const Pose pose = pose_of(arrays);
  check(validate(pose));
  return convert_rows<WideMovingBox>(table, [&](const WideMovingBox& row) {
    const Origin origin = origin_near(rounded(row.box));
    const MovingBox box{rounded(row.box, origin), static_cast<float>(row.vx),
                        static_cast<float>(row.vy)};
    return value_of(to_nuscenes(box, pose_at(pose, origin)));
  });
}

/// The boxes, and their velocities.
nb::tuple rows_from_nuscenes(const InputArray& table, const PoseArrays& arrays) {
  const Pose pose = pose_of(arrays);
  check(validate(pose));
  std::vector<std::array<float, 2>> velocities;
  const nb::object boxes = convert_rows<NuScenesBox>(table, [&](const NuScenesBox& box) {
    const Result<MovingBox> found = from_nuscenes(box, pose);
    const MovingBox rough =
        found.ok() ? *found : value_in("box " + std::to_string(velocities.size()), found);
    velocities.push_back({rough.vx, rough.vy});
    const Origin origin = origin_near(rough.box);
    if (origin == Origin{}) return widened(rough.box);
    return widened(value_of(from_nuscenes(box, pose_at(pose, origin))).box, origin);
  });
  return nb::make_tuple(boxes, array_of<float>(velocities));
}

nb::object rows_to_kitti(const KittiCamera& camera, const InputArray& table) {
  return convert_rows<WideBox>(table, [&](const WideBox& box) {
    const Origin origin = origin_near(rounded(box));
    return camera.to_kitti(rounded(box, origin), origin);
  });
}

nb::object rows_from_kitti(const KittiCamera& camera, const InputArray& table) {
  return convert_rows<KittiObject>(table, [&](const KittiObject& object) {
    const Box rough = camera.from_kitti(object);
    const Origin origin = origin_near(rough);
    return widened(origin == Origin{} ? rough : camera.from_kitti(object, origin), origin);
  });
}

nb::object points_in_view(const KittiCamera& camera, const InputArray& table, nb::handle width,
                          nb::handle height) {
  const int columns = argument<int>(width, "image_width");
  const int rows = argument<int>(height, "image_height");
  const auto points = rows_of<std::array<double, 3>>(table);
  const auto [mask, view] = new_array(DataType::kBool, {static_cast<std::int64_t>(points.size())});
  std::transform(points.begin(), points.end(), static_cast<bool*>(view.data),
                 [&](const auto& at) { return camera.sees(at[0], at[1], at[2], columns, rows); });
  return mask;
}

void bind_kitti(nb::module_& module) {
  nb::class_<KittiCamera>(module, "KittiCamera")
      .def("to_kitti", &rows_to_kitti)
      .def("from_kitti", &rows_from_kitti)
      .def("sees", &points_in_view, nb::arg(), nb::arg().none(), nb::arg().none())
      .def(
          "image_boxes",
          [](const KittiCamera& camera, const InputArray& table, nb::handle width,
             nb::handle height) {
            const int columns = argument<int>(width, "image_width");
            const int rows = argument<int>(height, "image_height");
            return convert_rows<KittiObject>(table, [&](const KittiObject& object) {
              const double none = std::numeric_limits<double>::quiet_NaN();
              return camera.image_box(object, columns, rows)
                  .value_or(ImageBox{none, none, none, none});
            });
          },
          nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("read_kitti_calibration", [](const std::filesystem::path& path) {
    const KittiCalibration lines =
        value_without_gil([&] { return io::read_kitti_calibration(path); });
    return std::tuple(lines.p2, lines.r0_rect, lines.tr_velo_to_cam);
  });
  module.def("make_kitti_camera",
             [](const std::array<double, 12>& p2, const std::array<double, 9>& r0_rect,
                const std::array<double, 12>& tr_velo_to_cam) {
               return value_of(KittiCamera::create({p2, r0_rect, tr_velo_to_cam}));
             });
}

}  // namespace

void bind_conversions(nb::module_& module) {
  module.def("to_bottom_z", [](const InputArray& table) { return raise_rows(table, to_bottom_z); });
  module.def("from_bottom_z",
             [](const InputArray& table) { return raise_rows(table, from_bottom_z); });
  module.def("to_nuscenes", &rows_to_nuscenes);
  module.def("from_nuscenes", &rows_from_nuscenes);
  bind_poses(module);
  bind_kitti(module);
}

}  // namespace sightline::python
