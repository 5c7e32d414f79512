#include "io/datasets/json_rows.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <optional>
#include <utility>

#include "core/errors.hpp"
#include "io/datasets/json_cursor.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

/// Whether the first closing brace, with which `text` ends, surely ends the row that it starts.
bool is_flat_row(std::string_view text) {
  if (text.empty() || text.find('{', 1) != std::string_view::npos) return false;
  std::uint8_t odd_quotes = 0;
  for (const char letter : text) odd_quotes ^= static_cast<std::uint8_t>(letter == '"');
  return odd_quotes == 0 && text.find('\\') == std::string_view::npos;
}

/// The string under a key of such a row. Unset in doubt.
std::optional<std::string_view> string_in_flat_row(std::string_view row,
                                                   std::string_view quoted_key) {
  constexpr std::string_view kSpaces = " \n\r\t";
  const std::size_t key = row.find(quoted_key);
  if (key == std::string_view::npos) return std::nullopt;
  const std::size_t colon = row.find_first_not_of(kSpaces, key + quoted_key.size());
  if (row[colon] != ':') return std::nullopt;
  const std::size_t quote = row.find_first_not_of(kSpaces, colon + 1);
  if (row[quote] != '"') return std::nullopt;
  return row.substr(quote + 1, row.find('"', quote + 1) - quote - 1);
}

class RowReader {
 public:
  using Start = std::function<Status(const std::string&)>;

  RowReader(const std::vector<JsonField>& fields, const std::function<Status()>& take,
            const JsonRowFilter& filter)
      : fields_(fields),
        take_(take),
        filter_(filter),
        quoted_filter_key_(fmt::format("\"{}\"", filter.key)) {}

  /// Without `groups_key` the document is one array of rows.
  Status read(const std::filesystem::path& path, std::string_view groups_key, const Start& start) {
    SIGHTLINE_TRY(file_bytes(path).status());
    // This names the cause, which a stream does not.
    SIGHTLINE_TRY(read_bytes(path, nullptr, 0));
    file_.open(path, std::ios::binary);
    try {
      json_.document([&] { groups_key.empty() ? read_rows() : read_top(groups_key, start); });
    } catch (const JsonFault& fault) {
      const std::string where = place(groups_key);
      return where.empty() ? fault.status : prefixed(printable(where), fault.status);
    }
    return {};
  }

 private:
  using Kind = JsonCursor::Kind;

  static void check(Status status) {
    if (!status.ok()) throw JsonFault{std::move(status)};
  }

  std::string place(std::string_view groups_key) const {
    if (!group_) return row_ ? fmt::format("row {}", *row_) : "";
    const std::string group = fmt::format("{}.{}", groups_key, shortened(*group_, kLongestExcerpt));
    return row_ ? fmt::format("{}[{}]", group, *row_) : group;
  }

  void read_top(std::string_view groups_key, const Start& start) {
    bool has_groups = false;
    expect(Kind::kObject, "an object");
    json_.object([&](std::string_view key) {
      if (key != groups_key) return json_.skip();
      has_groups = true;
      expect(Kind::kObject, "an object");
      json_.object([&](std::string_view name) {
        check(start(group_.emplace(name)));
        read_rows();
        group_.reset();
      });
    });
    if (!has_groups) check(invalid_argument("it has no key \"{}\"", groups_key));
  }

  void read_rows() {
    expect(Kind::kArray, "an array of objects");
    row_ = 0;
    json_.array([&] {
      expect(Kind::kObject, "an object");
      if (filter_.key.empty() || !skip_unwanted_row()) read_row();
      row_ = row_.value_or(0) + 1;
    });
    row_.reset();
  }

  /// Most rows of the large tables go this way, unparsed.
  bool skip_unwanted_row() {
    const std::string_view row = json_.text_through('}');
    if (!is_flat_row(row)) return false;
    const std::optional<std::string_view> value = string_in_flat_row(row, quoted_filter_key_);
    if (!value || filter_.wants(filter_value_.assign(*value))) return false;
    json_.skip_text(row);
    return true;
  }

  void read_row() {
    std::uint32_t seen = 0;  // A bit for each field.
    json_.object([&](std::string_view key) {
      const auto field = std::find_if(fields_.begin(), fields_.end(),
                                      [&](const JsonField& known) { return known.key == key; });
      if (field == fields_.end()) return json_.skip();
      seen |= 1U << (field - fields_.begin());
      field_ = &*field;
      std::visit([this](const auto& target) { this->read_value(target); }, field->target);
      field_ = nullptr;
    });
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].is_required && (seen >> i & 1U) == 0) {
        check(invalid_argument("it has no key \"{}\"", fields_[i].key));
      }
    }
    for (const JsonField& field : fields_) {
      if (field.key == filter_.key && !filter_.wants(*std::get<std::string*>(field.target))) return;
    }
    check(take_());
  }

  void read_value(std::string* text) {
    expect(Kind::kString, "a string");
    *text = json_.string();
  }
  void read_value(double* number) {
    expect(Kind::kNumber, "a number");
    *number = json_.number();
  }
  void read_value(bool* flag) {
    expect(Kind::kBoolean, "true or false");
    *flag = json_.boolean();
  }
  void read_value(std::vector<std::string>* texts) {
    constexpr std::string_view kRule = "an array of strings";
    expect(Kind::kArray, kRule);
    texts->clear();
    json_.array([&] {
      expect(Kind::kString, kRule);
      texts->emplace_back(json_.string());
    });
  }
  void read_value(const JsonField::Numbers& numbers) {
    const auto refuse_as = [&](const std::string& shown) {
      refuse(shown, fmt::format("an array of {} numbers", numbers.count));
    };
    if (json_.kind() != Kind::kArray) refuse_as(show_next());
    std::size_t count = 0;
    json_.array([&] {
      double value = std::numeric_limits<double>::quiet_NaN();
      if (const Kind kind = json_.kind(); kind == Kind::kNumber) {
        value = json_.number();
      } else if (kind == Kind::kNull && numbers.may_be_nan) {
        json_.null();
      } else {
        refuse_as(show_next());
      }
      if (count < numbers.count) numbers.first[count] = value;
      ++count;
    });
    if (count == numbers.count) return;
    refuse_as(counted(static_cast<std::int64_t>(count), "number", "numbers"));
  }

  void expect(Kind kind, std::string_view rule) {
    if (json_.kind() != kind) refuse(show_next(), rule);
  }

  [[gnu::cold]] std::string show_next() {
    const Kind kind = json_.kind();
    if (kind == Kind::kString) return excerpt(json_.string());
    if (kind == Kind::kBoolean) return json_.boolean() ? "true" : "false";
    if (kind == Kind::kArray) return "an array";
    if (kind == Kind::kObject) return "an object";
    json_.skip();
    return kind == Kind::kNumber ? "a number" : "null or NaN";
  }

  [[noreturn, gnu::cold]] void refuse(const std::string& shown, std::string_view rule) const {
    throw JsonFault{field_ == nullptr
                        ? invalid_argument("found {}, expected {}", shown, rule)
                        : invalid_argument("{} has {}, expected {}", field_->key, shown, rule)};
  }

  const std::vector<JsonField>& fields_;
  const std::function<Status()>& take_;
  const JsonRowFilter& filter_;
  std::string quoted_filter_key_, filter_value_;
  std::ifstream file_;
  JsonCursor json_{file_};
  /// What is being read, for messages.
  std::optional<std::string> group_;
  std::optional<std::int64_t> row_;
  const JsonField* field_ = nullptr;
};

}  // namespace

Status read_json_rows(const std::filesystem::path& path, const std::vector<JsonField>& fields,
                      const std::function<Status()>& take, const JsonRowFilter& filter) {
  return on_file(path, [&] { return RowReader(fields, take, filter).read(path, {}, {}); });
}

Status read_json_groups(const std::filesystem::path& path, std::string_view key,
                        const std::vector<JsonField>& fields,
                        const std::function<Status(const std::string& name)>& start,
                        const std::function<Status()>& take) {
  return on_file(path, [&] { return RowReader(fields, take, {}).read(path, key, start); });
}

}  // namespace sightline::io
