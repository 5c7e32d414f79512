// Contexts for tests.
#pragma once

#include <string>
#include <vector>

#include "sightline/context.hpp"

namespace sightline::test {

Context cpu_context(int threads);

/// The CPU kernels, presented as a device other than the host. Stages then take their upload and
/// download paths and, unlike on the emulator, the kernels allocate nothing.
Context separate_memory_context();

/// The name of a back end that this build lacks.
std::string absent_backend();

/// The emulator, or in a build with CANN the real device.
Context ascend_context(int device_index = 0);

/// Those that the back-end tests run on beside the CPU: the emulator with 48, 40 and 1 cores, or
/// the real device. In the CUDA test programs, the one CUDA device.
std::vector<Context> device_contexts();

}  // namespace sightline::test
