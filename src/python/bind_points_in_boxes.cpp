#include <array>
#include <vector>

#include "python/bindings.hpp"
#include "sightline/points_in_boxes.hpp"

namespace sightline::python {
namespace {

using Margin = std::array<double, 3>;

/// The calling thread's, with these boxes.
const BoxIndex& box_index_of(const InputArray& rows, const Margin& margin) {
  thread_local BoxIndex index;
  const BoxesView boxes = boxes_of(rows);
  run_without_gil([&] { return index.set_boxes(boxes, {margin}); });
  return index;
}

nb::object first_boxes(const InputArray& rows, const Layout& layout, const InputArray& boxes,
                       const Margin& margin) {
  const PointsView points = points_of(rows, layout);
  const BoxIndex& index = box_index_of(boxes, margin);
  thread_local std::vector<std::int32_t> first;
  run_without_gil([&] { return index.find_first(points, first); });
  return copy_to_numpy(first);
}

nb::tuple point_box_pairs(const InputArray& rows, const Layout& layout, const InputArray& boxes,
                          const Margin& margin) {
  const PointsView points = points_of(rows, layout);
  const BoxIndex& index = box_index_of(boxes, margin);
  std::vector<PointBoxPair> pairs;
  run_without_gil([&] { return index.find_all(points, pairs); });
  const auto column = [&](std::int32_t PointBoxPair::*member) {
    const auto made = new_array(DataType::kInt64, {static_cast<std::int64_t>(pairs.size())});
    auto* next = static_cast<std::int64_t*>(made.second.data);
    for (const PointBoxPair& pair : pairs) *next++ = pair.*member;
    return made.first;
  };
  return nb::make_tuple(column(&PointBoxPair::point), column(&PointBoxPair::box));
}

}  // namespace

void bind_points_in_boxes(nb::module_& module) {
  module.def("points_in_boxes", &first_boxes);
  module.def("point_box_pairs", &point_box_pairs);
}

}  // namespace sightline::python
