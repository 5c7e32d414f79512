// Ctrl-C and SIGTERM.
#pragma once

namespace sightline::cli {

/// From now on, the first signal only requests a stop, and a second ends the process.
void catch_stop_signals();
bool stop_requested();

}  // namespace sightline::cli
