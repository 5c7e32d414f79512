// Tensors of other libraries, on any device, through DLPack.
#pragma once

#include "python/arrays.hpp"

namespace sightline::python {

/// The tensor in an unused "dltensor" capsule. It is valid while the capsule lives.
TensorView dlpack_view(nb::handle capsule);

/// An object with __dlpack__ for a CUDA view. Its consumers keep `owner` alive. It orders no
/// streams, so the work that writes the view is finished, or is on the consumer's stream.
nb::object export_dlpack(const TensorView& view, nb::handle owner);

}  // namespace sightline::python
