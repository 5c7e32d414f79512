#include "sightline/device_buffer.hpp"

#include <utility>

#include "backends/context_access.hpp"
#include "core/errors.hpp"

namespace sightline {

void DeviceBuffer::Release::operator()(void* memory) const { backend_of(context).release(memory); }

DeviceBuffer::DeviceBuffer(Context context) : memory_(nullptr, Release{std::move(context)}) {}

Status DeviceBuffer::reserve(std::size_t bytes) {
  return catch_out_of_memory([&]() -> Status {
    if (bytes <= capacity()) return {};
    const Result<void*> grown = backend_of(context()).allocate(bytes);
    SIGHTLINE_TRY(grown.status());
    memory_.reset(*grown);
    capacity_ = bytes;
    return {};
  });
}

Status DeviceBuffer::check_copy(const void* host, std::size_t bytes) const {
  if (host == nullptr) return {StatusCode::kNullPointer, "buffer: the host pointer is null"};
  if (bytes <= capacity()) return {};
  return invalid_argument("buffer: the copy is {} bytes, expected at most the capacity of {}",
                          bytes, capacity());
}

Status DeviceBuffer::copy_from_host(const void* source, std::size_t bytes) {
  return catch_out_of_memory([&]() -> Status {
    if (bytes == 0) return {};
    SIGHTLINE_TRY(check_copy(source, bytes));
    return backend_of(context()).copy_to_device(data(), source, bytes);
  });
}

Status DeviceBuffer::copy_to_host(void* destination, std::size_t bytes) const {
  return catch_out_of_memory([&]() -> Status {
    if (bytes == 0) return {};
    SIGHTLINE_TRY(check_copy(destination, bytes));
    return backend_of(context()).copy_to_host(destination, data(), bytes);
  });
}

TensorView DeviceBuffer::view(DataType type, const Dims& shape) const {
  return {data(), type, shape, contiguous_strides(shape), context().device()};
}

}  // namespace sightline
