// Tensors of other libraries, on any device, through DLPack.
#pragma once

#include "python/arrays.hpp"

namespace sightline::python {

/// The tensor in an unused "dltensor" capsule. It is valid while the capsule lives.
ConstTensorView dlpack_view(nb::handle capsule);

}  // namespace sightline::python
