// What the parts of the extension module share. The Python layer checks shapes and types, and
// hands over NumPy arrays that are aligned and in native byte order.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/context.hpp"
#include "sightline/nms.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline::python {

namespace nb = nanobind;

using InputArray = nb::ndarray<nb::ro, nb::device::cpu>;
using OutputArray = nb::ndarray<nb::device::cpu>;
/// Boxes, scores, and labels or None.
using CandidateArrays = std::tuple<InputArray, InputArray, std::optional<InputArray>>;

/// Raises the Python exception that stands for a failure.
void check(const Status& status);

template <class T>
T value_of(Result<T> result) {
  check(result.status());
  return *std::move(result);
}

/// Runs `work`, which returns a Status, with the GIL released.
template <class Work>
void run_without_gil(const Work& work) {
  check([&] {
    const nb::gil_scoped_release released;
    return work();
  }());
}

ConstTensorView view_of(const InputArray& array);
/// None gives a view that is not set.
ConstTensorView view_of(const std::optional<InputArray>& array);
TensorView view_of(const OutputArray& array);
/// `rows` is [N, 7].
BoxesView boxes_of(const InputArray& rows);
/// `rows` is [N, values], with each point's values adjacent.
PointsView points_of(const InputArray& rows);
CandidatesView candidates_of(const CandidateArrays& arrays);

/// A new one-dimensional NumPy array.
template <class T>
nb::object copy_to_numpy(const std::vector<T>& values) {
  return nb::cast(nb::ndarray<nb::numpy, T>(const_cast<T*>(values.data()), {values.size()}),
                  nb::rv_policy::copy);
}

/// What a Python thread keeps from call to call, so that calls start no threads and find their
/// working memory ready.
struct Workspace {
  Context context;
  Nms nms;
  NmsResult result;
};

/// The calling thread's; it is made anew when the back end or thread count changes.
Workspace& workspace_for(std::string_view backend, int threads);

void bind_nms(nb::module_& module);
void bind_pipeline(nb::module_& module);

}  // namespace sightline::python
