#include "test/support/contexts.hpp"

#include <memory>

#include "backends/context_access.hpp"
#include "kernels/common/mask_writer.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

class SeparateMemoryBackend final : public Backend {
 public:
  explicit SeparateMemoryBackend(ThreadPool& threads) : cpu_(cpu::make_backend(threads)) {}

  std::string_view name() const override { return "separate-memory"; }
  Device device() const override { return {DeviceKind::kAscend, 0}; }
  void* stream() const override { return nullptr; }
  int cores() const override { return 48; }

  Result<void*> allocate(std::size_t bytes) override { return cpu_->allocate(bytes); }
  void release(void* memory) noexcept override { cpu_->release(memory); }
  Status copy_to_device(void* destination, const void* source, std::size_t bytes) override {
    return cpu_->copy_to_device(destination, source, bytes);
  }
  Status copy_to_host(void* destination, const void* source, std::size_t bytes) override {
    return cpu_->copy_to_host(destination, source, bytes);
  }
  Status synchronize() override { return {}; }

  OperatorKernels& operators() override { return cpu_->operators(); }
  std::unique_ptr<MaskWriter> make_mask_writer() override { return cpu_->make_mask_writer(); }

 private:
  std::unique_ptr<Backend> cpu_;
};

}  // namespace

Context cpu_context(int threads) {
  ContextOptions options;
  options.threads = threads;
  return value_of(Context::create(options));
}

Context separate_memory_context() {
  return *ContextAccess::make(
      {}, [](ThreadPool& threads) { return std::make_unique<SeparateMemoryBackend>(threads); });
}

std::string absent_backend() {
  return available_backends().at(1) == "ascend" ? "ascend-emulator" : "ascend";
}

Context ascend_context(int device_index) {
  ContextOptions options;
  options.backend = available_backends().at(1);
  options.device_index = device_index;
  return value_of(Context::create(options));
}

}  // namespace sightline::test
