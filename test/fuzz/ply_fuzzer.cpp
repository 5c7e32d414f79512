// PLY files: text, and binary in both byte orders.
#include "test/fuzz/cloud_checks.hpp"
#include "test/fuzz/harness.hpp"

namespace sightline::fuzz {

void fuzz_one(std::string_view input) {
  if (const auto cloud = check_cloud(input, ".ply")) {
    const std::size_t second_line = input.find('\n', input.find_first_of("pP")) + 1;
    check_across_blocks(input, ".ply", second_line, "comment ", *cloud);
  }
}

}  // namespace sightline::fuzz
