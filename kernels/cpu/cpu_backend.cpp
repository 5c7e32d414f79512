#include "kernels/cpu/cpu_backend.hpp"

#include <cstring>
#include <new>

#include "core/errors.hpp"
#include "core/scratch.hpp"
#include "kernels/common/mask_writer.hpp"
#include "kernels/common/operator_kernels.hpp"

namespace sightline::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(ThreadPool& threads)
      : threads_(threads), operators_(make_operator_kernels(threads)) {}

  std::string_view name() const override { return "cpu"; }
  Device device() const override { return {}; }
  void* stream() const override { return nullptr; }
  int cores() const override { return threads_.size(); }

  Result<void*> allocate(std::size_t bytes) override {
    void* memory = bytes > PTRDIFF_MAX ? nullptr : ::operator new(bytes, kCacheLine, std::nothrow);
    if (memory != nullptr) return memory;
    return failure(StatusCode::kOutOfMemory, "cpu: cannot allocate {} bytes", bytes);
  }
  void release(void* memory) noexcept override { ::operator delete(memory, kCacheLine); }

  Status copy_to_device(void* destination, const void* source, std::size_t bytes) override {
    std::memmove(destination, source, bytes);
    return {};
  }
  Status copy_to_host(void* destination, const void* source, std::size_t bytes) override {
    return copy_to_device(destination, source, bytes);
  }
  Status synchronize() override { return {}; }

  OperatorKernels& operators() override { return *operators_; }
  std::unique_ptr<MaskWriter> make_mask_writer() override {
    return cpu::make_mask_writer(threads_);
  }

 private:
  ThreadPool& threads_;
  std::unique_ptr<OperatorKernels> operators_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(ThreadPool& threads) {
  return std::make_unique<CpuBackend>(threads);
}

}  // namespace sightline::cpu
