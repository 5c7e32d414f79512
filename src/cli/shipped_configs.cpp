#include "cli/shipped_configs.hpp"

#include <algorithm>
#include <vector>

#include "cli/console.hpp"
#include "core/errors.hpp"

namespace sightline::cli {
namespace {

namespace fs = std::filesystem;

/// Found from the program's own file, so that an install may be moved. Empty if it is not there.
fs::path shipped_configs_folder() {
  std::error_code error;
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  if (error) return {};
  for (const char* relative : {SIGHTLINE_INSTALLED_CONFIGS, SIGHTLINE_BUILT_CONFIGS}) {
    fs::path folder = fs::canonical(program.parent_path() / relative, error);
    if (!error) return folder;
  }
  return {};
}

std::vector<std::string> shipped_config_names() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(shipped_configs_folder(), ignored)) {
    if (entry.path().extension() == ".yaml") names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string shipped_config_list(const std::vector<std::string>& names) {
  if (!names.empty()) return listed(names, names.size());
  return "none found at " SIGHTLINE_INSTALLED_CONFIGS " from the program's folder";
}

}  // namespace

std::string describe_shipped_configs() {
  const std::vector<std::string> names = shipped_config_names();
  return report_row("Configs", shipped_config_list(names)) +
         (names.empty() ? "" : report_row("Configs' folder", shipped_configs_folder().native()));
}

Result<fs::path> find_config(const fs::path& argument) {
  if (argument.has_parent_path() || argument.has_extension()) return argument;
  std::error_code ignored;
  const fs::file_status status = fs::status(argument, ignored);
  if (fs::exists(status) && !fs::is_directory(status)) return argument;

  const std::vector<std::string> names = shipped_config_names();
  if (std::binary_search(names.begin(), names.end(), argument.native())) {
    return shipped_configs_folder() / (argument.native() + ".yaml");
  }
  return failure(StatusCode::kIoFailure, "{}: {}; expected a YAML file or a shipped config: {}",
                 argument.native(),
                 fs::is_directory(status) ? "this is a folder" : "there is no such file",
                 shipped_config_list(names));
}

}  // namespace sightline::cli
