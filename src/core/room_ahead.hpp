#pragma once

#include "core/errors.hpp"

namespace sightline {

/// Calls reserve(), which makes room for later frames. If memory runs out in it, the present frame
/// goes on, since it may need none of that room.
template <class Reserve>
void make_room_ahead(const Reserve& reserve) {
  static_cast<void>(catch_out_of_memory([&] {
    reserve();
    return Status();
  }));
}

}  // namespace sightline
