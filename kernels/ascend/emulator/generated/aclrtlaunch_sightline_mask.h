// Stands in for the launch stub that CANN generates from device/mask_kernel.cpp.
#pragma once

#include <cstdint>

#include "acl/acl.h"

#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel

std::uint32_t aclrtlaunch_sightline_mask(std::uint32_t cores, aclrtStream stream, void* task,
                                         void* boxes, void* extras, void* wanted, void* mask,
                                         void* doubts);
