#include "io/datasets/json_cursor.hpp"

#include <optional>

#include "core/errors.hpp"
#include "io/text.hpp"
#include "sightline/io/results.hpp"

namespace sightline::io {
namespace {

constexpr std::size_t kJsonPieceBytes = 1 << 17;

bool is_json_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Whether it stands for itself in a string, and is ASCII.
bool is_plain_letter(char letter) {
  return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
}

}  // namespace

JsonCursor::Kind JsonCursor::kind() {
  const char first = next_letter();
  if (first == '"') return Kind::kString;
  if (first == '-' || is_json_digit(first)) return Kind::kNumber;
  if (first == '[') return Kind::kArray;
  if (first == '{') return Kind::kObject;
  if (first == 't' || first == 'f') return Kind::kBoolean;
  if (first == 'n' || first == 'N') return Kind::kNull;
  fail(0, "a value");
}

void JsonCursor::null() {
  next_letter();
  if (!pass_word("null") && !pass_word("NaN")) fail(0, "a value");
}

bool JsonCursor::boolean() {
  next_letter();
  if (pass_word("true")) return true;
  if (!pass_word("false")) fail(0, "a value");
  return false;
}

double JsonCursor::number() {
  std::size_t length = next_letter() == '-' ? 1 : 0;
  length = letter(length) == '0' ? length + 1 : end_of_digits(length);
  if (letter(length) == '.') length = end_of_digits(length + 1);
  if (letter(length) == 'e' || letter(length) == 'E') {
    const char sign = letter(++length);
    length = end_of_digits(sign == '+' || sign == '-' ? length + 1 : length);
  }
  const std::string_view token(at_, length);
  const std::optional<double> value = parse_number<double>(token);
  // This refuses one that is too large, which leaves those that are too small.
  if (!value) decode(token);
  at_ += length;
  return value.value_or(0);
}

std::string_view JsonCursor::string() {
  if (next_letter() != '"') fail(0, "a string");
  std::size_t last = 1;
  while (is_plain_letter(letter(last))) ++last;
  const bool is_plain = at_[last] == '"';
  for (bool is_escaped = false; letter(last) != '"' || is_escaped; ++last) {
    if (static_cast<unsigned char>(at_[last]) < ' ') fail(last, "the rest of a string");
    is_escaped = !is_escaped && at_[last] == '\\';
  }
  const std::string_view token(at_, last + 1);
  const std::string_view text = is_plain ? token.substr(1, last - 1) : decode(token);
  at_ += token.size();
  return text;
}

void JsonCursor::skip(int depth) {
  const Kind next = kind();
  if (next == Kind::kNull) {
    null();
  } else if (next == Kind::kBoolean) {
    boolean();
  } else if (next == Kind::kNumber) {
    number();
  } else if (next == Kind::kString) {
    string();
  } else if (depth == kMaxJsonDepth) {
    throw JsonFault{
        invalid_argument("a value nests more than {} levels deep, which is the limit", depth)};
  } else if (next == Kind::kArray) {
    array([&] { skip(depth + 1); });
  } else {
    object([&](std::string_view /*key*/) { skip(depth + 1); });
  }
}

std::string_view JsonCursor::text_through(char last) {
  for (;;) {
    const std::string_view held(at_, end_ - at_);
    const std::size_t length = held.substr(0, kJsonPieceBytes).find(last) + 1;
    if (length != 0) return held.substr(0, length);
    if (held.size() >= kJsonPieceBytes || !read_piece()) return {};
  }
}

bool JsonCursor::pass_word(std::string_view word) {
  for (std::size_t ahead = 0; ahead < word.size(); ++ahead) {
    if (letter(ahead) != word[ahead]) return false;
  }
  at_ += word.size();
  return true;
}

/// There must be one at least.
std::size_t JsonCursor::end_of_digits(std::size_t first) {
  std::size_t end = first;
  while (is_json_digit(letter(end))) ++end;
  if (end == first) fail(end, "a digit");
  return end;
}

/// `token` starts at at_.
std::string_view JsonCursor::decode(std::string_view token) {
  const Status status = visit_json(token, [this](const JsonEvent& event) -> Result<bool> {
    decoded_ = event.text;
    return true;
  });
  if (status.ok()) return decoded_;
  const std::int64_t byte = bytes_passed_ + (at_ - text_.data());
  throw JsonFault{prefixed(fmt::format("the value at byte {}", byte), status)};
}

bool JsonCursor::read_piece() {
  if (!file_) return false;
  const std::ptrdiff_t used = at_ - text_.data();
  text_.erase(0, used);
  bytes_passed_ += used;
  const std::size_t held = text_.size();
  text_.resize(held + kJsonPieceBytes);
  file_.read(&text_[held], kJsonPieceBytes);
  if (file_.bad()) throw JsonFault{failure(StatusCode::kIoFailure, "cannot read all of it")};
  text_.resize(held + file_.gcount());
  at_ = text_.data();
  end_ = at_ + text_.size();
  return text_.size() > held;
}

void JsonCursor::fail(std::size_t ahead, std::string_view rule) const {
  constexpr std::size_t kShownLetters = 12;
  const std::size_t place = at_ + ahead - text_.data();
  const std::string_view found = std::string_view(text_).substr(place, kShownLetters);
  throw JsonFault{
      invalid_argument("it is cut short or not valid JSON: found {} at byte {}, expected {}",
                       found.empty() ? "the end" : excerpt(found), bytes_passed_ + place, rule)};
}

}  // namespace sightline::io
