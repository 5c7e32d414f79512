#include "io/csv_table.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/errors.hpp"
#include "io/csv.hpp"
#include "io/table_columns.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.substr(starts_with(text, "+") && !starts_with(text, "+-") ? 1 : 0);
}

/// Without spaces around it, and with an ASCII minus and a decimal point.
std::string plain_number(std::string_view cell) {
  constexpr std::string_view kMinusSign = "\u2212";
  std::string plain(trimmed(cell));
  if (starts_with(plain, kMinusSign)) plain.replace(0, kMinusSign.size(), "-");
  std::replace(plain.begin(), plain.end(), ',', '.');
  return plain;
}

/// A value beyond float32's range rounds to zero or infinity, as it does from a float64 array.
std::optional<float> parse_float(std::string_view text) {
  text = without_plus(text);
  if (const std::optional<float> value = parse_number<float>(text)) return value;
  if (const std::optional<double> wide = parse_number<double>(text)) {
    return static_cast<float>(*wide);
  }
  return std::nullopt;
}

/// Whether the comma of a number such as 1,234 may separate thousands.
bool may_be_grouped(std::string_view number) {
  const std::size_t first = number.find_first_of("0123456789");
  const std::size_t comma = number.find(',');
  return comma > first && comma - first <= 3 && number[first] != '0' && number.size() == comma + 4;
}

/// Reads numbers with a decimal point or a decimal comma, and holds a file to one of the two.
class NumberReader {
 public:
  Result<float> read(std::string_view column, std::string_view cell, std::int64_t line) {
    std::optional<float> value = parse_float(cell);
    if (!value) {
      cell = trimmed(cell);
      value = parse_float(plain_number(cell));
      if (!value) {
        return invalid_argument("{} is {}, expected a number (or nan)", column,
                                cell.empty() ? "empty" : excerpt(cell));
      }
      if (cell.find(',') != std::string_view::npos) {
        comma_.note(cell, line);
        comma_is_decimal_ = comma_is_decimal_ || !may_be_grouped(cell);
      }
    }
    if (point_.line == 0 && cell.find('.') != std::string_view::npos) point_.note(cell, line);
    if (point_.line == 0 || comma_.line == 0) return *value;
    return invalid_argument(
        "{} on line {} has a comma and {} on line {} a point, expected one decimal mark "
        "throughout and no thousands separators",
        comma_.text, comma_.line, point_.text, point_.line);
  }

  Status finish() const {
    if (comma_.line == 0 || comma_is_decimal_) return {};
    return invalid_argument(
        "line {}: the comma in {} may mark decimals or thousands; write it with a decimal point "
        "and no thousands separator",
        comma_.line, comma_.text);
  }

 private:
  /// The first number that has a given mark.
  struct Example {
    std::string text;
    std::int64_t line = 0;

    void note(std::string_view cell, std::int64_t cell_line) {
      if (line == 0) *this = {excerpt(cell), cell_line};
    }
  };

  Example point_;
  Example comma_;
  bool comma_is_decimal_ = false;
};

/// Numbers the labels by first appearance, since only the last row tells if all are numbers.
class LabelReader {
 public:
  void read(std::string_view cell, std::int64_t line, BoxTable& table) {
    if (trimmed(cell).empty()) {
      if (first_empty_line_ == 0) first_empty_line_ = line;
      return;
    }
    const auto [entry, is_new] =
        indices_.try_emplace(std::string(cell), static_cast<std::int32_t>(indices_.size()));
    if (is_new) {
      table.class_names.emplace_back(without_formula_guard(cell));
      if (const std::optional<std::int32_t> number = parse_label(cell)) numbers_.push_back(*number);
    }
    table.candidates.labels.push_back(entry->second);
  }

  Status finish(BoxTable& table) const {
    if (first_empty_line_ != 0 && !indices_.empty()) {
      return invalid_argument("line {}: label is empty, expected one in every row or in none",
                              first_empty_line_);
    }
    if (numbers_.size() == indices_.size()) {
      for (std::int32_t& label : table.candidates.labels) label = numbers_[label];
      table.class_names.clear();
    }
    return {};
  }

 private:
  static std::optional<std::int32_t> parse_label(std::string_view cell) {
    std::string text(trimmed(cell));
    std::replace(text.begin(), text.end(), ',', '.');
    const std::optional<double> number = parse_number<double>(text);
    return number ? as_label(*number) : std::nullopt;
  }

  std::unordered_map<std::string, std::int32_t> indices_;
  std::vector<std::int32_t> numbers_;
  std::int64_t first_empty_line_ = 0;
};

class TableReader {
 public:
  explicit TableReader(const CsvHeader& header) : header_(header) {
    table_.has_scores = header.positions[kScoreColumn].has_value();
    table_.ignored_columns = header.ignored;
    for (int column = kFirstExtraColumn; column < kColumnCount; ++column) {
      if (header.positions[column])
        table_.extras.push_back({std::string(kColumnNames[column]), {}});
    }
  }

  Status read_row(const CsvRow& cells, std::int64_t line) {
    SIGHTLINE_TRY(check_size(cells));
    RowValues values{};
    values[kScoreColumn] = 1;
    auto extra = table_.extras.begin();
    for (int column = 0; column < kColumnCount; ++column) {
      const std::optional<std::size_t> position = header_.positions[column];
      if (!position) continue;
      if (column == kLabelColumn) {
        labels_.read(cells[*position], line, table_);
        continue;
      }
      const Result<float> value = numbers_.read(kColumnNames[column], cells[*position], line);
      if (!value.ok()) return value.status();
      values[column] = *value;
      if (is_far_coordinate(column, *value)) {
        const std::string text = plain_number(cells[*position]);
        record_rounding(parse_number<double>(without_plus(text)).value_or(*value), *value, table_);
      }
      if (column >= kFirstExtraColumn) (extra++)->values.push_back(*value);
    }
    append_row(values, table_.candidates);
    return {};
  }

  Result<BoxTable> finish() {
    SIGHTLINE_TRY(numbers_.finish());
    SIGHTLINE_TRY(labels_.finish(table_));
    return std::move(table_);
  }

 private:
  /// With a cell too few or too many, the others may have slid into the wrong columns.
  Status check_size(const CsvRow& cells) const {
    std::size_t width = cells.size();
    while (width > header_.width && trimmed(cells[width - 1]).empty()) --width;
    if (width == header_.width) return {};
    return invalid_argument("the row that starts with {} has {} cells, expected {} as on line {}",
                            excerpt(cells[0]), width, header_.width, header_.line);
  }

  const CsvHeader& header_;
  NumberReader numbers_;
  LabelReader labels_;
  BoxTable table_;
};

/// Goes by lines, which is much faster than reading the rows.
Status check_row_count(std::string_view body) {
  for (std::int64_t rows = 0; !body.empty();) {
    if (is_blank_line(take_line(body)) || ++rows <= kMaxTableRows) continue;
    return invalid_argument("there are more than {} rows, which is the limit", kMaxTableRows);
  }
  return {};
}

}  // namespace

Result<BoxTable> parse_csv_table(std::string_view text, const BoxTableOptions& options) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (starts_with(text, kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    return invalid_argument(
        "line {}: there is a zero byte, as in UTF-16 or binary data, expected a CSV saved as UTF-8",
        1 + std::count(text.begin(), text.begin() + zero, '\n'));
  }
  const Result<CsvHeader> header = find_header(text, options);
  if (!header.ok()) return header.status();
  SIGHTLINE_TRY(check_row_count(header->body));
  TableReader reader(*header);
  SIGHTLINE_TRY(for_each_csv_row(
      header->body, header->separator, header->line + 1,
      [&](const CsvRow& cells, std::int64_t line) { return reader.read_row(cells, line); }));
  return reader.finish();
}

}  // namespace sightline::io
