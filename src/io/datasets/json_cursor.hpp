// Steps through a JSON file value by value, holding only a piece of it. It reads the brackets,
// numbers and plain strings that make up the bulk of a data set's tables, and leaves escapes and
// UTF-8 to visit_json.
#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

#include "io/json.hpp"
#include "sightline/status.hpp"

namespace sightline::io {

/// Ends a reading. Whoever makes a JsonCursor catches it.
struct JsonFault {
  Status status;
};

/// Every call throws a JsonFault where the text is not JSON, or is not what the call reads. The NaN
/// that Python writes counts as null. A view lasts until the next call.
class JsonCursor {
 public:
  using Kind = JsonEvent::Kind;

  explicit JsonCursor(std::istream& file) : file_(file) {}
  JsonCursor(const JsonCursor&) = delete;
  JsonCursor& operator=(const JsonCursor&) = delete;

  /// Calls `read` to read the file's one value.
  template <class Read>
  void document(const Read& read) {
    pass_word("\xEF\xBB\xBF");
    read();
    if (next_letter() != '\0' || at_ != end_) fail(0, "the end");
  }

  /// Of the next value, by its first letter.
  Kind kind();

  void null();
  bool boolean();
  double number();
  std::string_view string();
  /// Checks a value of any kind, and passes over it.
  void skip(int depth = 0);

  /// Calls `read` to read each element.
  template <class Read>
  void array(const Read& read) {
    expect('[', "an array");
    if (pass(']')) return;
    do {
      read();
    } while (pass(','));
    expect(']', "',' or ']'");
  }

  /// Calls `read` with each key, to read its value.
  template <class Read>
  void object(const Read& read) {
    expect('{', "an object");
    if (pass('}')) return;
    do {
      key_ = string();
      expect(':', "':'");
      read(std::string_view(key_));
    } while (pass(','));
    expect('}', "',' or '}'");
  }

  /// The unchecked text from here through the next `last`. Empty if none comes within a piece.
  std::string_view text_through(char last);
  /// Passes over such a text.
  void skip_text(std::string_view text) { at_ += text.size(); }

 private:
  /// The letter so far ahead, once those before it were looked at. It is 0 at the file's end.
  char letter(std::size_t ahead) {
    if (at_ + ahead == end_) read_piece();
    return at_[ahead];
  }
  /// Passes over spaces.
  char next_letter() {
    for (;; ++at_) {
      const char next = letter(0);
      if (next != ' ' && next != '\n' && next != '\r' && next != '\t') return next;
    }
  }
  bool pass(char wanted) {
    if (next_letter() != wanted) return false;
    ++at_;
    return true;
  }
  void expect(char wanted, std::string_view rule) {
    if (!pass(wanted)) fail(0, rule);
  }
  bool pass_word(std::string_view word);
  std::size_t end_of_digits(std::size_t first);
  std::string_view decode(std::string_view token);

  /// Keeps the text from at_ on. Returns whether there was more.
  bool read_piece();
  [[noreturn]] void fail(std::size_t ahead, std::string_view rule) const;

  std::istream& file_;
  std::string text_;
  const char* at_ = text_.data();
  const char* end_ = at_;
  /// Those of the file before text_.
  std::int64_t bytes_passed_ = 0;
  std::string key_, decoded_;
};

}  // namespace sightline::io
