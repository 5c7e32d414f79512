#include "kernels/cuda/cuda_backend.hpp"

#include <utility>

#include "core/errors.hpp"
#include "kernels/common/head_kernel.hpp"
#include "kernels/common/mask_writer.hpp"
#include "kernels/common/operator_kernels.hpp"
#include "kernels/common/pair_kernels.hpp"
#include "kernels/common/voxel_kernels.hpp"
#include "kernels/cuda/families.hpp"

namespace sightline::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  std::string_view name() const override { return "cuda"; }
  Device device() const override { return stream_->device(); }
  void* stream() const override { return stream_->handle(); }
  int cores() const override { return stream_->multiprocessors(); }

  Result<void*> allocate(std::size_t bytes) override {
    return stream_->allocate(bytes, Memory::kDevice);
  }
  void release(void* memory) noexcept override { stream_->release(memory, Memory::kDevice); }
  Status copy_to_device(void* destination, const void* source, std::size_t bytes) override {
    SIGHTLINE_TRY(stream_->copy(destination, source, bytes, CopyKind::kToDevice));
    return synchronize();
  }
  Status copy_to_host(void* destination, const void* source, std::size_t bytes) override {
    SIGHTLINE_TRY(stream_->copy(destination, source, bytes, CopyKind::kToHost));
    return synchronize();
  }
  Status synchronize() override { return stream_->synchronize(); }

  OperatorKernels& operators() override { return *operators_; }
  std::unique_ptr<MaskWriter> make_mask_writer() override {
    return cuda::make_mask_writer(*stream_);
  }
  HeadKernels* heads() override { return heads_.get(); }
  PairKernels* pairs() override { return pairs_.get(); }
  VoxelKernels* voxels() override { return voxels_.get(); }

 private:
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<OperatorKernels> operators_ = make_operator_kernels(*stream_);
  std::unique_ptr<HeadKernels> heads_ = make_head_kernels(*stream_);
  std::unique_ptr<PairKernels> pairs_ = make_pair_kernels(*stream_);
  std::unique_ptr<VoxelKernels> voxels_ = make_voxel_kernels(*stream_);
};

}  // namespace

bool is_built() { return true; }

Result<std::unique_ptr<Backend>> make_backend(int device_index, void* stream) {
  Result<std::unique_ptr<Stream>> opened = Stream::open(device_index, stream);
  SIGHTLINE_TRY(opened.status());
  return {std::make_unique<CudaBackend>(*std::move(opened))};
}

}  // namespace sightline::cuda
