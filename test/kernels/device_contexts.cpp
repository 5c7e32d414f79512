// The main test program's devices. The CUDA programs have their own.
#include <cstdlib>

#include "test/support/contexts.hpp"

namespace sightline::test {

// The emulator takes most of the suite's time, so runs that are slow in themselves set
// SIGHTLINE_TEST_CHIPS to fewer than its three chips. With none, the CPU kernels play the device.
std::vector<Context> device_contexts() {
  if (available_backends().at(1) != "ascend-emulator") return {ascend_context()};
  const char* const setting = std::getenv("SIGHTLINE_TEST_CHIPS");
  const int chips = setting == nullptr ? 3 : std::stoi(setting);
  if (chips == 0) return {separate_memory_context()};
  std::vector<Context> contexts;
  contexts.reserve(chips);
  for (int chip = 0; chip < chips; ++chip) contexts.push_back(ascend_context(chip));
  return contexts;
}

}  // namespace sightline::test
