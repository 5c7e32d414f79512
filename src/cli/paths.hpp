// Questions about paths and folders.
#pragma once

#include <filesystem>
#include <vector>

#include "sightline/status.hpp"

namespace sightline::cli {

bool is_folder(const std::filesystem::path& path);

/// One spelling for all paths that lead to a file, whether or not it exists.
std::filesystem::path resolved(const std::filesystem::path& path);

/// In the order of their names, subfolders and hidden files too.
Result<std::vector<std::filesystem::path>> folder_entries(const std::filesystem::path& folder);

}  // namespace sightline::cli
