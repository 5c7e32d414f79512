// A config as it was really used, to be kept with a run's results. Any thread may call this.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sightline/config.hpp"
#include "sightline/export.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// The config as YAML with the overrides applied, aliases written out and comments dropped. It
/// fails where load_config() does, and loads to the same settings. Keys keep their order, defaults
/// are not added, and the network's file names stay as they are, relative ones too.
SIGHTLINE_API Result<std::string> resolve_config(const std::filesystem::path& path,
                                                 const std::vector<std::string>& overrides = {});

/// The same for YAML text. Messages call it `source_name`.
SIGHTLINE_API Result<std::string> resolve_config_text(
    std::string_view text, const std::vector<std::string>& overrides = {},
    std::string_view source_name = "config");

struct ChangedConfig {
  /// As from resolve_config_text(), and what the next change starts from.
  std::string yaml;
  /// For Pipeline::set.
  LiveSettings settings;
};

/// Applies overrides to the YAML of a Pipeline that is running. It fails where parse_config() does,
/// and for a key outside the sections of LiveSettings.
SIGHTLINE_API Result<ChangedConfig> change_config(std::string_view text,
                                                  const std::vector<std::string>& overrides);

/// Each value of a config's YAML by its dotted path, for telling how two configs differ. A number
/// has one spelling, an empty list is "[]", and a null is left out.
SIGHTLINE_API Result<std::map<std::string, std::string>> config_values(std::string_view text);

}  // namespace sightline
