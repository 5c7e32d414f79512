// Contexts for tests.
#pragma once

#include "sightline/context.hpp"

namespace sightline::test {

Context cpu_context(int threads);

/// The CPU kernels, presented as a device other than the host. Stages then take their upload and
/// download paths, so one that forgets a copy reads the wrong array.
Context separate_memory_context();

}  // namespace sightline::test
