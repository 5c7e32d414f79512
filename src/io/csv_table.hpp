// A box table from CSV text.
#pragma once

#include <string_view>

#include "sightline/io/box_table.hpp"

namespace sightline::io {

Result<BoxTable> parse_csv_table(std::string_view text, const BoxTableOptions& options);

}  // namespace sightline::io
