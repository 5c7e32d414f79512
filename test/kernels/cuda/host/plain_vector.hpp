// A vector that leaves operator new alone, since tests count the calls to that.
#pragma once

#include <cstdlib>
#include <vector>

namespace sightline::cuda::host {

template <class T>
struct Malloc {
  using value_type = T;
  Malloc() = default;
  template <class Other>
  Malloc(const Malloc<Other>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(std::malloc(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }
  bool operator==(const Malloc& /*other*/) const { return true; }
  bool operator!=(const Malloc& /*other*/) const { return false; }
};

template <class T>
using PlainVector = std::vector<T, Malloc<T>>;

}  // namespace sightline::cuda::host
