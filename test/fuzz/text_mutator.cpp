// Changes of single bytes seldom turn a number into an extreme one, or leave out a whole line.
#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);
// NOLINTEND(readability-identifier-naming)

namespace {

// clang-format off
constexpr std::string_view kNumbers[] = {
    "0", "-0", "1", "-1", "2", "3", "4", "7", "16", "17", "33", "64", "255", "256", "257", "1025",
    "65535", "65536", "1048576", "16777217", "50000000", "2147483647", "2147483648", "-2147483648",
    "4294967295", "4294967296", "9223372036854775807", "-9223372036854775808",
    "18446744073709551615", "0.5", "0.001", "1e-7", "1e-20", "1e-38", "1e-45", "5e-324", "1e9",
    "1e19", "3.4e38", "-3.4e38", "1e39", "1.7e308", "-1.7e308", "1e999", "nan", "inf", "-inf"};
// clang-format on

void replace_number(std::string& text, std::size_t from, std::string_view number) {
  const std::size_t digit = text.find_first_of("0123456789", from);
  if (digit == std::string::npos) return;
  constexpr std::string_view kParts = "0123456789.-";
  const std::size_t start = text.find_last_not_of(kParts, digit) + 1;
  text.replace(start, text.find_first_not_of(kParts, digit) - start, number);
}

std::size_t line_start(const std::string& text, std::size_t at) { return text.rfind('\n', at) + 1; }

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  const auto choice = random() % 8;
  if (size == 0 || choice >= 4) return LLVMFuzzerMutate(data, size, room);
  std::string text(data, data + size);
  const std::size_t at = random() % size;
  if (choice < 3) {
    replace_number(text, at, kNumbers[random() % std::size(kNumbers)]);
  } else {
    const std::size_t start = line_start(text, at);
    const std::string line = text.substr(start, text.find('\n', start) - start) + '\n';
    if (random() % 2 == 0) text.erase(start, line.size());
    if (random() % 2 == 0) text.insert(line_start(text, random() % size), line);
  }
  text.resize(std::min(text.size(), room));
  std::copy(text.begin(), text.end(), data);
  return text.size();
}
