// PCD files: text, binary and compressed.
#include "io/text.hpp"
#include "test/fuzz/cloud_checks.hpp"
#include "test/fuzz/harness.hpp"

namespace sightline::fuzz {

void fuzz_one(std::string_view input) {
  if (const auto cloud = check_cloud(input, ".pcd")) {
    const std::size_t start = input.size() - io::without_byte_order_mark(input).size();
    check_across_blocks(input, ".pcd", start, "#", *cloud);
  }
}

}  // namespace sightline::fuzz
