// The four tensor operators.
#include <nanobind/stl/array.h>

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
void unary(const InputArray& x, const OutputArray& out, bool bfloat16, const Target& target,
           int threads) {
  const Context& context = workspace_for(target, threads).context;
  run_on_device(
      context, [&](const auto& to, const auto& from) { return Operator(from, to, context); },
      values_of(out, bfloat16), values_of(x, bfloat16));
}

void select(const InputArray& condition, const InputArray& a, const InputArray& b,
            const OutputArray& out, bool bfloat16, const Target& target, int threads) {
  const Context& context = workspace_for(target, threads).context;
  run_on_device(
      context,
      [&](const auto& to, const auto&... from) { return ops::select(from..., to, context); },
      values_of(out, bfloat16), condition.view(), values_of(a, bfloat16), values_of(b, bfloat16));
}

void upsample(const InputArray& x, const OutputArray& out,
              std::optional<std::array<double, 3>> scales, bool bfloat16, const Target& target,
              int threads) {
  const Context& context = workspace_for(target, threads).context;
  run_on_device(
      context,
      [&](const auto& to, const auto& from) {
        return ops::upsample_nearest3d(from, to, {scales}, context);
      },
      values_of(out, bfloat16), values_of(x, bfloat16));
}

}  // namespace

void bind_ops(nb::module_& module) {
  const nb::arg arg;
  const auto target = nb::arg().none();
  module.def("floor", &unary<ops::floor>, arg, arg, arg, target, arg);
  module.def("max", &unary<ops::max>, arg, arg, arg, target, arg);
  module.def("select", &select, arg, arg, arg, arg, arg, target, arg);
  module.def("upsample_nearest3d", &upsample, nb::arg("x"), nb::arg("out"),
             nb::arg("scales").none(), nb::arg("bfloat16"), nb::arg("target").none(),
             nb::arg("threads"));
}

}  // namespace sightline::python
