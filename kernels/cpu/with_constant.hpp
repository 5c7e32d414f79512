// Compiles a loop once for each usual size, and once for any size.
#pragma once

#include <cstdint>
#include <type_traits>

namespace sightline::cpu {

/// Calls body(size), with an integral_constant if the size is among `Usual`.
template <std::int64_t... Usual, class Body>
void with_constant(std::int64_t size, const Body& body) {
  const bool done =
      ((size == Usual && (body(std::integral_constant<std::int64_t, Usual>()), true)) || ...);
  if (!done) body(size);
}

}  // namespace sightline::cpu
