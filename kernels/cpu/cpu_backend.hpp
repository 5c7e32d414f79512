// The CPU as a back end.
#pragma once

#include <memory>
#include <string_view>

#include "core/thread_pool.hpp"
#include "kernels/common/backend.hpp"

namespace sightline::cpu {

/// `threads` must outlive the back end.
std::unique_ptr<Backend> make_backend(ThreadPool& threads);

/// The Highway target that dispatch picks now.
std::string_view instruction_set();

// Its parts.
std::unique_ptr<OperatorKernels> make_operator_kernels(ThreadPool& threads);
std::unique_ptr<MaskWriter> make_mask_writer(ThreadPool& threads);

}  // namespace sightline::cpu
