// What a shared library exports. It holds no values, so no units or thread rules apply.
#pragma once

/// Marks a function of the public API, or a class that users derive from. Everything else in the
/// libraries is hidden. It is the same in static and shared builds.
#define SIGHTLINE_API __attribute__((visibility("default")))
