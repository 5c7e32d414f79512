// An Ascend NPU as a back end. The build links it to CANN's runtime, or else to the emulator.
#pragma once

#include <memory>
#include <string_view>

#include "core/thread_pool.hpp"
#include "kernels/common/backend.hpp"

namespace sightline::ascend {

class AclDevice;

/// `threads` serve the operators' CPU fallback, and must outlive the back end; so must `name`.
Result<std::unique_ptr<Backend>> make_backend(std::string_view name, int device_index, void* stream,
                                              ThreadPool& threads);

// Its parts.
std::unique_ptr<OperatorKernels> make_operator_kernels(const AclDevice& device,
                                                       ThreadPool& threads);
std::unique_ptr<MaskWriter> make_mask_writer(const AclDevice& device);

}  // namespace sightline::ascend
