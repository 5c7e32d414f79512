// A config as it was really used, to be kept with a run's results. Any thread may call this.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sightline/export.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// The config as YAML with the overrides applied, aliases written out and comments dropped. It
/// fails where load_config() does, and loads to the same settings. Keys keep their order, defaults
/// are not added, and the network's file names stay as they are, relative ones too.
SIGHTLINE_API Result<std::string> resolve_config(const std::filesystem::path& path,
                                                 const std::vector<std::string>& overrides = {});

}  // namespace sightline
