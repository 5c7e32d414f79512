#include "io/table_columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/errors.hpp"
#include "io/csv.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

constexpr std::int64_t kLastHeaderLine = 100;
constexpr std::size_t kMostHeaderBytes = 1 << 16;
/// A row with this many known names is the header, and not a title.
constexpr std::int64_t kNamesInHeader = 3;

/// These count only where no column has the usual name.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kOtherNames{{
    {"length", "dx"},
    {"width", "dy"},
    {"height", "dz"},
    {"confidence", "score"},
    {"class", "label"},
    {"category", "label"},
}};

/// In lower case, without numpy.savetxt's "#" and without a unit that is the usual one.
std::string plain_name(std::string_view cell) {
  const std::string lower = lower_case(cell);
  std::string_view name = trimmed(lower);
  if (starts_with(name, "#")) name.remove_prefix(1);
  for (const std::string_view unit : {"(m)", "[m]", "(rad)", "[rad]", "(m/s)", "[m/s]"}) {
    if (ends_with(name, unit)) name.remove_suffix(unit.size());
  }
  name = trimmed(name);
  return std::string(name == "heading" ? "yaw" : name);
}

bool is_column_name(std::string_view cell) {
  return std::count(kColumnNames.begin(), kColumnNames.end(), plain_name(cell)) != 0;
}

std::vector<std::size_t> positions_of(std::string_view column, const CsvRow& cells) {
  std::vector<std::size_t> usual;
  std::vector<std::size_t> other;
  for (std::size_t position = 0; position < cells.size(); ++position) {
    const std::string name = plain_name(cells[position]);
    if (name == column) usual.push_back(position);
    for (const auto& [other_name, meaning] : kOtherNames) {
      if (name == other_name && column == meaning) other.push_back(position);
    }
  }
  return usual.empty() ? other : usual;
}

Status assign_columns(const CsvRow& cells, const BoxTableOptions& options, CsvHeader& header) {
  for (int column = 0; column < kColumnCount; ++column) {
    const std::string_view name = kColumnNames[column];
    const std::vector<std::size_t> found = positions_of(name, cells);
    if (found.size() > 1) {
      return invalid_argument("columns {} ({}) and {} ({}) both give {}; remove or rename one",
                              found[0] + 1, excerpt(cells[found[0]]), found[1] + 1,
                              excerpt(cells[found[1]]), name);
    }
    if (!found.empty()) {
      header.positions[column] = found[0];
    } else if (column < kScoreColumn || (column == kScoreColumn && options.require_scores)) {
      return invalid_argument(
          "the header has no column {}, expected x, y, z, dx, dy, dz, yaw and score, in metres and "
          "radians",
          name);
    }
  }
  for (std::size_t position = 0; position < cells.size(); ++position) {
    if (trimmed(cells[position]).empty()) continue;
    header.width = position + 1;
    if (std::count(header.positions.begin(), header.positions.end(), position) == 0) {
      header.ignored.emplace_back(cells[position]);
    }
  }
  return {};
}

}  // namespace

void append_row(const RowValues& values, Candidates& candidates) {
  candidates.boxes.push_back(
      {values[0], values[1], values[2], values[3], values[4], values[5], values[6]});
  candidates.scores.push_back(values[kScoreColumn]);
}

void record_rounding(double exact, float rounded, BoxTable& table) {
  table.centre_rounding = std::max(table.centre_rounding, std::abs(exact - rounded));
}

std::optional<std::int32_t> as_label(double value) {
  using Limits = std::numeric_limits<std::int32_t>;
  if (value != std::floor(value) || value < Limits::min() || value > Limits::max()) return {};
  return static_cast<std::int32_t>(value);
}

std::string class_name(const std::vector<std::string>& names, std::int32_t label) {
  return static_cast<std::size_t>(label) < names.size() ? names[label] : std::to_string(label);
}

Result<CsvHeader> find_header(std::string_view text, const BoxTableOptions& options) {
  Status unreadable_line;
  for (std::int64_t number = 1; number <= kLastHeaderLine && !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (line.size() > kMostHeaderBytes) continue;
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvHeader header{separator, {}, 0, {}, number, text};
      bool is_header = false;
      const Status status =
          for_each_csv_row(line, separator, number, [&](const CsvRow& cells, std::int64_t) {
            is_header = std::count_if(cells.begin(), cells.end(), is_column_name) >= kNamesInHeader;
            return is_header ? assign_columns(cells, options, header) : Status();
          });
      if (is_header) return status.ok() ? Result<CsvHeader>(std::move(header)) : status;
      if (unreadable_line.ok() && separator == ',') unreadable_line = status;
    }
  }
  return invalid_argument(
      "there is no header in lines 1 to {}, expected one such as x,y,z,dx,dy,dz,yaw,score,label, "
      "separated by commas, semicolons or tabs{}{}",
      kLastHeaderLine, unreadable_line.ok() ? "" : "; ", unreadable_line.message());
}

}  // namespace sightline::io
