// The four tensor operators.
#include <nanobind/stl/array.h>
#include <nanobind/stl/string_view.h>

#include "python/bindings.hpp"
#include "sightline/ops.hpp"

namespace sightline::python {
namespace {

/// NumPy has no bfloat16, so such values come as int16 arrays and a flag.
TensorView values_of(const Array& array, bool bfloat16) {
  TensorView view = array.view();
  if (bfloat16) view.type = DataType::kBFloat16;
  return view;
}

template <auto Operator>
void unary(const InputArray& x, const OutputArray& out, bool bfloat16, std::string_view backend,
           int threads) {
  const Context& context = workspace_for(backend, threads).context;
  run_on_device(
      context, [&](const auto& to, const auto& from) { return Operator(from, to, context); },
      values_of(out, bfloat16), values_of(x, bfloat16));
}

void select(const InputArray& condition, const InputArray& a, const InputArray& b,
            const OutputArray& out, bool bfloat16, std::string_view backend, int threads) {
  const Context& context = workspace_for(backend, threads).context;
  run_on_device(
      context,
      [&](const auto& to, const auto&... from) { return ops::select(from..., to, context); },
      values_of(out, bfloat16), view_of(condition), values_of(a, bfloat16), values_of(b, bfloat16));
}

void upsample(const InputArray& x, const OutputArray& out,
              std::optional<std::array<double, 3>> scales, bool bfloat16, std::string_view backend,
              int threads) {
  const Context& context = workspace_for(backend, threads).context;
  run_on_device(
      context,
      [&](const auto& to, const auto& from) {
        return ops::upsample_nearest3d(from, to, {scales}, context);
      },
      values_of(out, bfloat16), values_of(x, bfloat16));
}

}  // namespace

void bind_ops(nb::module_& module) {
  module.def("floor", &unary<ops::floor>);
  module.def("max", &unary<ops::max>);
  module.def("select", &select);
  module.def("upsample_nearest3d", &upsample, nb::arg("x"), nb::arg("out"),
             nb::arg("scales").none(), nb::arg("bfloat16"), nb::arg("backend"), nb::arg("threads"));
}

}  // namespace sightline::python
