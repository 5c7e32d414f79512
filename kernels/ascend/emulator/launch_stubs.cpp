#include <cstdint>

#include "aclrtlaunch_sightline_mask.h"
#include "aclrtlaunch_sightline_operator.h"
#include "kernels/ascend/emulator/emulator.hpp"

using Address = std::uint8_t*;
extern "C" void sightline_mask(Address task, Address boxes, Address extras, Address wanted,
                               Address mask, Address doubts);
extern "C" void sightline_operator(Address task, Address output, Address first, Address second,
                                   Address third);

namespace {

template <class Kernel, class... Pointers>
std::uint32_t launch(const char* name, Kernel kernel, std::uint32_t cores, Pointers... pointers) {
  return sightline::ascend::emulator::launch(name, cores,
                                             [&] { kernel(static_cast<Address>(pointers)...); });
}

}  // namespace

std::uint32_t aclrtlaunch_sightline_mask(std::uint32_t cores, aclrtStream /*stream*/, void* task,
                                         void* boxes, void* extras, void* wanted, void* mask,
                                         void* doubts) {
  return launch("sightline_mask", sightline_mask, cores, task, boxes, extras, wanted, mask, doubts);
}

std::uint32_t aclrtlaunch_sightline_operator(std::uint32_t cores, aclrtStream /*stream*/,
                                             void* task, void* output, void* first, void* second,
                                             void* third) {
  return launch("sightline_operator", sightline_operator, cores, task, output, first, second,
                third);
}
