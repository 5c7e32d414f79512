// Holds the cursor to nlohmann-json, which visit_json runs.
#include "io/datasets/json_cursor.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "io/text.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::io {
namespace {

using JsonKind = JsonEvent::Kind;

/// Adding 0 drops the sign of a zero.
std::string spelled(double number) { return fmt::format("{} ", number + 0.0); }

void list_values(JsonCursor& json, std::string& list) {
  const JsonKind kind = json.kind();
  if (kind == JsonKind::kArray) json.array([&] { list_values(json, list); });
  if (kind == JsonKind::kObject) {
    json.object([&](std::string_view /*key*/) { list_values(json, list); });
  }
  if (kind == JsonKind::kNumber) list += spelled(json.number());
  if (kind == JsonKind::kString) (list += json.string()) += ' ';
  if (kind == JsonKind::kBoolean) list += json.boolean() ? "true " : "false ";
  if (kind != JsonKind::kNull) return;
  json.null();
  list += "null ";
}

Result<std::string> values_by_cursor(const std::string& text, bool skips = false) {
  std::istringstream file(text);
  JsonCursor json(file);
  std::string list;
  try {
    json.document([&] { skips ? json.skip() : list_values(json, list); });
  } catch (const JsonFault& fault) {
    return fault.status;
  }
  return list;
}

void expect_as_by_library(const std::string& text) {
  std::string expected;
  const Status status = visit_json(text, [&](const JsonEvent& event) -> Result<bool> {
    if (event.kind == JsonKind::kNumber) {
      expected += spelled(std::strtod(std::string(event.text).c_str(), nullptr));
    } else if (event.kind < JsonKind::kObject) {
      (expected += event.text) += ' ';
    }
    return true;
  });
  const Result<std::string> found = values_by_cursor(text);
  ASSERT_EQ(found.ok(), status.ok()) << excerpt(text) << found.status().message();
  EXPECT_EQ(values_by_cursor(text, /*skips=*/true).ok(), status.ok()) << excerpt(text);
  EXPECT_EQ(found.ok() ? *found : expected, expected);
}

const std::string kEveryToken = R"({"a":[-0.5e+2,0,10E-1,true],"\"":["é\\","\u00e9",{},null]})";

TEST(JsonCursor, AgreesWithTheLibraryOnEveryChangeOfOneLetter) {
  ASSERT_EQ(test::value_of(values_by_cursor(kEveryToken)), "-50 0 1 true é\\ é null ");
  for (std::size_t at = 0; at < kEveryToken.size(); ++at) {
    expect_as_by_library(kEveryToken.substr(0, at));
    expect_as_by_library(std::string(kEveryToken).erase(at, 1));
    for (const char letter : std::string_view("\"\\,]}0.-\n")) {
      expect_as_by_library(std::string(kEveryToken).replace(at, 1, 1, letter));
    }
  }
  for (const char* text : {"1e999", "1e-999", "18446744073709551617", "0.1000000000000000055511",
                           "+1", "\xEF\xBB\xBF\t[ false ]\r\n", "\"\x7F\"", "\"\xFF\"", "Infinity",
                           R"("\ud83d\ude00")", R"("\ud83d")", "[] []"}) {
    expect_as_by_library(text);
  }
}

TEST(JsonCursor, ReadsTokensThatCrossItsPieces) {
  constexpr std::size_t kPiece = 1 << 17;
  const std::string expected = test::value_of(values_by_cursor(kEveryToken));
  for (std::size_t before = 0; before <= kEveryToken.size(); ++before) {
    const Result<std::string> found =
        values_by_cursor(std::string(kPiece - before, ' ') + kEveryToken);
    EXPECT_EQ(test::value_of(found), expected);
  }
  const std::string long_text(2 * kPiece, 'a');
  EXPECT_TRUE(test::value_of(values_by_cursor('"' + long_text + '"')) == long_text + ' ');
  EXPECT_TRUE(test::failed(values_by_cursor(std::string(kPiece, ' ') + "[1 2]"), test::kInvalid,
                           R"(found "2]" at byte 131075, expected ',' or ']')"));
}

TEST(JsonCursor, TakesPythonsNanAndLimitsNesting) {
  EXPECT_EQ(test::value_of(values_by_cursor(R"([NaN, "[NaN]"])")), "null [NaN] ");
  EXPECT_TRUE(test::failed(values_by_cursor(std::string(100'000, '['), /*skips=*/true),
                           test::kInvalid, "nests more than 32 levels"));
}

}  // namespace
}  // namespace sightline::io
