// The main test program's devices. The CUDA programs have their own.
#include "test/support/contexts.hpp"

namespace sightline::test {

std::vector<Context> device_contexts() {
  std::vector<Context> contexts{ascend_context()};
  if (contexts[0].backend_name() == "ascend-emulator") {
    contexts.insert(contexts.end(), {ascend_context(1), ascend_context(2)});
  }
  return contexts;
}

}  // namespace sightline::test
