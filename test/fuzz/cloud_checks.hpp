// What must hold of a cloud, whatever its format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sightline/io/cloud.hpp"

namespace sightline::fuzz {

/// Reads the input as a file with this suffix. Aborts unless it is refused with a message, or gives
/// a consistent cloud that survives being written and read. It replaces the InputFile.
std::optional<io::PointCloud> check_cloud(std::string_view input, const std::string& suffix,
                                          io::CloudOptions options = {});

/// Aborts unless a line of `comment` at byte `at` changes nothing. The line is so long that the
/// reader's first block ends within the rest of the input.
void check_across_blocks(std::string_view input, const std::string& suffix, std::size_t at,
                         const std::string& comment, const io::PointCloud& cloud);

}  // namespace sightline::fuzz
