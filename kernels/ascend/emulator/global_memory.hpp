// The device's memory: which bytes are allocated, and which have been written.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sightline::ascend::emulator::global_memory {

/// Null if the host has no room. The bytes start as garbage.
void* allocate(std::size_t bytes);
/// False if `memory` is not an allocation.
bool release(void* memory);
std::int64_t allocation_count();

/// A flag for each of these bytes, not 0 once it is written; null unless one allocation holds them.
std::uint8_t* written_flags(const void* memory, std::size_t bytes);

}  // namespace sightline::ascend::emulator::global_memory
