// The C structs as the library's views. These functions throw for what only C can get wrong, and
// leave the other checks to the library. None allocates, except to grow what it is given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "c/boundary.hpp"
#include "sightline/boxes.hpp"
#include "sightline/head_tensors.hpp"
#include "sightline/sensors.hpp"
#include "sightline/sightline.h"

namespace sightline::c {

/// A struct's size in the first version that had it. Specialise it when the struct grows.
template <class T>
inline constexpr std::size_t kFirstSize = sizeof(T);

void copy_sized(const void* array, std::size_t index, std::string_view name, std::size_t first_size,
                void* target, std::size_t own_size);

/// An element of the caller's array of structs, which may be those of another version.
template <class T>
T read_struct(const T* array, std::string_view name, std::size_t index = 0) {
  T copy{};
  copy_sized(array, index, name, kFirstSize<T>, &copy, sizeof(T));
  return copy;
}

/// Refuses what is more likely a negative number or garbage than a size.
std::int64_t size_within(std::size_t size, std::string_view name,
                         std::int64_t most = std::int64_t{1} << 32);

sightline_type c_type_of(DataType type);

std::vector<std::string> read_overrides(const char* const* overrides, std::size_t count);
FrameContext read_frame(const sightline_frame* frame);
void read_clouds(const sightline_cloud* clouds, std::size_t count, const sightline_frame* frame,
                 Device device, RigFrame& rig);
void read_tensors(const sightline_tensor* tensors, std::size_t count, Device device,
                  HeadTensors& head_tensors);
/// Without the columns.
CandidatesView read_boxes(const sightline_boxes* boxes, std::string_view name);
/// Each of `extras` gets room for `room` values at least.
void read_columns(const sightline_boxes* boxes, std::int64_t room, std::vector<Extra>& extras);

}  // namespace sightline::c
