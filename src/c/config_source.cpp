#include "c/config_source.hpp"

#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "c/arguments.hpp"
#include "sightline/resolved_config.hpp"
#include "sightline/shipped_configs.hpp"

namespace sightline::c {
namespace {

/// Names and texts. A static library could not tell where its install has the files.
constexpr std::pair<std::string_view, std::string_view> kShippedConfigs[] = {
#include SIGHTLINE_SHIPPED_CONFIGS
};

LoadedConfig from_text(std::string_view text, const std::vector<std::string>& overrides,
                       std::string_view name) {
  return {value_of(parse_config(text, overrides, name)),
          value_of(resolve_config_text(text, overrides, name))};
}

}  // namespace

LoadedConfig read_config(const sightline_pipeline_options& options) {
  const auto overrides = read_overrides(options.overrides, options.override_count);
  if (options.config_text != nullptr) {
    if (options.config != nullptr) refuse("options.config", "set", "it or config_text, not both");
    return from_text(options.config_text, overrides, "config");
  }
  if (options.config == nullptr) {
    refuse("options.config", "NULL", "it or config_text", StatusCode::kNullPointer);
  }

  const Result<std::filesystem::path> file = find_config(options.config, /*shipped_folder=*/{});
  if (file.status().code() != StatusCode::kIoFailure) {
    check(file.status());
    return {value_of(load_config(*file, overrides)), value_of(resolve_config(*file, overrides))};
  }
  std::string names;
  for (const auto& [name, text] : kShippedConfigs) {
    if (name == options.config) return from_text(text, overrides, name);
    names.append(names.empty() ? "" : ", ").append(name);
  }
  refuse("options.config", "'" + std::string(options.config) + "'",
         "a YAML file or a shipped config: " + names, StatusCode::kIoFailure);
}

}  // namespace sightline::c
